// On a phone the fact is limited to a third of the screen. A button expands a fact that overflows.

import { byId } from "./dom.js";

const [fact, button] = [byId("fact"), byId("expand-fact")];

export function collapseFact() {
  button.setAttribute("aria-expanded", false);
  button.hidden = true; // measure the fact without the button
  button.hidden = fact.scrollHeight <= fact.clientHeight;
}

button.onclick = () => {
  if (button.getAttribute("aria-expanded") === "true") collapseFact();
  else button.setAttribute("aria-expanded", true);
};
