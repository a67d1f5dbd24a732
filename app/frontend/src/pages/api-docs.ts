import "swagger-ui-dist/swagger-ui.css";
// @ts-expect-error The package ships no types.
import swagger from "swagger-ui-dist/swagger-ui-es-bundle.js";
import { csrfToken } from "../api";

const domNode = document.getElementById("api");

swagger({
  domNode,
  url: domNode?.dataset.url,
  validatorUrl: null,
  requestInterceptor: (request: { headers: Record<string, string> }) => {
    request.headers["X-CSRFToken"] = csrfToken();
    return request;
  },
});
