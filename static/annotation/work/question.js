// One item and its answer buttons.

import { download } from "./api.js";
import { $, config, element, listening, message, pressed, show, sleep } from "./dom.js";
import { newSketch } from "./sketch.js";

// The chosen button stays lit this long, which outlasts a double tap or a bouncing key.
const HOLD_MILLISECONDS = { touch: 300, other: 180 };
const LONG_TEXT = 240;

let hold;
export const settled = () => hold;

export async function question({ assignment, question: wording, item, options }, signal) {
  reword($("#question h1"), wording);
  $("#feedback").hidden = true;
  $("#choices").hidden = false;
  const buttons = offer($("#choices"), options);
  show("question");
  const parts = [];
  if (item.kind === "image") {
    // Nobody can answer an image that they have not seen.
    $("#item").replaceChildren();
    $("#choices").ariaBusy = "true";
    parts.push(await loadImage(item.image));
    if (signal.aborted) return;
  }
  if (item.kind === "sketch") parts.push(newSketch(item.strokes, message("sketch")));
  const className = item.text.length > LONG_TEXT ? "long" : "";
  if (item.text) parts.push(element("p", { dir: "auto", className }, item.text));
  $("#item").replaceChildren(...parts);
  $("#item").scrollTop = 0;
  return answer(buttons, assignment, signal);
}

/** The vote records the wording that came with its item, which may be newer than the page's. */
export function reword(heading, wording) {
  if (wording && heading.textContent !== wording) heading.textContent = wording;
}

/** Show the labels. The buttons stay from item to item, and so does the focus. */
export function offer(group, options) {
  const labels = config.allowsAbstention ? [...options, null] : options;
  const buttons = labels.map((label, index) => {
    const key = String(index + 1);
    const hint = element("kbd", { ariaHidden: "true" }, key);
    const button = group.children[index] ?? element("button", { ariaKeyShortcuts: key }, element("bdi"), hint);
    button.firstChild.textContent = label ?? message("abstain");
    button.className = label === null ? "abstain" : "";
    return { button, label, key };
  });
  if (!group.children.length) group.append(...buttons.map(({ button }) => button));
  return buttons;
}

export async function answer(buttons, assignment, signal) {
  const group = buttons[0].button.parentNode;
  const setReady = (isReady) => buttons.forEach(({ button }) => (button.ariaDisabled = String(!isReady)));
  const seconds = stopwatch(signal);
  group.ariaBusy = null;
  setReady(true);
  signal.addEventListener("abort", () => setReady(false));
  const [{ button, label }, event] = await Promise.race(
    buttons.map(async (choice) => [choice, await pressed(choice.button, signal, [choice.key])]),
  );
  button.classList.add("chosen");
  // A focus ring left on a button that was clicked earlier would look like a suggestion.
  if (event.type === "keydown" && group.contains(document.activeElement)) {
    group.closest("section").querySelector("h1").focus({ preventScroll: true });
  }
  hold = sleep(HOLD_MILLISECONDS[event.pointerType] ?? HOLD_MILLISECONDS.other);
  return ["answer", { assignment, label, seconds: seconds() }];
}

export async function showFeedback({ correct, label, text }) {
  // After a reload, the item that this is about is not on screen.
  if ($("#question").hidden) return;
  $("#feedback strong").textContent = message(correct ? "correct" : "incorrect", { label });
  $("#feedback span").textContent = text;
  Object.assign($("#feedback"), { className: correct ? "correct" : "incorrect", hidden: false });
  $("#choices").hidden = true;
  $("#continue").focus();
  await listening((signal) => pressed($("#continue"), signal));
  $("#item").focus();
}

async function loadImage(url) {
  const image = element("img", { src: URL.createObjectURL(await download(url)), alt: message("image") });
  // An image that this browser cannot draw shows its description, and can still be skipped.
  await image.decode().catch(() => {});
  URL.revokeObjectURL(image.src);
  return image;
}

/** Count the seconds in which the tab is in view and no dialog covers the item. */
function stopwatch(signal) {
  let total = 0;
  let since = null;
  const read = () => {
    const now = performance.now();
    if (since !== null) total += now - since;
    since = document.hidden || $("dialog[open]") ? null : now;
    return Math.round(total) / 1000;
  };
  read();
  document.addEventListener("visibilitychange", read, { signal });
  const dialogs = new MutationObserver(read);
  dialogs.observe(document.body, { subtree: true, attributeFilter: ["open"] });
  signal.addEventListener("abort", () => dialogs.disconnect());
  return read;
}
