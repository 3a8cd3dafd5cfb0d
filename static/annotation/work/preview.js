// Plays the owner's preview from a script in the page, in place of the worker API.

import { config } from "./dom.js";
import { edited } from "./sketch.js";

const { steps, sketches, exits, failuresToExit } = config.preview ?? {};

let position = 0;
let outcome = "done";
let lastAnswered = null;
const failed = new Set();
// In a studio: the sketches voted on, and the one whose question is open.
const seen = [];
let asking = null;
let strokes = [];

function next() {
  const step = (outcome === "done" && steps[position]) || { state: "done", outcome, exit: exits[outcome] };
  const can_undo = lastAnswered !== null && outcome === "done" && !(config.isPaid && step.state === "done");
  return { next: { ...step, assignment: position + 1, can_undo } };
}

function advance() {
  position++;
  return next();
}

const ACTIONS = {
  join: next,
  next,
  survey: advance,

  consent({ agrees }) {
    if (!agrees) outcome = "no-consent";
    return advance();
  },

  answer({ label, answers }) {
    const { state, check, practice } = steps[position];
    lastAnswered = practice ? null : position;
    if (state === "studio") {
      seen.push(asking);
      asking = null;
      return next();
    }
    const { question, label: expected, feedback: text = "" } = check ?? {};
    const correct = (answers ? answers[question]?.label : label) === expected;
    if (practice) return { ...advance(), feedback: { correct, question, label: expected, text } };
    if (check && !correct) failed.add(position);
    if (failuresToExit && failed.size >= failuresToExit) outcome = "failed-checks";
    return advance();
  },

  skip() {
    lastAnswered = null;
    return advance();
  },

  undo() {
    if (lastAnswered === null) return next();
    [position, lastAnswered] = [lastAnswered, null];
    failed.delete(position);
    if (steps[position].state === "studio") asking = seen.pop();
    return next();
  },

  stop() {
    const isItem = (step) => step?.state === "studio" || (step?.state === "item" && !step.check);
    while (isItem(steps[position])) position++;
    return next();
  },

  sketch: ({ edits = [] } = {}) => ({ strokes: (strokes = edited(strokes, edits)) }),

  pool: () => ({
    new: [...sketches.keys()].filter((id) => !seen.includes(id)),
    seen: seen.map((sketch) => ({ sketch, version: 0 })),
    asking,
  }),

  peek({ sketch }) {
    asking = seen.includes(sketch) ? null : sketch;
    return { ...steps[position], sketch, version: 0, strokes: sketches[sketch], assignment: asking === null ? null : position + 1 };
  },
};

export const play = async (action, body) => ACTIONS[action](body);
