import { ReadingPage } from "../reading/page";

new ReadingPage().start();
