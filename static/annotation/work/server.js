// The worker API. Every call is safe to repeat, so one that fails is sent until it is answered.

import { $, config, listening, message, pressed, sleep } from "./dom.js";
import { memory } from "./memory.js";

const FIRST_DELAY = 500;
const LONGEST_DELAY = 8000;
const PATIENCE = 10_000;
const SLOW = 3000;
// A visible page promises to call again this soon. One that does not is taken to have gone.
const CALL_WITHIN_SECONDS = 45;
const EXCUSES = {
  answer: "resending",
  survey: "resending",
  sketch: "resaving",
  ...Object.fromEntries(["consent", "skip", "stop", "undo"].map((action) => [action, "resending-choice"])),
};

let lastCall = 0;
export const secondsSinceCall = () => (performance.now() - lastCall) / 1000;

/** The server understood, and said no. */
export class Refusal extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** Whether a refusal is of one action alone, so that the worker can go on. */
export const isPassing = (error) => error instanceof Refusal && [400, 409, 413].includes(error.status);

const sending = (body) => body && { method: "POST", body: JSON.stringify(body) };

/** Resolve with the reply, or with nothing if the call stops being wanted before it gets through. */
export function request(action, body, isWanted) {
  const read = (patience) => callApi(action, sending(body), patience);
  return persist(read, (body && EXCUSES[action]) ?? "retrying", { isWanted });
}

export function download(url) {
  const read = async (patience) => (await attempt(url, {}, patience)).blob();
  return persist(read, "retrying", { slowAfter: Infinity });
}

/** For calls that the worker need not hear of if they fail. They outlive the page. */
export function tryOnce(action, body, callWithin) {
  return callApi(action, { ...sending(body), keepalive: Boolean(body) }, PATIENCE, callWithin).catch(() => {});
}

async function callApi(action, options, patience, callWithin = document.hidden ? null : CALL_WITHIN_SECONDS) {
  const headers = callWithin ? { "LabelHub-Call-Within": callWithin } : {};
  const startedAt = performance.now();
  const reply = await (await attempt(`${config.api}${action}/`, { ...options, headers }, patience)).json();
  lastCall = startedAt;
  return reply;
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

async function persist(read, excuse, { slowAfter = SLOW, isWanted = () => true }) {
  const caller = Symbol();
  const slow = slowAfter < Infinity && setTimeout(report, slowAfter, caller, excuse);
  try {
    for (let tries = 1; isWanted(); tries++) {
      try {
        // Longer each time, so that a slow line gets there in the end.
        return await read(PATIENCE * Math.min(tries, 6));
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
  const headers = { "Content-Type": "application/json", ...options.headers };
  if (memory.token) headers.Authorization = `Bearer ${memory.token}`;
  const response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(patience) });
  if (response.ok) return response;
  // A reply that is not LabelHub's own comes from a proxy or a network's sign-in page.
  const { error } = await response.json();
  if (response.status >= 500 || !error) throw new Error(response.statusText);
  throw new Refusal(response.status, error.message);
}
