// A candidate's optional remarks: error spans, missing content and a comment.
// Offsets count code points, as Python does, and not UTF-16 code units.

import { createElement } from "./dom.js";

const MASK_PATTERN = /(<name>|<num>|<date>)/;
const MAX_MARKS = 100;
const countCodePoints = (text) => [...text].length;

export class RemarksPanel {
  constructor(card, text) {
    Object.assign(this, { card, characters: [...text] });
    this.panel = card.node.querySelector(".remarks");
    this.toggleButton = card.node.querySelector(".more");
    this.spanSelect = card.node.querySelector("select");
    this.markList = card.node.querySelector(".marks");
    this.addClauseOptions(text);
    this.toggleButton.onclick = () => (this.panel.hidden ? this.setOpen().focus() : this.setOpen(false));
    for (const button of this.panel.querySelectorAll(".error-categories button")) {
      button.onclick = () => this.addMark(button.value);
    }
    for (const field of this.panel.querySelectorAll("textarea")) {
      field.value = card.answer[field.name];
      field.oninput = () => {
        card.answer[field.name] = field.value;
        card.onChange();
      };
    }
    this.setOpen(Boolean(card.answer.marks.length || card.answer.missing || card.answer.comment));
    this.render();
  }

  /** Show or hide the panel, and return its <select> of spans. */
  setOpen(isOpen = true) {
    this.panel.hidden = !isOpen;
    this.toggleButton.setAttribute("aria-expanded", isOpen);
    return this.spanSelect;
  }

  sliceText(start, end) {
    return this.characters.slice(start, end).join("");
  }

  createOption(start, end) {
    return createElement("option", { value: `${start},${end}` }, this.sliceText(start, end));
  }

  addClauseOptions(text) {
    for (const clause of text.matchAll(/[^，。；]+/gu)) {
      const start = countCodePoints(text.slice(0, clause.index));
      this.spanSelect.append(this.createOption(start, start + countCodePoints(clause[0])));
    }
  }

  /** Add and select an option for the selected `range`, clipped to this candidate's text. */
  addSelectionOption(range) {
    const getOffset = (node, nodeOffset) => {
      const prefix = new Range();
      prefix.selectNodeContents(this.card.textElement);
      if (this.card.textElement.contains(node)) prefix.setEnd(node, nodeOffset);
      return countCodePoints(prefix.toString());
    };
    const start = getOffset(range.startContainer, range.startOffset);
    const end = getOffset(range.endContainer, range.endOffset);
    if (start >= end) return;
    this.selectionOption?.remove();
    this.selectionOption = this.createOption(start, end);
    this.setOpen().prepend(this.selectionOption);
    this.spanSelect.selectedIndex = 0;
  }

  addMark(category) {
    const { answer } = this.card;
    if (!this.spanSelect.value) return;
    const [start, end] = this.spanSelect.value.split(",").map(Number);
    const otherMarks = answer.marks.filter((mark) => mark.start !== start || mark.end !== end);
    this.replaceMarks([...otherMarks, { start, end, fault: category }].slice(0, MAX_MARKS));
  }

  replaceMarks(marks) {
    this.card.answer.marks = marks;
    this.render();
    this.card.onChange();
  }

  render() {
    const { marks } = this.card.answer;
    const offsets = [0, this.characters.length, ...marks.flatMap(({ start, end }) => [start, end])];
    const boundaries = [...new Set(offsets)].sort((a, b) => a - b);
    const segments = boundaries.slice(1).map((end, index) => {
      const isMarked = marks.some((mark) => mark.start < end && end <= mark.end);
      const parts = this.sliceText(boundaries[index], end).split(MASK_PATTERN);
      const nodes = parts.map((part, n) => (n % 2 ? createElement("span", { className: "mask" }, part) : part));
      return createElement(isMarked ? "mark" : "span", {}, ...nodes);
    });
    this.card.textElement.replaceChildren(...segments);
    this.markList.replaceChildren(...marks.map((mark) => this.createMarkItem(mark)));
  }

  createMarkItem(mark) {
    const onclick = () => {
      this.replaceMarks(this.card.answer.marks.filter((other) => other !== mark));
      this.spanSelect.focus();
    };
    return createElement(
      "li",
      {},
      createElement("mark", { lang: "zh-hans" }, this.sliceText(mark.start, mark.end)),
      ` ${this.panel.querySelector(`.error-categories [value=${mark.fault}]`).textContent} `,
      createElement("button", { type: "button", className: "link", onclick }, this.markList.dataset.remove),
    );
  }
}
