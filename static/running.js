// The page of an unfinished attempt: its state from the server, and its desktop.
import { Desktop, socketUrl } from "./desktop.js";
import { keepReporting } from "./heartbeat.js";
import { setUpTools } from "./tools.js";

const RETRY_MS = 1000;
const ASK_AGAIN_MS = 6000;
const LOST = "The connection was interrupted. Nothing on the desktop is lost. Reconnecting…";

const attempt = document.querySelector("#attempt");
const curtain = document.querySelector("#curtain");
const reconnect = curtain.querySelector("button");
const isActor = attempt.dataset.role === "actor";
const mayWatch = attempt.dataset.role !== "none";
const desktop = new Desktop(document.querySelector("#screen"), attempt.dataset.url, isActor);

let deadline = null;
let statusSocket = null;

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function showCurtain(text, { offerReconnect = false } = {}) {
  curtain.hidden = false;
  curtain.querySelector("p").textContent = text;
  curtain.querySelector("progress").hidden = offerReconnect;
  reconnect.hidden = !offerReconnect;
}

function showTimeLeft() {
  if (deadline === null) return;
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  document.querySelector("#time-left").textContent = clock(seconds);
}

function showSteps(first, steps) {
  const list = document.querySelector("#steps");
  while (list.children.length > first) list.lastElementChild.remove();
  for (const step of steps) {
    const [item, row, time, words, detail] = ["li", "div", "time", "span", "code"].map((tag) =>
      document.createElement(tag),
    );
    time.textContent = clock(step.t);
    detail.textContent = step.detail;
    words.append(`${step.verb} `, detail);
    row.append(time, words);
    item.append(row);
    list.append(item);
  }
  list.scrollTop = list.scrollHeight;
}

function update(status) {
  const isNew = attempt.dataset.state !== status.state || deadline === null;
  attempt.dataset.state = status.state;
  if (status.steps) showSteps(status.first_step, status.steps);
  if (status.state !== "running") {
    desktop.close();
    desktop.isConnected = false;
    return status.state === "finished" ? location.replace(location.pathname) : showCurtain(`${status.label}…`);
  }
  deadline = performance.now() + status.seconds_left * 1000;
  showTimeLeft();
  if (!mayWatch) return showCurtain("This person has not agreed to be watched live.");
  if (isNew) showCurtain("Connecting to the desktop…");
  desktop.open();
}

function followStatus() {
  statusSocket?.close();
  const socket = (statusSocket = new WebSocket(socketUrl(`${attempt.dataset.url}status`)));
  socket.addEventListener("message", (message) => update(JSON.parse(message.data)));
  socket.addEventListener("close", () => {
    if (socket !== statusSocket) return;
    if (!desktop.isConnected) showCurtain(LOST);
    setTimeout(() => socket === statusSocket && followStatus(), RETRY_MS);
  });
}

desktop.addEventListener("connected", () => {
  curtain.hidden = true;
  if (isActor) desktop.rfb.focus();
});
desktop.addEventListener("lost", () => showCurtain(LOST));
desktop.addEventListener("taken", () => showCurtain("The desktop is open in another tab.", { offerReconnect: true }));
reconnect.addEventListener("click", () => {
  showCurtain("Connecting to the desktop…");
  desktop.open({ takeOver: true });
});
if (isActor) {
  setUpTools(desktop, attempt);
  keepReporting(desktop, followStatus);
}
setInterval(showTimeLeft, 250);
// A message of the server's may be lost, and a new connection is told the present state.
setInterval(() => desktop.isConnected || followStatus(), ASK_AGAIN_MS);
followStatus();
