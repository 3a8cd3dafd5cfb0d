// Keeping the worker's item for as long as they are here, and their screen in step with the server.

import { config, message, notify, sleep } from "./dom.js";
import { isMove, waiting } from "./outbox.js";
import { secondsSinceCall, tryOnce } from "./server.js";
import { onWrite } from "./storage.js";

const TICK_MILLISECONDS = 5000;
// Only a page that has been quiet this long says that it is still here, so quick answers add no calls.
const QUIET_SECONDS = 15;
// Long enough to come back from a reload.
const LEAVING_SECONDS = 10;
const RENEW_SECONDS = Math.min(60, config.leaseSeconds / 2);
const HANDOVER_MILLISECONDS = 2000;

let held;
let heldSince;
let isActive = false;
let hasLeft = false;

const secondsHeld = () => (Date.now() - heldSince) / 1000;
export const isStale = () => secondsHeld() > RENEW_SECONDS;

/** Note the step that the server has just given. */
export function hold(step) {
  [held, heldSince, isActive] = [step.assignment, Date.now(), false];
}

function sayAlive(callWithin) {
  // A page that nobody has touched for a whole lease has nothing left to keep.
  if (held && secondsHeld() < config.leaseSeconds) tryOnce("alive", { assignment: held }, callWithin);
}

/** Resolve when the step on screen is no longer the worker's step. */
export function outdated(step, signal) {
  const { promise, resolve } = Promise.withResolvers();
  if (config.preview) return promise;

  // Asking also renews the lease.
  async function check() {
    if (waiting().some(isMove)) return resolve(["follow"]);
    const next = (await tryOnce("next"))?.next;
    if (!next || signal.aborted) return;
    if (next.state === step.state && next.assignment === step.assignment) return hold(next);
    if (step.state === "item") notify(message("moved-on"));
    resolve(["next"]);
  }

  const timer = setInterval(() => held && isActive && isStale() && check(), TICK_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", () => document.hidden || check(), { signal });
  onWrite((entry) => isMove(entry) && !document.hidden && resolve(["follow"]), signal);
  return promise;
}

/** Give the tab that made a move the time to send it. */
export async function handOver() {
  const end = performance.now() + HANDOVER_MILLISECONDS;
  while (waiting().some(isMove) && performance.now() < end) await sleep(50);
}

if (!config.preview) {
  setInterval(() => !document.hidden && secondsSinceCall() >= QUIET_SECONDS && sayAlive(), TICK_MILLISECONDS);
  for (const type of ["pointerdown", "pointermove", "keydown", "input", "scroll"]) {
    addEventListener(type, () => (isActive = true), { capture: true, passive: true });
  }
  // A hidden tab's timers may stop, so it takes back its promise to call and keeps the whole lease.
  // A closing tab is hidden too, but never gets to this timer.
  document.addEventListener("visibilitychange", () => {
    document.hidden ? setTimeout(() => document.hidden && !hasLeft && sayAlive(), 100) : sayAlive();
  });
  addEventListener("pageshow", () => (hasLeft = false));
  addEventListener("pagehide", () => {
    hasLeft = true;
    sayAlive(LEAVING_SECONDS);
  });
}
