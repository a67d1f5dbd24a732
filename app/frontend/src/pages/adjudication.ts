import { AdjudicationPage } from "../adjudication/page";

new AdjudicationPage().start();
