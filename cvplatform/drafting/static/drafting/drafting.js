// Copies the court view to the clipboard, and shows an error if a request fails. The form keeps its input either way.

const errorNotice = document.getElementById("request-error");

document.addEventListener("htmx:after:request", ({ target, detail }) => {
  const hasFailed = detail.ctx.response.status >= 400;
  if (hasFailed || target.id === "drafting") errorNotice.hidden = !hasFailed; // a successful poll leaves the notice
});
document.addEventListener("htmx:error", ({ detail }) => {
  if (detail.error.name !== "AbortError") errorNotice.hidden = false; // a newer request aborts an older one
});

// htmx posts the enclosing form. The poll for other systems' drafts must not send the raw fact again.
const POLL_FIELDS = new Set(["case", "shown", "csrfmiddlewaretoken"]);
document.addEventListener("htmx:config:request", ({ target, detail }) => {
  if (target.id !== "others") return;
  const { body } = detail.ctx.request;
  for (const name of new Set(body.keys())) if (!POLL_FIELDS.has(name)) body.delete(name);
});

document.addEventListener("click", async ({ target }) => {
  if (target.id !== "copy") return;
  const view = document.getElementById("court-view");
  getSelection().selectAllChildren(view); // fallback: the Clipboard API requires HTTPS
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(view.textContent);
  target.textContent = target.dataset.done;
});
