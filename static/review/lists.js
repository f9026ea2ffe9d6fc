// Redraws all that follows from the reviewer's work: the text, the hints still open, the marks and the decision.

import { changed, sheet, work } from "./draft.js";
import { all, isEdited, locate, meet, paint, places, quote, textOf } from "./text.js";
import { remember } from "./undoing.js";

export const turns = all("#call .turns > li");
const isRewritten = () => places.some(isEdited);

export function isOpen(hint) {
  if (work.checked.includes(hint.id)) return false;
  if (hint.start === null) return true; // Marking an omission does not make it good.
  return !work.marks.some((mark) => meet(mark, hint)) && places.some((place) => textOf(place) && locate(place, hint));
}

export function commit(step) {
  remember(step);
  changed();
  redraw();
}

export function redraw() {
  const open = sheet.hints.filter(isOpen);
  for (const place of places) paint(place, open);
  for (const hint of sheet.hints) {
    const done = !open.includes(hint);
    for (const element of all(`[data-hint="${hint.id}"]`)) element.classList.toggle("done", done);
    document.querySelector(`[data-hint="${hint.id}"] input`).checked = done;
  }
  turns.forEach((element, turn) => {
    element.classList.toggle("wanted", open.some((hint) => hint.start === null && hint.turns[0] === turn));
    element.classList.toggle("omitted", work.marks.some((mark) => mark.turn === turn));
  });
  for (const count of all("#left b")) [count.textContent, count.closest("p").hidden] = [open.length, !open.length];
  drawMarks();
  offerDecisions();
}

function drawMarks() {
  const list = document.getElementById("marks");
  if (list.drawn === (list.drawn = JSON.stringify(work.marks))) return;
  const rows = work.marks.map((mark, number) => {
    const row = document.getElementById("mark").content.firstElementChild.cloneNode(true);
    const words = mark.turn === null ? quote(mark) : turns[mark.turn].querySelector("span").textContent;
    row.dataset.mark = number;
    row.classList.add(mark.severity);
    row.querySelector("b").textContent = sheet.faults[mark.kind];
    row.querySelector("q").textContent = words.replaceAll("**", "");
    row.querySelector("input").checked = mark.severity === "major";
    Object.assign(row.querySelector("select"), { hidden: mark.turn === null, value: mark.section ?? "?" });
    return row;
  });
  const focused = all("input, select, button", list).indexOf(document.activeElement);
  list.replaceChildren(...rows);
  all("input, select, button", list)[focused]?.focus();
  document.getElementById("no-marks").hidden = rows.length > 0;
}

// Of the two ways to approve, only one is ever true, so only that one is offered.
function offerDecisions() {
  const [plain, corrected] = ["approved", "corrected"].map((value) => document.querySelector(`[name=decision][value=${value}]`));
  const [right, wrong] = isRewritten() ? [corrected, plain] : [plain, corrected];
  right.disabled = false;
  right.checked ||= wrong.checked;
  wrong.disabled = true;
}
