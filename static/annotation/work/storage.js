// Values kept for one worker, which all their tabs share. Storage lets them come back another day.
// Where it is blocked or full, the tab's history still carries them through a reload.

import { config } from "./dom.js";

// A preview has no name, and keeps nothing.
const name = config.memory;
const unstored = { ...(name && history.state) };
// No id holds a line break, so one worker's keys never begin another's.
const prefix = `${name}\n`;
const keyOf = (part) => (part ? prefix + part : name);

function attempt(use) {
  try {
    return name && use();
  } catch {
    return undefined;
  }
}

export const read = (part) => unstored[keyOf(part)] ?? attempt(() => JSON.parse(localStorage.getItem(keyOf(part))));

/** Keep a value, or without one drop what was kept. */
export function write(part, value) {
  const key = keyOf(part);
  const isStored = attempt(() => {
    value ? localStorage.setItem(key, JSON.stringify(value)) : localStorage.removeItem(key);
    return true;
  });
  if (isStored && !(key in unstored)) return;
  if (value && !isStored) unstored[key] = value;
  else delete unstored[key];
  attempt(() => history.replaceState(unstored, ""));
}

export function parts() {
  const keys = new Set([...Object.keys(unstored), ...(attempt(() => Object.keys(localStorage)) ?? [])]);
  return [...keys].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

/** Call back when another tab writes one of this worker's values. */
export function onWrite(callback, signal) {
  const listener = ({ key, newValue }) => {
    if (name && (key === name || key?.startsWith(prefix))) callback(JSON.parse(newValue));
  };
  addEventListener("storage", listener, { signal });
}
