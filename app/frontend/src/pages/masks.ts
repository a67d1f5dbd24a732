import { MaskPage } from "../masks/page";

new MaskPage().start();
