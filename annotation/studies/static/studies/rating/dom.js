// DOM helpers. Text is only ever inserted as text nodes, never as HTML.

export const byId = (id) => document.getElementById(id);

/** Return the translated message `key`, with `value` substituted for {n}. */
export const translate = (key, value) => byId("translations").dataset[key].replace("{n}", () => value);

export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function showStatus(text, className = "") {
  Object.assign(byId("status"), { textContent: text, className });
}

export const showError = (text) => showStatus(text, "status-error");
