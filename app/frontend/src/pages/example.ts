/** An example case, beside its finding's definition. */

import { type Api, api } from "../api";
import { describeTrouble } from "../reading/trouble";
import { Viewer } from "../viewer/viewer";

const page = document.querySelector("#example") as HTMLElement;
const viewer = new Viewer(document.querySelector("#images") as HTMLElement);

api<Api.ShownExample>("GET", page.dataset.url ?? "")
  .then((example) => viewer.show(example.case))
  .then(() => page.setAttribute("data-shown", ""))
  .catch((error) => document.querySelector("#trouble")?.append(...describeTrouble(error)));
