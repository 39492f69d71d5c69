// The page of an unfinished attempt: its state from the server, and its desktop through noVNC.
import RFB from "./novnc/core/rfb.js";

const RETRY_MS = 1000;
const UNREACHABLE = "The server cannot be reached. Trying again…";

const attempt = document.querySelector("#attempt");
const curtain = document.querySelector("#curtain");
const reconnect = curtain.querySelector("button");
const isActor = attempt.dataset.role === "actor";

let desktop = null;
let wantsDesktop = true;
let deadline = null;

function socketUrl(path) {
  return `${location.origin.replace("http", "ws")}${attempt.dataset.url}${path}`;
}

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

async function fetchToken() {
  const csrf = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const request = { method: "POST", headers: { "X-CSRFToken": csrf }, redirect: "error" };
  const response = await fetch(`${attempt.dataset.url}token`, request).catch(() => null);
  return response?.ok ? (await response.json()).token : null;
}

async function connectDesktop() {
  wantsDesktop = false;
  showCurtain("Connecting to the desktop…");
  const token = await fetchToken();
  if (!token) return desktopLost();
  desktop = new RFB(document.querySelector("#screen"), socketUrl(`screen?token=${token}`));
  desktop.viewOnly = !isActor;
  desktop.scaleViewport = true;
  desktop.background = "none";
  desktop.qualityLevel = 9;
  desktop.addEventListener("connect", () => {
    curtain.hidden = true;
    if (isActor) desktop.focus();
  });
  desktop.addEventListener("disconnect", desktopLost);
}

// An actor reconnects by hand, or two tabs would take the desktop from each other for ever.
function desktopLost() {
  desktop = null;
  if (attempt.dataset.state === "unknown") return showCurtain(UNREACHABLE);
  if (attempt.dataset.state !== "running") return;
  showCurtain("The desktop was disconnected, or opened in another tab.", { offerReconnect: true });
}

function update(status) {
  attempt.dataset.state = status.state;
  if (status.state === "finished") return location.reload();
  if (status.steps) showSteps(status.first_step, status.steps);
  if (status.state !== "running") return showCurtain(`${status.label}…`);
  deadline = performance.now() + status.seconds_left * 1000;
  showTimeLeft();
  if (wantsDesktop && !desktop) connectDesktop();
  wantsDesktop = false;
}

function followStatus() {
  const socket = new WebSocket(socketUrl("status"));
  socket.addEventListener("message", (message) => update(JSON.parse(message.data)));
  socket.addEventListener("close", () => {
    wantsDesktop = true;
    attempt.dataset.state = "unknown";
    if (!desktop) showCurtain(UNREACHABLE);
    setTimeout(followStatus, RETRY_MS);
  });
}

// The desktop takes every other key, Tab included.
function switchFocus(event) {
  if (!(isActor && desktop && event.ctrlKey && event.altKey && event.key === "Enter")) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.target.tagName !== "CANVAS") return desktop.focus();
  window.dispatchEvent(new Event("blur")); // makes noVNC let go of Ctrl and Alt
  attempt.querySelector("button").focus();
}

document.addEventListener("keydown", switchFocus, { capture: true });
reconnect.addEventListener("click", connectDesktop);
setInterval(showTimeLeft, 250);
followStatus();
