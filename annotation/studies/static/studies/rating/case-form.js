// The form for one case: its fact, its candidate cards, the draft of the answers, and the focused question.

import * as activeTime from "./active-time.js";
import { CRITERION_COUNT, CandidateCard } from "./candidate-card.js";
import { byId, createElement, showStatus, translate } from "./dom.js";
import * as drafts from "./drafts.js";
import { collapseFact } from "./fact-toggle.js";

const PAGE_SIZE = Number(byId("workspace").dataset.pageSize) || Infinity;
const MAX_LATENCY_SECONDS = 20; // tolerance when a draft's age is compared with an age from the server

/** Return one candidate's answer. Drafted fields override saved ones, and an unanswered criterion is null. */
function restoreAnswer(saved, drafted) {
  const values = Array.from({ length: CRITERION_COUNT }, (_, n) => drafted?.values[n] ?? saved?.values[n] ?? null);
  return { marks: [], missing: "", comment: "", ...saved, ...drafted, values };
}

/** Return this device's draft of case `number`. Discard it if another device has saved the case since. */
function loadCurrentDraft(number, savedKey, savedAge) {
  const draft = drafts.load(number);
  if (!draft || draft.revises === savedKey || !(drafts.getAge(draft) > savedAge + MAX_LATENCY_SECONDS)) return draft;
  drafts.remove(draft);
  return null;
}

export class CaseForm {
  constructor({ number, charge, fact, candidates, practice, saved, key: revises = "", age, feedback }) {
    const storedDraft = loadCurrentDraft(number, revises, age);
    const answers = candidates.map((_, n) => restoreAnswer(saved?.answers?.[n], storedDraft?.answers[n]));
    this.draft = { number, ...drafts.createVersion(), revises, skip: "", seconds: storedDraft?.seconds ?? 0, answers };
    if (storedDraft) this.draft.time = storedDraft.time;
    Object.assign(this, { number, wasSaved: Boolean(saved), unsaved: Boolean(storedDraft) || !saved });
    this.cards = candidates.map((text, n) => new CandidateCard(n, text, answers[n], () => this.handleChange()));

    byId("charge").querySelector("[lang]").textContent = charge;
    byId("practice").hidden = !practice;
    byId("fact").replaceChildren(...fact.map((segment, n) => (n % 2 ? createElement("mark", {}, segment) : segment)));
    byId("fact").scrollTop = 0;
    collapseFact();
    byId("candidates").replaceChildren(...this.cards.map((card) => card.node));
    byId("masks").hidden = !byId("candidates").querySelector(".mask");
    this.showPage(this.firstIncompletePage ?? 0);
    if (feedback && !storedDraft) this.showFeedback(feedback);
    if (saved?.skip) showStatus(translate("skipped"));
    else if (saved && storedDraft) showStatus(translate("changed"));
  }

  showFeedback(feedback) {
    this.cards.forEach((card, n) => card.showFeedback(feedback[n]));
    this.cards[0].node.querySelector(".feedback").focus();
  }

  /** A saved case is not offered again, so an edit of one is marked `due` and sent even without an explicit save. */
  handleChange() {
    const due = this.wasSaved && this.firstIncompletePage === null;
    Object.assign(this.draft, drafts.createVersion(), { skip: "", due });
    this.unsaved = true;
    this.storeDraft();
    this.updateSaveButton();
    showStatus(this.wasSaved ? translate("changed") : "");
  }

  storeDraft() {
    this.draft.seconds += activeTime.consumeSeconds();
    drafts.store(this.draft);
  }

  /** Show one page of candidates. Most studies have a single page per case. */
  showPage(pageIndex) {
    this.pageIndex = pageIndex;
    this.cards.forEach((card, n) => (card.node.hidden = Math.floor(n / PAGE_SIZE) !== pageIndex));
    this.questions = this.cards.filter((card) => !card.node.hidden).flatMap((card) => card.questions);
    this.updateSaveButton();
    scrollTo(0, 0);
    this.focusQuestion(this.findUnansweredQuestion() ?? this.questions[0]);
  }

  /** The index of the first page with an unanswered question, or null. */
  get firstIncompletePage() {
    const cardIndex = this.draft.answers.findIndex((answer) => answer.values.includes(null));
    return cardIndex < 0 ? null : Math.floor(cardIndex / PAGE_SIZE);
  }

  get isLastPage() {
    return !this.cards.at(-1).node.hidden;
  }

  updateSaveButton() {
    byId("save").firstChild.textContent = translate(this.isLastPage && this.unsaved ? "save" : "next");
  }

  findUnansweredQuestion() {
    return this.questions.find((question) => question.value === null);
  }

  /** Direct keyboard input to `question`, which is undefined when the page is complete. */
  setCurrentQuestion(question) {
    this.currentQuestion?.node.classList.remove("current");
    this.currentQuestion?.card.node.classList.remove("current");
    this.currentQuestion = question;
    if (!question) return;
    question.node.classList.add("current");
    question.card.node.classList.add("current");
    document.querySelectorAll(".legend").forEach((legend, n) => legend.classList.toggle("current", n === question.index));
  }

  focusQuestion(question, scroll = true) {
    this.setCurrentQuestion(question);
    (question ?? byId("save")).focus({ preventScroll: true });
    if (scroll) question?.card.node.scrollIntoView({ block: "nearest" });
  }

  moveFocus(offset, scroll = true) {
    const index = this.currentQuestion ? this.questions.indexOf(this.currentQuestion) : this.questions.length;
    this.focusQuestion(this.questions[Math.max(0, index + offset)] ?? this.findUnansweredQuestion(), scroll);
  }

  findQuestion(node) {
    return this.questions.find((question) => question.node.contains(node));
  }
}
