// The worker's own sketch. Strokes are sent one by one, so that two browsers can add to the same one.

import { call } from "./api.js";
import { $, message } from "./dom.js";
import { draw } from "./drawing.js";
import { flush, isMove, onDelivery, post, stamp, waiting } from "./outbox.js";
import { edited } from "./sketch.js";

const SAVE_MILLISECONDS = 600;

export const strokes = [];
let repaint;
let onChange = () => {};
let isSaveDue = false;
let wasEdited = false;
// False while the paper may show strokes that were refused, or that another tab sent.
let isInStep = true;

const unsentEdits = () => waiting().filter((entry) => !isMove(entry)).map(({ body }) => body);

export function openPaper(changed) {
  onChange = changed;
  repaint ??= draw(strokes, note);
}

/** Send the edits that wait, and fetch the sketch, which another browser may have changed. */
export const load = () => flush(fetchSaved);

async function fetchSaved() {
  // It gives way to a new edit, whose reply has the sketch too.
  const saved = await call("sketch", undefined, () => !waiting().length);
  if (saved) adopt(saved);
}

function note(edit) {
  post("stroke", { ...stamp(), ...edit });
  if (!isSaveDue) setTimeout(save, SAVE_MILLISECONDS);
  isSaveDue = wasEdited = true;
  isInStep = false;
  showState();
}

async function save() {
  isSaveDue = false;
  // The studio's next poll meets the same refusal, and acts on it.
  await flush(() => isInStep || fetchSaved()).catch(() => {});
}

function adopt(saved) {
  const unsent = unsentEdits();
  isInStep = !unsent.length;
  strokes.splice(0, Infinity, ...edited(saved.strokes, unsent));
  repaint?.();
  showState();
}

function showState() {
  if (!repaint || $("#studio").hidden) return;
  if (wasEdited) $("#position").textContent = message(unsentEdits().length ? "saving" : "saved");
  onChange();
}

onDelivery("stroke", (body, saved) => {
  wasEdited = true;
  adopt(saved);
});
