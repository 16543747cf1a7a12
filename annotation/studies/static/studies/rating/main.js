// The controller of the rating page: loads a case, renders it, saves it and advances to the next.

import * as activeTime from "./active-time.js";
import { RejectedRequestError, post, postWithRetry } from "./api.js";
import { CaseForm } from "./case-form.js";
import { bindControls } from "./controls.js";
import { byId, showError, showStatus, translate } from "./dom.js";
import * as drafts from "./drafts.js";
import { ProgressBar } from "./progress-bar.js";

const preview = byId("preview") && JSON.parse(byId("preview").textContent);
const formatSaveStatus = (response, draft) => translate(response.outdated ? "outdated" : "saved", draft.number);

class RatingPage {
  form = null; // null while there is no case to show
  idleReason = null; // why `form` is null
  busy = false;
  progress = new ProgressBar();

  async start() {
    if (preview) return this.render(preview);
    await this.loadCase();
    activeTime.startHeartbeat(() => post("keep").then((response) => this.updateProgress(response), () => {}));
  }

  /** Return the response, or null if it is rejected. Only one request runs at a time, so a double click sends one. */
  async request(path, buildBody, retryMessageKey) {
    if (preview) showStatus(translate("preview"));
    if (preview || this.busy) return null;
    this.setBusy(true);
    try {
      return await postWithRetry(path, buildBody, () => showError(translate(retryMessageKey)));
    } catch (error) {
      if (!(error instanceof RejectedRequestError)) throw error;
      showError(error.message);
      return null;
    } finally {
      this.setBusy(false);
    }
  }

  setBusy(busy) {
    this.busy = byId("candidates").inert = busy;
    byId("workspace").setAttribute("aria-busy", busy);
  }

  async sendDraft(draft) {
    const buildBody = () => ({ ...draft, age: drafts.getAge(draft), answers: draft.skip ? [] : draft.answers });
    const response = await this.request("save", buildBody, "offline");
    if (response) drafts.remove(draft);
    return response;
  }

  /** Send the pending drafts, then show case `number`, or the rater's current case if there is no such case. */
  async loadCase(number) {
    if (this.busy) return;
    const { form } = this;
    if (form && drafts.load(form.number)) form.storeDraft();
    let saveStatus = "";
    for (const draft of form?.draft.due ? [form.draft] : drafts.listPending()) {
      const response = await this.sendDraft(draft);
      if (response) saveStatus = formatSaveStatus(response, draft);
    }
    const response = await this.request("case", () => ({ number: number || null }), "unreachable");
    if (!response) return;
    showStatus(saveStatus);
    this.render(response);
  }

  goBack() {
    const number = this.form ? this.form.number - 1 : this.progress.last;
    if (this.form?.pageIndex) this.form.showPage(this.form.pageIndex - 1);
    else if (number) this.loadCase(number);
  }

  goForward() {
    if (this.form) this.loadCase(this.form.number + 1);
  }

  /** Handle Enter: show a missing answer, or the next page of candidates, or save the case, or load the next case. */
  handleSubmit() {
    const { form } = this;
    if (this.busy || !form) return;
    if (form.unsaved && (form.firstIncompletePage ?? Infinity) <= form.pageIndex) {
      showError(translate("unanswered"));
      form.showPage(form.firstIncompletePage);
    } else if (!form.isLastPage) form.showPage(form.pageIndex + 1);
    else if (form.unsaved) this.saveCase();
    else this.goForward();
  }

  /** Ignored during a request, since the reason would then apply to a case that the rater has not seen. */
  openSkipDialog() {
    if (!this.busy) byId("skip-dialog").showModal();
  }

  /** Save the answers, or skip the case if `skip` gives a reason. */
  async saveCase(skip = "") {
    if (this.busy) return;
    const { draft, wasSaved } = this.form;
    Object.assign(draft, skip === draft.skip ? { time: Date.now() } : drafts.createVersion(), { skip, due: true });
    this.form.storeDraft();
    const response = await this.sendDraft(draft);
    if (!response) return;
    if (!wasSaved && !draft.skip) this.progress.recordDuration(draft.seconds);
    showStatus(formatSaveStatus(response, draft));
    this.render(response);
  }

  render(response) {
    this.idleReason = response.idle;
    byId("workspace").hidden = byId("save").hidden = byId("skip").hidden = !response.case;
    byId("idle").hidden = !response.idle;
    for (const element of document.querySelectorAll("[data-idle]")) {
      element.hidden = !element.dataset.idle.split(" ").includes(response.idle);
    }
    activeTime.consumeSeconds();
    this.form = response.case ? new CaseForm(response.case) : null;
    if (response.idle) byId("idle").focus();
    this.updateProgress(response);
  }

  updateProgress(response) {
    Object.assign(this.progress, response.progress);
    this.progress.render(this.form?.number, ["done", "closed"].includes(this.idleReason));
  }
}

const page = new RatingPage();
bindControls(page);
page.start();
