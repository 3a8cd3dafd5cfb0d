// The studio: the worker's sketch, and peeks at other people's.

import { collect, offer } from "./answers.js";
import { call } from "./api.js";
import { $, element, listening, message, notify, pressed, reword, show, sleep } from "./dom.js";
import { flush } from "./outbox.js";
import { load, openPaper, strokes } from "./own_sketch.js";
import { paint } from "./sketch.js";

const POLL_MILLISECONDS = 3000;

let pool = { new: [], seen: [] };
// By sketch: the number that it goes by on this page, and the version that was last looked at.
const numbers = new Map();
const versions = new Map();

export async function enter(step, signal) {
  openPaper(showPool);
  show("studio");
  await load();
  await refresh();
  if (signal.aborted) return;
  // Whoever comes back to this window may have been drawing in another. A poll meets any refusal.
  addEventListener("focus", () => load().catch(() => {}), { signal });
  return Promise.race([browse(signal), keepFresh(signal)]);
}

async function keepFresh(signal) {
  for (;;) {
    await sleep(POLL_MILLISECONDS);
    if (signal.aborted) return;
    if (!document.hidden) await refresh();
  }
}

async function refresh() {
  const askedAt = performance.now();
  pool = { ...(await call("pool")), askedAt };
  showPool();
}

function showPool() {
  const offered = pool.new.length ? "pick-one" : "none-new";
  const hint = message(pool.peeks_left === 0 ? "no-peeks-left" : strokes.length ? offered : "draw-first");
  if ($("#pool-hint").textContent !== hint) $("#pool-hint").textContent = hint;
  const isLocked = !strokes.length;
  showTiles($("#new-sketches"), pool.new.map((id) => ({ id, name: message("peek"), isLocked })));
  showTiles($("#seen-sketches"), pool.seen.map(seenTile));
  $("#seen").hidden = !pool.seen.length;
}

function seenTile({ sketch: id, version }) {
  if (!numbers.has(id)) numbers.set(id, numbers.size + 1);
  const name = message("seen", { number: numbers.get(id) });
  return { id, name, note: version > versions.get(id) ? message("changed") : "" };
}

// The buttons are reused, so that a refresh never moves the focus or swallows a tap.
function showTiles(group, tiles) {
  while (group.children.length > tiles.length) group.lastChild.remove();
  tiles.forEach(({ id, name, note = "", isLocked = false }, index) => {
    const tile = group.children[index] ?? group.appendChild(element("button", {}, element("span"), " ", element("small")));
    Object.assign(tile, { value: id, disabled: isLocked });
    tile.firstChild.textContent = name;
    tile.lastChild.textContent = note;
  });
}

/** Let the worker look around until they answer the question about a sketch. */
async function browse(signal) {
  let sketch = pool.asking;
  while (!signal.aborted) {
    sketch ??= await listening(pickTile, signal);
    const shown = await peek(sketch);
    sketch = null;
    if (!shown || signal.aborted) continue;
    // The buttons first, so that they are scrolled into view with the sketch.
    const form = shown.assignment && offer($("#peek-choices"), shown.questions);
    showPeek(shown);
    const stay = (inner) =>
      form
        ? [collect(form, shown.assignment, inner), withdrawn(shown.sketch, inner)]
        : [pressed($("#close-peek"), inner).then(() => null), follow(shown.sketch, inner)];
    const answer = await listening((inner) => Promise.race(stay(inner)), signal);
    if (answer) return answer;
  }
}

/** Resolve when the question about a sketch is no longer open, as when the owner hides it. */
async function withdrawn(id, signal) {
  const since = performance.now();
  while (!signal.aborted && (pool.askedAt < since || pool.asking === id)) await sleep(POLL_MILLISECONDS / 10);
  if (!signal.aborted) notify(message("sketch-gone"));
}

function pickTile(signal) {
  const wasPeeking = !$("#peek").hidden;
  $("#peek").hidden = true;
  paint($("#peek svg"), []);
  $("#pool").hidden = false;
  if (wasPeeking) $("#pool h2").focus({ preventScroll: true });
  return new Promise((resolve) => {
    const pick = ({ target, detail }) => {
      const tile = target.closest("button");
      if (tile && detail < 2) resolve(Number(tile.value));
    };
    $("#pool").addEventListener("click", pick, { signal });
  });
}

async function peek(sketch) {
  notify();
  await flush();
  try {
    return await call("peek", { sketch });
  } catch (error) {
    if (![400, 404].includes(error.status)) throw error;
    notify(error.message);
    await refresh();
  }
}

function paintPeek({ sketch, version, strokes }) {
  versions.set(sketch, version);
  paint($("#peek svg"), strokes);
}

function showPeek(shown) {
  const isAsking = Boolean(shown.assignment);
  if (isAsking) reword($("#peek-question"), shown.questions[0].text);
  paintPeek(shown);
  showPool();
  $("#peek-question").hidden = $("#peek-choices").hidden = !isAsking;
  $("#peek-again").hidden = $("#close-peek").hidden = isAsking;
  $("#pool").hidden = true;
  $("#peek").hidden = false;
  $(isAsking ? "#peek-question" : "#peek-again").focus({ preventScroll: true });
  $("#peek").scrollIntoView({ block: "nearest" });
}

/** Keep showing a sketch as it develops. Resolve when it leaves the pool. */
async function follow(id, signal) {
  for (;;) {
    await sleep(POLL_MILLISECONDS / 3);
    const latest = pool.seen.find(({ sketch }) => sketch === id);
    if (signal.aborted || !latest) return;
    if (latest.version <= versions.get(id)) continue;
    const shown = await peek(id);
    if (signal.aborted || !shown) return;
    paintPeek(shown);
  }
}
