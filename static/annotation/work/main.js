// The study steps. A screen shows a step and resolves with what the worker did: [action, body].
// Only Undo listens while that is being sent, so no answer can land on the step that follows.

import { keepReasons, settled } from "./answers.js";
import { call } from "./api.js";
import { $, config, listening, message, notify, onKey, pressed, show, sleep } from "./dom.js";
import { finish } from "./finish.js";
import { ask, showFeedback } from "./item.js";
import { forget, memory, remember } from "./memory.js";
import { Refusal } from "./server.js";
import { enter, flush } from "./studio.js";
import { survey } from "./survey.js";

const POLL_MILLISECONDS = 3000;

const SCREENS = {
  consent,
  wait,
  survey,
  item: ask,
  studio: enter,
  done: (step, signal) => (step.survey ? survey : finish)(step, signal),
};

async function consent(step, signal) {
  // The worker must agree to the text as it stands, and it was edited after this page was made.
  if (step.text !== config.consent) return new Promise(() => location.reload());
  show("consent");
  const choose = (id, agrees) => pressed($(id), signal).then(() => ["consent", { agrees }]);
  return Promise.race([choose("#agree", true), choose("#disagree", false)]);
}

async function wait({ reason }, signal) {
  $("#wait h1").textContent = message(`${reason}-title`);
  $("#wait p").textContent = message(reason);
  show("wait");
  do await sleep(POLL_MILLISECONDS);
  while (!signal.aborted && (await call("next")).next.reason === reason);
  return ["next"];
}

async function undo(step, signal) {
  const isOffered = Boolean(step.can_undo && memory.answered);
  const isAtWork = step.state === "studio" || (step.state === "item" && !step.practice);
  Object.assign($("#undo"), { hidden: !isOffered && !isAtWork, disabled: !isOffered });
  await pressed($("#undo"), signal, isOffered ? ["u"] : []);
  return ["undo", { assignment: memory.answered }];
}

async function stop(step, signal) {
  // Paid workers are asked for their whole share.
  const mayLeaveItems = step.state === "item" && !step.practice && !config.isPaid && !memory.stopped;
  $("#stop").hidden = !(mayLeaveItems || step.state === "wait" || step.state === "studio");
  $("#stop").classList.toggle("quiet", step.state === "item");
  $("#stop").addEventListener("click", () => $("#confirm").showModal(), { signal });
  signal.addEventListener("abort", () => $("#confirm").close());
  await pressed($("#confirm-stop"), signal);
  return ["stop", {}];
}

function showProgress({ progress, practice } = {}) {
  $("#position").textContent = progress ? message(practice ? "progress-practice" : "progress-items", progress) : "";
  $("#progress").hidden = !progress;
  if (progress) Object.assign($("#progress"), { max: progress.total, value: progress.position - 1 });
}

async function introduce(step) {
  if (!$("#intro") || memory.hasStarted || !["item", "studio"].includes(step.state)) return;
  show("intro");
  await listening((signal) => pressed($("#start"), signal));
  remember({ hasStarted: true });
}

/** Send what the worker did, and return their next step. */
async function perform(action, body) {
  try {
    if (action === "answer") remember({ unsent: body });
    if (action === "stop") await flush();
    const [reply] = await Promise.all([call(action, body), settled()]);
    if (action === "answer") remember({ unsent: null, answered: body.assignment, sent: memory.draft, draft: null });
    if (action === "undo") keepReasons(body.assignment, reply.next.assignment);
    if (action === "stop" || action === "undo") remember({ stopped: action === "stop" });
    if (reply.feedback) await showFeedback(reply.feedback);
    return reply.next;
  } catch (error) {
    if (action === "next" || !isPassing(error)) throw error;
    remember({ unsent: null });
    notify(error.message);
    return perform("next");
  }
}

/** A slip is noticed at once, often before the server has replied. */
async function sendAnswer(body) {
  let isRegretted = false;
  const next = await listening((signal) => {
    pressed($("#undo"), signal, ["u"]).then(() => (isRegretted = true));
    return perform("answer", body);
  });
  const { assignment } = body;
  return isRegretted && next.can_undo && memory.answered === assignment ? perform("undo", { assignment }) : next;
}

const isPassing = (error) => error instanceof Refusal && [400, 409].includes(error.status);

async function arrive() {
  if (memory.token) {
    try {
      return await (memory.unsent ? perform("answer", memory.unsent) : perform("next"));
    } catch (error) {
      if (error.status !== 403) throw error;
      forget();
    }
  }
  const { token, next } = await call("join", { params: config.params });
  remember({ token });
  return next;
}

async function travel() {
  let step = await arrive();
  for (;;) {
    await introduce(step);
    showProgress(step);
    const [action, body] = await listening((signal) =>
      Promise.race([SCREENS[step.state], undo, stop].map((listen) => listen(step, signal))),
    ).catch((error) => {
      if (error.status === 404 || isPassing(error)) return sleep(500).then(() => ["next"]);
      throw error;
    });
    if (action !== "next") notify();
    step = await (action === "answer" ? sendAnswer(body) : perform(action, body));
  }
}

if ($("#instructions")) {
  const open = () => $("#open-instructions").offsetParent && $("#instructions").showModal();
  $("#open-instructions").addEventListener("click", open);
  onKey(["i"], undefined, open);
}
$("#reload").addEventListener("click", () => location.reload());

travel().catch((error) => {
  showProgress();
  $("#undo").hidden = $("#stop").hidden = true;
  $("#problem-text").textContent = error.message;
  show("problem");
  if (!(error instanceof Refusal)) throw error;
});
