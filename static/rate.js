// Keyboard shortcuts for the rating screen, and what happens when a save fails.

const find = (selector) => document.querySelector(selector);
// A row is what one key answers: a question, or one summary of a ranking.
const rows = () => [...document.querySelectorAll(".options")];
const answered = (row) => row.querySelector(":checked") || row.querySelector("[type=number]")?.value;
const BOUNCE_MS = 250;
let busy = false;
let lastKey = { key: "", time: 0 };
let draft = null;

function activate(row) {
  for (const other of rows()) other.classList.toggle("active", other === row);
  document.dispatchEvent(new Event("rate:marked"));
}

function move(step) {
  const all = rows();
  const row = all[Math.min(all.length - 1, Math.max(0, all.indexOf(find(".options.active")) + step))];
  activate(row);
  (row.closest(".criterion") ?? row).scrollIntoView({ block: "nearest" });
  row.querySelector("[type=number]")?.focus();
}

function begin() {
  activate(rows().find((row) => !answered(row)) ?? rows()[0]);
  // With the focus on the dialogue, Space and the page keys scroll it.
  (find(".active [type=number]") ?? find(".dialogue"))?.focus({ preventScroll: true });
}

// Digits go by position, as AZERTY needs Shift to type them. Letters go by what is printed on the key.
function keyOf(event) {
  return event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? event.key.toLowerCase();
}

function act(key, target) {
  const option = /^\w$/.test(key) && find(`.options.active [data-keys~="${key}"]`);
  const form = find("#rating, #enter");
  if (option?.type === "checkbox") option.checked = !option.checked;
  else if (option) {
    const complete = rows().every(answered);
    option.checked = true;
    // On an item that has its answers already, a key may be the first of several corrections.
    const last = option.closest(".options") === rows().at(-1);
    if (option.closest(".preference") && rows().every(answered) && (last || !complete)) form.requestSubmit();
    else move(1);
  } else if (key === "enter" && form && !target.closest("a, button, summary")) enter(form);
  else if (key === "arrowdown" && rows().length > 1) move(1);
  else if (key === "arrowup" && rows().length > 1) move(-1);
  else if (key === "c" && find("#comment")) find("#comment").focus();
  // S lies beside a checklist's keys, and one slip must not throw its answers away.
  else if (key === "s" && !find(".criterion :checked")) find("#skip")?.click();
  else if (key === "p") find("#back")?.click();
  else if (key === "v" && find("#verdicts")) find("#verdicts").click();
  else return false;
  return true;
}

// Ticks and typed scores cannot tell when they are finished, and a checklist is long, so there Enter first goes on to
// what is unanswered.
function enter(form) {
  const waiting = rows().find((row) => !answered(row));
  if (waiting?.matches(".criterion *, :has([type=checkbox])") && !waiting.matches(".active")) {
    move(rows().indexOf(waiting) - rows().indexOf(find(".options.active")));
  } else form.requestSubmit();
}

document.addEventListener("focusin", (event) => {
  if (event.target.matches("[type=number]")) activate(event.target.closest(".options"));
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea")) {
    if (event.key === "Escape") find(".dialogue").focus({ preventScroll: true });
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) find("#rating").requestSubmit();
    return;
  }
  // A held key, or one pressed while a save is under way, would answer an item that nobody has read.
  if ((event.repeat && !event.key.startsWith("Arrow")) || busy || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = keyOf(event);
  // So would a key that saved an item, struck twice by accident.
  if (key === lastKey.key && event.timeStamp - lastKey.time < BOUNCE_MS) return event.preventDefault();
  if (act(key, event.target)) event.preventDefault();
  lastKey = { key: busy ? key : "", time: event.timeStamp };
});

// The next item can arrive between the two halves of a double click.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".actions button")) event.preventDefault();
}, true);

// What was typed on the open item waits while its rater looks back at earlier ones.
function keepDraft() {
  if (find("#rating:not([data-draft])") && !find("#earlier")) draft = new FormData(find("#rating"));
}

function restoreDraft() {
  const fields = find("#rating")?.elements;
  if (!fields || find("#earlier") || draft?.get("assignment") !== fields.assignment.value) return;
  for (const field of document.querySelectorAll(".options input")) {
    if (field.type === "number") field.value = draft.get(field.name);
    else field.checked = draft.getAll(field.name).includes(field.value);
  }
  fields.comment.value = draft.get("comment");
}

document.addEventListener("change", (event) => {
  const row = event.target.closest(".options");
  if (!row || event.target.type === "number") return;
  activate(row);
  if (event.target.type === "radio") move(1);
});

document.addEventListener("htmx:configRequest", (event) => {
  // htmx sends the name of the button that has the focus, which would turn an answer by key into a skip.
  if (event.detail.triggeringEvent?.submitter?.id !== "skip") delete event.detail.parameters.skip;
  // Signing in again in another tab changes the token, and this page has to survive that.
  const token = document.cookie.match(/(?:^|; )secondread_csrf=([^;]+)/)?.[1];
  if (token && event.detail.verb === "post") event.detail.parameters.csrfmiddlewaretoken = token;
});

document.addEventListener("htmx:beforeRequest", (event) => {
  if (busy) event.preventDefault();
  busy = true;
  keepDraft();
});

document.addEventListener("htmx:beforeOnLoad", () => (busy = false));

document.addEventListener("htmx:afterSwap", () => {
  history.replaceState(null, "", find("#screen").dataset.url);
  scrollTo(0, 0);
  restoreDraft();
  begin();
  find("#problem:not([hidden])")?.scrollIntoView({ block: "nearest" });
});

function fail(event) {
  busy = false;
  const status = event.detail.xhr.status;
  const says = find("#failures").dataset;
  const cause = { 0: says.unreachable, 403: says.signedOut, 507: says.full }[status] ?? says.server.replace("STATUS", status);
  const problem = find("#problem");
  problem.textContent = event.detail.requestConfig.verb === "post" ? `${says.unsaved} ${cause}` : cause;
  problem.hidden = false;
  problem.scrollIntoView({ block: "nearest" });
}

for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) document.addEventListener(name, fail);

begin();
