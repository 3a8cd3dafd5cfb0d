// The worker API. Every call is safe to repeat, so one that fails is sent until it is answered.

import { $, config, listening, message, pressed, sleep } from "./dom.js";
import { memory } from "./memory.js";

const FIRST_DELAY = 500;
const LONGEST_DELAY = 8000;
const PATIENCE = 10_000;
const SLOW = 3000;
const EXCUSES = { answer: "resending", survey: "resending", sketch: "resaving" };

/** The server understood, and said no. */
export class Refusal extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

export function request(action, body) {
  const sending = body && { method: "POST", body: JSON.stringify(body) };
  const excuse = (body && EXCUSES[action]) ?? "retrying";
  return persist(`${config.api}${action}/`, sending, (response) => response.json(), excuse);
}

export function download(url) {
  return persist(url, {}, (response) => response.blob(), "retrying", Infinity);
}

// What each request that is in trouble has to say.
const troubles = new Map();

function report(caller, excuse) {
  excuse ? troubles.set(caller, excuse) : troubles.delete(caller);
  const excuses = [...troubles.values()];
  const worst = excuses.find((name) => name !== "retrying") ?? excuses[0];
  const text = worst ? message(worst) : "";
  // Writing the same words again would have a screen reader repeat them.
  if ($("#offline span").textContent !== text) $("#offline span").textContent = text;
  $("#offline").hidden = !worst;
}

async function persist(url, options, read, excuse, slowAfter = SLOW) {
  const caller = Symbol();
  const slow = slowAfter < Infinity && setTimeout(report, slowAfter, caller, excuse);
  try {
    for (let tries = 1; ; tries++) {
      try {
        // Longer each time, so that a slow line gets there in the end.
        return await read(await attempt(url, options, PATIENCE * Math.min(tries, 6)));
      } catch (error) {
        if (error instanceof Refusal) throw error;
      }
      report(caller, excuse);
      const delay = Math.min(FIRST_DELAY * 2 ** (tries - 1), LONGEST_DELAY);
      await listening((signal) =>
        Promise.race([
          sleep(delay * (0.75 + Math.random() / 2)),
          pressed($("#offline button"), signal),
          new Promise((resolve) => addEventListener("online", resolve, { signal })),
        ]),
      );
    }
  } finally {
    clearTimeout(slow);
    report(caller);
  }
}

async function attempt(url, options, patience) {
  const headers = { "Content-Type": "application/json" };
  if (memory.token) headers.Authorization = `Bearer ${memory.token}`;
  const response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(patience) });
  if (response.ok) return response;
  // A reply that is not LabelHub's own comes from a proxy or a network's sign-in page.
  const { error } = await response.json();
  if (response.status >= 500 || !error) throw new Error(response.statusText);
  throw new Refusal(response.status, error.message);
}
