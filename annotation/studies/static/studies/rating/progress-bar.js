// Shows progress and remaining time. The server estimates them periodically; in between they are updated locally.

import { byId, translate } from "./dom.js";

export class ProgressBar {
  last = 0; // the highest case number so far
  total = 0;
  secondsPerCase = null; // moving average of the seconds per case

  recordDuration(seconds) {
    this.secondsPerCase = this.secondsPerCase ? 0.8 * this.secondsPerCase + 0.2 * seconds : seconds;
  }

  render(number, finished) {
    this.last = Math.max(this.last, number ?? 0);
    this.total = finished ? this.last : Math.max(this.total, this.last);
    const done = number ? this.last - 1 : this.last;
    const minutes = Math.ceil(((this.total - done) * this.secondsPerCase) / 60);
    Object.assign(byId("done"), { max: this.total || 1, value: done });
    if (document.activeElement !== byId("number")) byId("number").value = number ?? (this.last || "");
    byId("number").parentElement.hidden = !this.last;
    byId("number").max = this.last;
    byId("total").textContent = `/ ${this.total}`;
    byId("time").textContent = minutes ? translate("minutes", minutes) : "";
    byId("forward").disabled = !number;
  }
}
