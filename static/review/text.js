// The draft's sentences on the page. Offsets count code points from the start of the report, as the server's do.

import { sheet, work } from "./draft.js";

export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const letters = [...sheet.report];
export const quote = ({ start, end }) => letters.slice(start, end).join("");
export const meet = (a, b) => a.start !== null && b.start !== null && a.start < b.end && b.start < a.end;

// A place where text can stand: a sentence of the draft, or the end of a section.
export const places = all(".sentence, .addition").map((element) => {
  const section = element.closest("[data-section]").dataset.section;
  const sentence = sheet.sentences[element.dataset.number];
  return { element, section, start: null, end: null, turns: [], ...sentence, added: !sentence };
});

export const placeOf = (node) => places.find(({ element }) => element.contains(node));
export const additionTo = (section) => places.find((place) => place.added && place.section === section);
export const isEdited = (place) => (place.added ? place.section in work.added : place.number in work.edits);
export const textOf = (place) => (place.added ? (work.added[place.section] ?? "") : (work.edits[place.number] ?? quote(place)));

export function setText(place, text) {
  const [store, key, untouched] = place.added ? [work.added, place.section, ""] : [work.edits, place.number, quote(place)];
  if (text.trim() === untouched) delete store[key];
  else store[key] = text.trim();
}

export function paint(place, flags) {
  const { element } = place;
  const text = textOf(place);
  const alone = places.filter((other) => other.section === place.section).length === 2;
  const replaced = place.vacant && alone && !isEdited(place) && place.section in work.added;
  element.classList.toggle("edited", isEdited(place) && text !== "");
  element.classList.toggle("removed", !place.added && (text === "" || replaced));
  if (element.isContentEditable) return;
  const runs = runsOf(place, flags);
  // Redrawing would drop the reader's selection.
  if (place.drawn === (place.drawn = JSON.stringify(runs))) return;
  const spans = runs.map(([textContent, className]) => Object.assign(document.createElement("span"), { textContent, className }));
  element.replaceChildren(...spans.filter((span) => span.textContent));
}

// A deleted sentence stays on the page, struck through.
export const shownText = (place) => textOf(place) || (place.added ? "" : quote(place));

// Where a span of the draft stands in a sentence's text, in UTF-16 units. After an edit, only if its words are still there.
export function locate(place, span) {
  if (!span || !meet(place, span)) return null;
  const start = Math.max(place.start, span.start);
  const words = quote({ start, end: Math.min(place.end, span.end) });
  const from = work.edits[place.number] ? shownText(place).indexOf(words) : quote({ start: place.start, end: start }).length;
  return from < 0 ? null : { from, to: from + words.length };
}

function runsOf(place, flags) {
  const text = shownText(place);
  const looks = Array(text.length).fill("");
  const tint = (span, look) => {
    const found = locate(place, span);
    if (found) looks.fill(look, found.from, found.to);
  };
  for (const flag of flags) if (flag.kind === "unsupported") tint(flag, "unsupported");
  for (const flag of flags) if (flag.kind !== "unsupported") tint(flag, "flagged");
  if (!work.edits[place.number]) for (const mark of work.marks) tint(mark, `marked ${mark.severity}`);
  for (const { index } of text.matchAll(/(?<!\d)\*\*|\*\*(?!\d)/g)) looks.fill("syntax", index, index + 2);
  const starts = [...looks.keys()].filter((index) => looks[index] !== looks[index - 1]);
  return starts.map((start, number) => [text.slice(start, starts[number + 1]), looks[start]]);
}

export function wordsOf(place) {
  const text = quote(place);
  const offset = (index) => place.start + [...text.slice(0, index)].length;
  const found = text.matchAll(/\d+(?:[.,/]\d+)+|[\p{L}\p{N}\p{M}]+/gu);
  return [...found].map((word) => ({ start: offset(word.index), end: offset(word.index + word[0].length) }));
}

// The browser's selection, as a span of the draft, within one section. Edited sentences have no such offsets, and count whole.
export function selectedSpan() {
  const touched = places.filter((place) => !place.added && selectedIn(place));
  if (!touched.length) return null;
  const [first, last] = [touched[0], touched.findLast((place) => place.section === touched[0].section)];
  const offset = (place, end) => place.start + [...quote(place).slice(0, selectedIn(place)[end])].length;
  let start = work.edits[first.number] ? first.start : offset(first, "from");
  let end = work.edits[last.number] ? last.end : offset(last, "to");
  while (start < end && !letters[start].trim()) start++;
  while (start < end && !letters[end - 1].trim()) end--;
  return start < end ? { start, end } : null;
}

// The part of a sentence's present text that the browser has selected, if any.
export function selectedIn({ element }) {
  const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
  if (!range?.intersectsNode(element)) return null;
  const from = element.contains(range.startContainer) ? textBefore(element, range.startContainer, range.startOffset).length : 0;
  const to = (element.contains(range.endContainer) ? textBefore(element, range.endContainer, range.endOffset) : element.textContent).length;
  return from < to ? { from, to } : null;
}

function textBefore(element, node, offset) {
  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(node, offset);
  return before.toString();
}

export function selectRange({ element }, { from, to }) {
  const point = (left) => {
    const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (nodes.nextNode() && left > nodes.currentNode.length) left -= nodes.currentNode.length;
    return [nodes.currentNode, left];
  };
  getSelection().setBaseAndExtent(...point(from), ...point(to));
}

// Returns whether the span is there to be selected.
export function select(place, span) {
  const found = locate(place, span);
  if (found) selectRange(place, found);
  return Boolean(found);
}
