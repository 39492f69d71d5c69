// The author's panel: it asks for checks, shows their answers, and saves the recording.
import { keepUpdated, overHttp } from "./updates.js";
import { keepEdits } from "./writing-edits.js";

const POLL_MS = 400;
const OFFLINE = { refusal: "The server did not answer. Is it still running?" };
const MODIFIERS = ["Shift", "Control", "Alt", "Meta", "CapsLock"];

const check = document.querySelector("#check");
const answer = document.querySelector("#answer");

let asked = 0;
let answered = 0;
let isSending = false;
let isSaving = false;
// The worker hears of input only between two readings of the screen, and this page at once.
let inputs = 0;
let awaitedInputs = 0;

async function submit(form) {
  const notice = form.querySelector("[role=status]");
  notice.hidden = true;
  const request = { method: "POST", body: new FormData(form), redirect: "error" };
  const response = await fetch(form.getAttribute("action"), request).catch(() => null);
  const reply = response?.ok ? await response.json() : OFFLINE;
  notice.textContent = reply.refusal ?? reply.said ?? "";
  notice.className = `notice small ${reply.refusal ? "error" : "info"}`;
  notice.hidden = !notice.textContent;
  notice.scrollIntoView({ block: "nearest" });
  return reply;
}

function showWaiting() {
  const button = check.querySelector("button");
  button.disabled = answer.inert = isSending || asked > answered;
  button.textContent = button.disabled ? "Checking…" : "Check";
}

function showReady(isReady) {
  const looked = document.querySelector("#looked");
  looked.textContent = isReady ? "Recording. Ready for your next click." : "Recording. Reading the screen…";
  looked.classList.toggle("ready", isReady);
}

function noteInput(event) {
  if (event.target.tagName !== "CANVAS" || MODIFIERS.includes(event.key)) return;
  awaitedInputs = inputs + 1;
  showReady(false);
  answer.querySelector("#stale")?.removeAttribute("hidden");
}

function show(news) {
  inputs = news.inputs;
  showReady(news.has_looked && inputs >= awaitedInputs);
  document.querySelector("#last-step").textContent = news.last_step;
  if (news.answer) {
    answer.innerHTML = news.answer;
    keepEdits(answer.querySelector("#save"));
  }
  [asked, answered] = [Math.max(asked, news.asked), news.answered];
  showWaiting();
}

check.addEventListener("submit", async (event) => {
  event.preventDefault();
  isSending = true;
  showWaiting();
  const reply = await submit(check);
  if (reply.refusal) answer.replaceChildren();
  [asked, isSending] = [reply.asked ?? asked, false];
  showWaiting();
});
answer.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  const { name } = await submit(event.target);
  isSaving = false;
  // So that saving again, after another edit, mends that near miss.
  const choice = event.target.querySelector("select");
  if (name && ![...choice].some((it) => it.value === name)) choice.add(new Option(`In place of ${name}`, name));
  if (name) choice.value = name;
});
for (const kind of ["keydown", "mousedown"]) {
  document.querySelector("#screen").addEventListener(kind, noteInput, true);
}
keepUpdated(overHttp(() => `${check.dataset.news}?answered=${answered}`), { show, pauseMs: POLL_MS });
