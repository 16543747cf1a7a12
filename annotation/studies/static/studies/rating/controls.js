// Maps keyboard, pointer and selection events to the commands of the rating page.

import { byId } from "./dom.js";

const BINARY_KEYS = { y: "1", n: "0" };

/** Return the typed digit. Falls back to `event.code`, as some layouts put other characters on the number row. */
function getDigit(event, question) {
  if (/^\d$/.test(event.key)) return event.key;
  if (/^Digit\d$/.test(event.code) && !event.shiftKey) return event.code.at(-1);
  return question?.node.matches(".binary") ? BINARY_KEYS[event.key.toLowerCase()] : undefined;
}

function getCommand(event, page) {
  const { form } = page;
  const globalCommands = {
    "?": () => byId("guidelines").showModal(),
    "[": () => page.goBack(),
    "]": () => page.goForward(),
  };
  const key = { "？": "?", "【": "[", "】": "]" }[event.key] ?? event.key.toLowerCase();
  if (!form) return globalCommands[key];
  const digit = getDigit(event, form.currentQuestion);
  if (digit) return () => form.currentQuestion?.enterDigit(digit) && form.moveFocus(1);
  if (key === "enter" && event.target.closest("button, a")) return undefined;
  if (key.startsWith("arrow") && event.target === byId("fact")) return undefined; // arrow keys scroll the fact
  return {
    ...globalCommands,
    enter: () => page.handleSubmit(),
    arrowdown: () => form.moveFocus(1),
    arrowup: () => form.moveFocus(-1),
    backspace: () => form.moveFocus(-1),
    m: () => (form.currentQuestion ?? form.questions.at(-1)).card.remarks.setOpen().focus(),
    s: () => page.openSkipDialog(),
  }[key];
}

function handleKeyDown(event, page) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") return page.form?.focusQuestion(page.form.currentQuestion);
  if (event.target.matches("textarea, select, [type=number]")) return;
  const command = getCommand(event, page);
  const isAutoRepeat = event.repeat && !event.key.startsWith("Arrow"); // a held key must not answer several questions
  if (command || (isAutoRepeat && event.key === "Enter")) event.preventDefault();
  if (command && !isAutoRepeat && !page.busy) command();
}

function handleSelectionChange({ form }) {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  form?.cards.find((card) => card.textElement.contains(range.startContainer))?.remarks.addSelectionOption(range);
}

export function bindControls(page) {
  addEventListener("keydown", (event) => handleKeyDown(event, page));
  document.addEventListener("selectionchange", () => handleSelectionChange(page));
  byId("candidates").addEventListener("focusin", ({ target }) => {
    const question = page.form?.findQuestion(target);
    if (question) page.form.setCurrentQuestion(question);
  });
  byId("candidates").addEventListener("click", ({ target, detail }) => {
    if (target.type !== "radio" || !detail) return; // arrow keys also fire a click, with `detail` 0
    page.form.setCurrentQuestion(page.form.findQuestion(target));
    page.form.moveFocus(1, false);
  });
  byId("case-form").onsubmit = (event) => {
    event.preventDefault();
    page.handleSubmit();
  };
  byId("skip-dialog").firstElementChild.onsubmit = ({ submitter }) => {
    if (submitter.value === "skip") page.saveCase(byId("reason").value.trim());
    byId("reason").value = "";
  };
  byId("skip").onclick = () => page.openSkipDialog();
  byId("save").onclick = ({ detail }) => detail < 2; // the second click of a double click would submit the next page
  byId("help").onclick = () => byId("guidelines").showModal();
  byId("back").onclick = () => page.goBack();
  byId("forward").onclick = () => page.goForward();
  byId("retry").onclick = () => page.loadCase();
  byId("number").onchange = ({ target }) => page.loadCase(target.checkValidity() && target.valueAsNumber);
}
