/** The project's windows, and the reader's own windows, layout and panel width, from the server. */

import { type Api, api } from "../api";
import type { Layout, Stage } from "./stage";

const RETRY_MS = 2000;

/** Sends "change" when `own` has. */
export class Preferences extends EventTarget {
  own: Api.OwnViewing = { layout: "single", panel_width: null, windows: [] };
  private sent: Promise<unknown> = Promise.resolve();

  constructor(private readonly stage: Stage) {
    super();
    this.fetch();
  }

  /** Changes go one at a time, so that the last is the one that stays. */
  change(change: Api.ViewingChange): Promise<Api.OwnViewing> {
    const send = () =>
      api<Api.OwnViewing>("PATCH", "/api/v1/me/viewing", change, { keepalive: true });
    const answer = this.sent.then(send);
    // A layout or a width that is not saved still holds on this page, and is not worth a warning.
    this.sent = answer.catch(() => {});
    return answer;
  }

  async changeWindows(change: Api.ViewingChange) {
    this.own.windows = (await this.change(change)).windows;
    this.dispatchEvent(new Event("change"));
  }

  chooseLayout(layout: Layout) {
    this.stage.arrange(layout);
    if (layout !== this.stage.usualLayout) this.change({ layout });
    this.stage.usualLayout = layout;
  }

  private async fetch() {
    const { stage } = this;
    const project = location.pathname.split("/", 3).join("/");
    const viewing = await api<Api.Viewing>("GET", `/api/v1${project}/viewing`).catch(() => {});
    if (!viewing) return void setTimeout(() => this.fetch(), RETRY_MS);
    this.own = viewing.own;
    stage.windows.offered = viewing.windows;
    stage.usualLayout = viewing.own.layout;
    if (stage.layout === "single") stage.arrange(stage.usualLayout);
    stage.refresh();
    this.dispatchEvent(new Event("change"));
  }
}
