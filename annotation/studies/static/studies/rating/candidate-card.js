// One candidate with its questions. It updates `answer` in place, and calls `onChange` after each update.

import { byId, translate } from "./dom.js";
import { Question } from "./question.js";
import { RemarksPanel } from "./remarks-panel.js";

const template = byId("candidate").content.firstElementChild;
export const CRITERION_COUNT = template.querySelectorAll(".question").length;

export class CandidateCard {
  constructor(position, text, answer, onChange) {
    const node = template.cloneNode(true);
    const letter = String.fromCharCode(65 + (position % 26)).repeat(1 + position / 26);
    Object.assign(this, { node, letter, answer, onChange, textElement: node.querySelector(".case-text") });
    node.querySelector(".letter").lastChild.textContent = letter;
    this.textElement.id = `text-${letter}`;
    this.questions = [...node.querySelectorAll(".question")].map((row, index) => new Question(row, this, index));
    this.remarks = new RemarksPanel(this, text);
  }

  /** Show a practice case's feedback: the answers that are outside their `expected` range, and the explanation. */
  showFeedback({ expected, why }) {
    const mismatches = this.questions.flatMap((question, index) => {
      const [low, high] = expected[index] ?? [question.value, question.value];
      const range = [...new Set([low, high])].map((value) => question.getLabel(value)).join("–");
      return low <= question.value && question.value <= high ? [] : [`${question.node.dataset.title} ${range}`];
    });
    const notice = this.node.querySelector(".feedback");
    const summary = mismatches.length ? translate("expected", mismatches.join(" · ")) : translate("agreed");
    notice.textContent = `${summary}\n${why}`;
    notice.classList.add(mismatches.length ? "warning" : "success");
    notice.hidden = false;
  }
}
