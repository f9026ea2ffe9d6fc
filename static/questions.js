// Enter saves, the last row makes another, and unsaved work is not left by mistake. The page works without this file.

const form = document.getElementById("questions");
form.querySelector("[data-scripted]").hidden = false;

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
  event.preventDefault();
  // A new question still needs its answer.
  const next = event.target.nextElementSibling;
  if (event.target.value && next.matches(".new textarea") && !next.value) next.focus();
  else form.requestSubmit();
});

form.addEventListener("input", (event) => {
  form.dataset.unsaved = "";
  const row = event.target.closest(".new:last-child");
  if (!row) return;
  const empty = row.cloneNode(true);
  for (const field of empty.querySelectorAll("textarea, input")) field.value = field.defaultValue;
  row.querySelector("[id]").removeAttribute("id");
  row.after(empty);
});

form.addEventListener("submit", () => delete form.dataset.unsaved);

addEventListener("beforeunload", (event) => {
  if ("unsaved" in form.dataset) event.preventDefault();
});

// A screen reader would repeat a status that is swapped for itself.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const next = new DOMParser().parseFromString(detail.serverResponse, "text/html").getElementById("status");
  if (!next || next.textContent === detail.target.textContent) detail.shouldSwap = false;
});

// The recomputation has answered the standing questions.
document.addEventListener("htmx:afterSettle", () => {
  const ended = !document.querySelector("[data-waiting]");
  if (ended && form.querySelector("[data-awaited]") && !("unsaved" in form.dataset)) location.replace(location.pathname);
});
