// Copies a rater's link. The Clipboard API requires HTTPS; without it, the link is only selected.

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copied) return;
  const field = target.previousElementSibling;
  field.select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(field.value);
  target.textContent = target.dataset.copied;
});
