// Everything that a worker does is written here first, and stays until the server has answered it.
// Their tabs share the one queue, and any of them sends its head. So an entry may be sent twice,
// which the server takes as once, but never before the entry ahead of it has been answered.

import { call } from "./api.js";
import { notify, randomId } from "./dom.js";
import { isPassing } from "./server.js";
import { parts, read, write } from "./storage.js";

const MOST_EDITS_AT_ONCE = 50;

const sender = randomId();
let count = 0;
let sending = Promise.resolve();
let lastReply;
const effects = {};

/** Mark a call whose content cannot show it to be a repeat. */
export const stamp = () => ({ sender, number: ++count });

/** Say what follows, in whichever tab sent it, once the server has taken an action. */
export function onDelivery(action, effect) {
  effects[action] = effect;
}

export function waiting() {
  const entries = parts().map(read).filter(Boolean);
  return entries.sort((one, other) => one.place - other.place || (one.id < other.id ? -1 : 1));
}

/** Every action but a stroke leads to another step. */
export const isMove = (entry) => Boolean(entry?.action) && entry.action !== "stroke";

export function post(action, body) {
  // Each entry has a key of its own, so that one tab's write cannot undo another's.
  const id = `${sender}-${++count}`;
  write(id, { id, action, body, place: (waiting().at(-1)?.place ?? 0) + 1 });
}

/** Resolve when the outbox is empty, and `then` has run with nothing being sent beside it. */
export function flush(then) {
  sending = sending.catch(() => {}).then(deliverAll).then(then);
  return sending;
}

/** Return the reply to this tab's last move, once, unless something has happened since. */
export function takeReply() {
  const reply = lastReply;
  lastReply = undefined;
  return reply;
}

export function discard() {
  for (const part of parts()) write(part);
}

async function deliverAll() {
  for (let entries; (entries = waiting()).length; ) {
    const firstMove = entries.findIndex(isMove);
    const size = firstMove < 0 ? entries.length : firstMove || 1;
    await deliver(entries.slice(0, Math.min(size, MOST_EDITS_AT_ONCE)));
  }
}

/** Send one move, or a run of strokes. */
async function deliver(entries) {
  const [first] = entries;
  const [action, body] = isMove(first) ? [first.action, first.body] : ["sketch", { edits: entries.map((one) => one.body) }];
  const isWaiting = () => Boolean(read(first.id));
  let reply;
  try {
    reply = await call(action, body, isWaiting);
  } catch (error) {
    if (!isPassing(error)) throw error;
    // If another tab has delivered it, this was a late copy.
    if (isWaiting()) notify(error.message);
  }
  const isFirstToHear = isWaiting();
  for (const { id } of entries) write(id);
  if (isMove(first)) lastReply = first.id.startsWith(sender) ? reply : undefined;
  if (reply && isFirstToHear) effects[first.action]?.(body, reply);
}
