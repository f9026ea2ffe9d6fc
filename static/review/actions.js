// What a reviewer can do. Keys and buttons both call these.

import { advise, announce, at, call, go, goToHint, litTurns, nearest, nextHint } from "./cursor.js";
import { changed, sheet, work } from "./draft.js";
import { commit, isOpen, redraw, turns } from "./lists.js";
import { additionTo, all, isEdited, locate, meet, places, quote, select, selectedIn, selectRange, setText, shownText } from "./text.js";
import { travel } from "./undoing.js";

const GRAVE = ["allergy", "medication", "decision"];

export function setChecked(hint, checked) {
  work.checked = work.checked.filter((id) => id !== hint.id).concat(checked ? [hint.id] : []);
}

// A turn that was reached through the call is still about its hint, if it has just one.
function adoptHint() {
  const own = sheet.hints.filter((hint) => hint.start === null && hint.turns.includes(at.turn) && isOpen(hint));
  if (!at.hint && own.length === 1) go({ place: additionTo(own[0].section) ?? at.place, turn: at.turn, hint: own[0] });
}

// One turn can hold two omissions, which then belong to different sections.
function marksHere() {
  if (at.turn === null) return work.marks.filter((mark) => meet(mark, at.span ?? at.place));
  return work.marks.filter((mark) => mark.turn === at.turn && (!at.hint || mark.section === at.place.section));
}

// The same kind a second time takes the mark off.
function markText(kind) {
  const { start, end } = at.span ?? at.place;
  if (at.turn !== null || start === null) return advise("needsText");
  const before = marksHere().find((mark) => mark.start === start && mark.end === end);
  work.marks = work.marks.filter((mark) => mark !== before);
  if (before?.kind !== kind) work.marks.push({ kind, severity: before?.severity ?? "minor", start, end, turn: null });
  announce(before?.kind === kind ? "" : sheet.faults[kind]);
  commit();
  select(at.place, at.span);
}

function markTurn() {
  if (at.turn === null) return advise("needsTurn");
  adoptHint();
  const before = marksHere().at(-1);
  const omitted = !before || Boolean(at.hint && isOpen(at.hint));
  const section = at.hint ? at.place.section : null;
  if (!omitted) work.marks = work.marks.filter((mark) => mark !== before);
  else if (!before) work.marks.push({ kind: "omitted", severity: "minor", start: null, end: null, turn: at.turn, section });
  announce(omitted ? sheet.faults.omitted : "");
  commit();
}

function toggleSeverity() {
  const mark = marksHere().at(-1);
  if (!mark) return advise("needsMark");
  mark.severity = mark.severity === "major" ? "minor" : "major";
  announce(sheet.severities[mark.severity]);
  commit();
  select(at.place, at.span);
}

export function edit() {
  if (at.turn !== null) return add();
  const { place, span } = at;
  const { element } = place;
  const hint = at.hint ?? sheet.hints.find((each) => span && each.kind !== "unsupported" && meet(each, span));
  const [before, wasChecked, session] = [shownText(place), work.checked.includes(hint?.id), Symbol()];
  let range = selectedIn(place) ?? locate(place, span) ?? (place.placeholder && !isEdited(place) ? { from: 0, to: before.length } : null);
  // Of "58 ans", it is the figure that has to be typed again.
  const figure = ["number", "dose"].includes(at.hint?.kind) && range && before.slice(range.from, range.to).match(/^\d[\d.,/]*(?=\s\D+$)/);
  if (figure) range = { from: range.from, to: range.from + figure[0].length };
  element.textContent = before;
  place.drawn = null;
  element.contentEditable = "plaintext-only";
  element.role = "textbox";
  element.ariaLabel = element.closest("[data-section]").querySelector("h3").textContent;
  element.focus();
  if (before) selectRange(place, range ?? { from: before.length, to: before.length });
  element.oninput = () => {
    const text = element.innerText.trim();
    setText(place, text);
    if (hint) setChecked(hint, wasChecked || (place.added ? text.length > before.length : text !== before));
    commit(session);
  };
}

export function finishEditing(element) {
  element.removeAttribute("contenteditable");
  element.role = element.ariaLabel = null;
  redraw();
}

function add() {
  let { section } = at.place;
  if (at.turn !== null) {
    adoptHint();
    section = at.hint ? at.place.section : (marksHere().at(-1)?.section ?? nearest(at.turn).section);
    for (const mark of marksHere()) mark.section ??= section;
  }
  const lit = all("#call .lit");
  go({ place: additionTo(section), hint: at.hint?.start === null ? at.hint : null });
  for (const element of lit) element.classList.add("lit");
  edit();
}

function removeSentences() {
  if (at.turn !== null) return advise("needsText");
  for (const place of places) if (place === at.place || (at.span && meet(place, at.span))) setText(place, "");
  if (at.place.added) for (const hint of sheet.hints) if (hint.start === null && hint.section === at.place.section) setChecked(hint, false);
  commit();
  go({ hint: at.hint });
}

function removeWords() {
  if (at.turn !== null) return advise("needsText");
  const ranges = places.map((place) => [place, selectedIn(place) ?? locate(place, at.span)]).filter(([, range]) => range);
  if (!ranges.length) return removeSentences();
  for (const [place, { from, to }] of ranges) {
    const [head, tail] = [shownText(place).slice(0, from), shownText(place).slice(to)];
    const text = head ? head.replace(/ $/, /^[ .,]|^$/.test(tail) ? "" : " ") + tail : tail.replace(/^[ ,]*(.?)/, (_, first) => first.toUpperCase());
    setText(place, /[\p{L}\p{N}]/u.test(text) ? text : "");
  }
  commit();
  go({ hint: at.hint });
}

// What was done before a reload is not on the stack. There, it restores the model's sentence.
function undo() {
  if (travel("undo")) return showTravel();
  if (at.place.added || !isEdited(at.place)) return advise("nothingToUndo");
  setText(at.place, quote(at.place));
  commit();
}

function showTravel() {
  changed();
  redraw();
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

// Before an approval, each grave omission that is still open is put in front of the reviewer, once.
const raised = new Set();
export function holdsBack() {
  const hint = sheet.hints.find((each) => GRAVE.includes(each.kind) && isOpen(each) && !raised.has(each));
  if (!hint || document.querySelector("[value=rejected]").checked) return false;
  raised.add(hint);
  goToHint(hint);
  advise("stillOpen");
  return true;
}

export const actions = {
  ...Object.fromEntries(Object.keys(sheet.faults).map((kind) => [kind, () => markText(kind)])),
  omitted: markTurn,
  major: toggleSeverity,
  edit,
  add,
  remove: removeSentences,
  removeWords,
  undo,
  redo: () => travel("redo") && showTravel(),
  next: () => nextHint(1),
  previous: () => nextHint(-1),
  dismiss() {
    const hint = at.hint ?? sheet.hints.find((each) => isOpen(each) && meet(each, at.span ?? at.place));
    if (hint) {
      setChecked((at.hint = hint), true);
      commit();
    }
    nextHint(1);
  },
  cross: () => go({ turn: at.turn === null ? (litTurns()[0] ?? 0) : null }),
  listen,
  approve: () => decide(":not([value=rejected])"),
  reject: () => decide("[value=rejected]"),
  comment: () => document.getElementById("comment").focus(),
  skip: () => document.getElementById("skip")?.focus(),
  help: () => document.getElementById("keys").togglePopover(),
};
