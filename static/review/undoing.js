// Undo and redo, over whole states of the work. Typing on in one place is one step.

import { work } from "./draft.js";

const stacks = { undo: [], redo: [] };
let present = JSON.stringify(work);
let lastStep = null;

export function remember(step = null) {
  const now = JSON.stringify(work);
  if (now === present) return;
  if (!step || step !== lastStep) stacks.undo.push(present);
  [present, lastStep, stacks.redo] = [now, step, []];
}

// Returns whether there was anything to go back, or forward, to.
export function travel(way) {
  if (!stacks[way].length) return false;
  stacks[way === "undo" ? "redo" : "undo"].push(present);
  [present, lastStep] = [stacks[way].pop(), null];
  Object.assign(work, JSON.parse(present));
  return true;
}
