// What a reviewer can do, and where they are. Keys and buttons both call these.

import { sheet, work } from "./draft.js";
import { commit, isOpen, redraw, sameTarget, turns } from "./lists.js";
import { additionTo, all, isEdited, meet, places, quote, select, setText, shownText, wordsOf } from "./text.js";

const call = document.getElementById("call");
// `place` is always set. `span` narrows it, and `turn` moves the cursor over to the call.
export const at = { place: places[0], span: null, turn: null, hint: null };
let lastMark = null;

const announce = (text) => (document.getElementById("said").textContent = text);
const litTurns = () => at.hint?.turns ?? (at.turn === null ? at.place.turns : [at.turn]);

export function go({ place = at.place, span = null, turn = null, hint = null }, { byMouse = false } = {}) {
  Object.assign(at, { place, span, turn, hint });
  lastMark = null;
  const lit = litTurns();
  const current = turn === null ? place.element : turns[turn];
  for (const element of [...turns, ...places.map((each) => each.element)]) {
    element.classList.toggle("current", element === current);
    element.tabIndex = element === place.element || element === turns[turn ?? lit[0] ?? 0] ? 0 : -1;
  }
  turns.forEach((element, number) => element.classList.toggle("lit", lit.includes(number)));
  for (const each of places) each.element.classList.toggle("lit", each.turns.includes(turn));
  for (const row of all("[data-hint]")) row.classList.toggle("current", row.dataset.hint === hint?.id);
  for (const button of all("[data-on]")) button.disabled = (button.dataset.on === "turn") === (turn === null);
  if (lit.length && !(byMouse && turn !== null)) bringIntoView(lit.map((number) => turns[number]));
  if (hint) {
    document.querySelector(".checks .current").scrollIntoView({ block: "nearest" });
    announce(hint.prompt);
  }
  if (byMouse) return;
  current.focus({ preventScroll: true });
  if (turn === null || !stacked()) place.element.scrollIntoView({ block: "nearest" });
  if (!select(place, span)) getSelection().removeAllRanges();
}

const stacked = () => matchMedia("(max-width: 58rem)").matches;

// All of them if they fit, and otherwise the first. The call stays still when they are in view already.
function bringIntoView(elements) {
  const [pane, boxes] = [call.getBoundingClientRect(), elements.map((element) => element.getBoundingClientRect())];
  let [top, bottom] = [Math.min(...boxes.map((box) => box.top)), Math.max(...boxes.map((box) => box.bottom))];
  const from = pane.top + (call.querySelector(".player")?.offsetHeight ?? 0);
  if (bottom - top > pane.bottom - from) ({ top, bottom } = boxes[0]);
  if (top < from || bottom > pane.bottom) call.scrollTop += (top + bottom - from - pane.bottom) / 2;
}

export function goToHint(hint) {
  if (hint.start !== null) return go({ place: places.find((place) => meet(place, hint)), span: hint, hint });
  const turn = hint.turns[0] ?? null;
  go({ place: additionTo(hint.section ?? nearest(turn).section) ?? at.place, turn, hint });
}

export function goToMark(mark) {
  if (mark.turn !== null) go({ turn: mark.turn });
  else go({ place: places.find((place) => meet(place, mark)) ?? at.place, span: mark });
}

// The sentence whose support lies closest to a turn.
function nearest(turn) {
  const distance = (place) => Math.min(...place.turns.map((each) => Math.abs(each - turn)));
  return places.reduce((best, place) => (turn !== null && distance(place) < distance(best) ? place : best), at.place);
}

export function step(by) {
  if (at.turn !== null) return go({ turn: Math.max(0, Math.min(turns.length - 1, at.turn + by)) });
  const empty = (section) => !places.some((place) => !place.added && place.section === section);
  const stops = places.filter((place) => !place.added || isEdited(place) || empty(place.section) || place === at.place);
  go({ place: stops[stops.indexOf(at.place) + by] ?? at.place });
}

export function stepWord(by, extend) {
  const { place, span } = at;
  if (at.turn !== null || place.added || isEdited(place)) return;
  const words = wordsOf(place);
  const inside = words.filter((word) => span && meet(word, span));
  const from = words.indexOf(by > 0 || extend ? inside.at(-1) : inside[0]);
  const word = from < 0 ? words.at(by > 0 ? 0 : -1) : words[from + by];
  if (!extend || from < 0) go({ span: word ?? null });
  else if (word) go({ span: { start: Math.min(span.start, word.start), end: word.end } });
}

function nextHint(by) {
  const hints = by > 0 ? sheet.hints : sheet.hints.toReversed();
  const from = hints.indexOf(at.hint) + 1;
  const next = [...hints.slice(from), ...hints.slice(0, from)].find(isOpen);
  if (next) goToHint(next);
  else announce(document.getElementById("said").dataset.noneLeft);
}

export function setChecked(hint, checked) {
  work.checked = work.checked.filter((id) => id !== hint.id).concat(checked ? [hint.id] : []);
  commit();
}

function target() {
  if (at.turn !== null) return { start: null, end: null, turn: at.turn };
  const { start, end } = at.span ?? at.place;
  return { start, end, turn: null };
}

// The same kind a second time takes the mark off.
function mark(kind) {
  const where = target();
  if (kind === "omitted" ? where.turn === null : where.start === null) return;
  const before = work.marks.find((each) => sameTarget(each, where));
  work.marks = work.marks.filter((each) => each !== before);
  if (before?.kind !== kind) {
    const section = before?.section ?? (where.turn !== null && at.hint ? at.place.section : null);
    work.marks.push((lastMark = { kind, severity: before?.severity ?? "minor", section, ...where }));
    announce(sheet.faults[kind]);
  }
  commit();
  select(at.place, at.span);
}

function toggleSeverity() {
  const where = target();
  const own = work.marks.findLast((each) => each === lastMark) ?? work.marks.findLast((each) => sameTarget(each, where) || meet(each, where));
  if (!own) return;
  own.severity = own.severity === "major" ? "minor" : "major";
  announce(sheet.severities[own.severity]);
  commit();
}

export function edit() {
  if (at.turn !== null) return add();
  const { place, span } = at;
  const { element } = place;
  const hint = at.hint ?? sheet.hints.find((each) => span && each.kind !== "unsupported" && meet(each, span));
  element.textContent = shownText(place);
  place.drawn = null;
  element.contentEditable = "plaintext-only";
  element.role = "textbox";
  element.ariaLabel = element.closest("[data-section]").querySelector("h3").textContent;
  element.focus();
  if (!select(place, span)) {
    getSelection().selectAllChildren(element);
    if (!place.placeholder || isEdited(place)) getSelection().collapseToEnd();
  }
  element.oninput = () => {
    setText(place, element.innerText);
    if (hint && !work.checked.includes(hint.id)) work.checked.push(hint.id);
    commit();
  };
}

export function finishEditing(element) {
  element.removeAttribute("contenteditable");
  element.role = element.ariaLabel = null;
  at.span = null;
  redraw();
}

function add() {
  const section = at.turn === null || at.hint ? at.place.section : (work.marks.find((each) => each.turn === at.turn)?.section ?? nearest(at.turn).section);
  const [hint, lit] = [at.hint, all("#call .lit")];
  go({ place: additionTo(section), hint: hint?.start === null ? hint : null });
  for (const element of lit) element.classList.add("lit");
  edit();
}

function rewrite(text) {
  if (at.turn !== null) return;
  setText(at.place, text);
  commit();
  go({ hint: at.hint });
}

// It undoes the edit here if there is one, and otherwise the marks.
function undo() {
  const { place } = at;
  if (at.turn === null && isEdited(place)) {
    const own = sheet.hints.filter((hint) => (place.added ? hint.start === null && hint.section === place.section : meet(hint, place)));
    work.checked = work.checked.filter((id) => !own.some((hint) => hint.id === id));
    return rewrite(place.added ? "" : quote(place));
  }
  const where = target();
  work.marks = work.marks.filter((each) => !sameTarget(each, where) && !meet(each, where));
  commit();
}

function listen() {
  const button = turns[at.turn ?? litTurns()[0] ?? 0].querySelector(".play");
  if (button) (call.querySelector(".playing .play") ?? button).click();
  else call.scrollBy(0, call.clientHeight * 0.8);
}

function decide(selector) {
  const option = document.querySelector(`[name=decision]${selector}:enabled`);
  option.checked = true;
  option.focus();
}

export const actions = {
  ...Object.fromEntries(Object.keys(sheet.faults).map((kind) => [kind, () => mark(kind)])),
  major: toggleSeverity,
  edit,
  add,
  remove: () => rewrite(""),
  undo,
  next: () => nextHint(1),
  previous: () => nextHint(-1),
  dismiss() {
    const hint = at.hint ?? sheet.hints.find((each) => isOpen(each) && meet(each, at.span ?? at.place));
    if (hint) setChecked((at.hint = hint), true);
    nextHint(1);
  },
  cross: () => go({ turn: at.turn === null ? (litTurns()[0] ?? 0) : null }),
  listen,
  approve: () => decide(":not([value=rejected])"),
  reject: () => decide("[value=rejected]"),
  comment: () => document.getElementById("comment").focus(),
  skip: () => document.getElementById("skip")?.click(),
  help: () => document.getElementById("keys").togglePopover(),
};
