// Saves the review as it is typed. What the server has not yet acknowledged waits in this tab's own storage.

const form = document.getElementById("rating");
const fields = form.elements;
const status = document.getElementById("saved");
const WAIT_MS = 400;
const RETRY_MS = 3000;
const KEY = `review-${form.dataset.draft}`;
const KEPT = ["work", "comment", "tab", "base", "revision"];

let timer = 0;
let acknowledged = Number(fields.base.value);
let latest = acknowledged;

export const sheet = JSON.parse(document.getElementById("sheet").textContent);
export const work = sheet.work;

function say(state, problem = "") {
  status.textContent = status.dataset[state];
  status.className = state;
  const notice = document.getElementById("problem");
  if (problem) notice.textContent = problem;
  if (problem || state === "saved") notice.hidden = !problem;
}

function stamp() {
  fields.work.value = JSON.stringify(work);
  fields.revision.value = ++fields.revision.value;
}

export function changed() {
  stamp();
  if (!form.dataset.draft) return;
  latest = Number(fields.revision.value);
  sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries(KEPT.map((name) => [name, fields[name].value]))));
  if (!status.matches(".failed")) say("saving");
  timer ||= setTimeout(save, WAIT_MS);
}

// Resolves to whether the server now has everything.
async function save({ closing = false } = {}) {
  clearTimeout(timer);
  timer = 0;
  if (latest <= acknowledged) return true;
  const sent = latest;
  // Signing in again in another tab changes the token, and this page has to survive that.
  const token = document.cookie.match(/(?:^|; )secondread_csrf=([^;]+)/)?.[1];
  if (token) fields.csrfmiddlewaretoken.value = token;
  const request = { method: "POST", body: new URLSearchParams(new FormData(form)), keepalive: closing };
  const response = await fetch(form.dataset.draft, { ...request, signal: AbortSignal.timeout(15000) }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (sent < acknowledged) return latest <= acknowledged;
  if (response?.ok && reply) {
    acknowledged = sent;
    fields.base.value = reply.revision;
    fields.revision.value = Math.max(reply.revision, fields.revision.value);
    if (latest === sent) {
      sessionStorage.removeItem(KEY);
      say("saved");
    }
    return latest === sent;
  }
  if (reply?.revision) askWhichStands(reply.revision);
  else if (!reply) timer ||= setTimeout(save, RETRY_MS);
  say("failed", reply?.detail ?? status.dataset[{ 403: "signedOut", 507: "full" }[response?.status] ?? "unreachable"]);
  return false;
}

function askWhichStands(revision) {
  const choice = document.getElementById("conflict");
  choice.hidden = false;
  choice.onclick = ({ target }) => {
    if (target.id === "keep-mine") {
      choice.hidden = true;
      fields.base.value = revision;
      fields.revision.value = Math.max(revision, fields.revision.value);
      changed();
    } else if (target.id === "take-theirs") {
      acknowledged = latest;
      sessionStorage.removeItem(KEY);
      location.assign(form.dataset.here);
    }
  };
}

// A reload can overtake the save that the closing page sent, so the new page carries on as the same tab.
function recover() {
  const kept = form.dataset.draft && JSON.parse(sessionStorage.getItem(KEY));
  fields.tab.value = crypto.getRandomValues(new Uint32Array(3)).join("-");
  if (!kept) return;
  for (const name of KEPT) fields[name].value = kept[name];
  Object.assign(work, JSON.parse(kept.work));
  acknowledged = 0;
  changed();
}

// The page is left only once the draft is safe, so a failure never takes the reviewer's work off the screen.
let leaving = false;
form.addEventListener("submit", async (event) => {
  if (leaving === "now") return (leaving = true);
  event.preventDefault();
  if (leaving || !(leaving = await save())) return;
  stamp();
  leaving = "now";
  setTimeout(() => form.requestSubmit(event.submitter));
  setTimeout(() => (leaving = false), RETRY_MS);
});

fields.comment.addEventListener("input", changed);
document.addEventListener("visibilitychange", () => document.hidden && save({ closing: true }));
addEventListener("beforeunload", (event) => status.matches(".failed") && latest > acknowledged && event.preventDefault());
recover();
