import { RatingPage } from "../rating/page";

new RatingPage().start();
