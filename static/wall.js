// The wall of running attempts.
import { clock, element } from "./player/dom.js";
import { keepUpdated, overSocket } from "./updates.js";

const EVERY_MS = 700;
const RETRY_MS = 2000;

const wall = document.querySelector("#wall");
const summary = document.querySelector("#summary");
const filters = document.querySelector("#filters");
const tiles = new Map();

function tileFor({ url }) {
  if (!tiles.has(url)) {
    const tile = document.querySelector("#tile").content.firstElementChild.cloneNode(true);
    tile.querySelector("a").href = url;
    tiles.set(url, wall.appendChild(tile));
  }
  return tiles.get(url);
}

function show(update) {
  const present = new Set(update.tiles.map(({ url }) => url));
  for (const [url, tile] of tiles) {
    if (!present.has(url) && tiles.delete(url)) tile.remove();
  }
  for (const attempt of update.tiles) {
    const tile = tileFor(attempt);
    const progress = [attempt.steps !== null && `Step ${attempt.steps}`, attempt.seconds !== null && clock(attempt.seconds)];
    const texts = { ...attempt, progress: progress.filter(Boolean).join(" · ") };
    for (const part of tile.querySelectorAll("[data-text]")) part.textContent = texts[part.dataset.text];
    if (!attempt.picture) continue;
    const frame = tile.querySelector(".thumbnail");
    (frame.querySelector("img") ?? frame.appendChild(element("img", { alt: "" }))).src = attempt.picture;
  }
  const waiting = update.queued ? `, ${update.queued} waiting for a desktop` : "";
  summary.textContent = `${update.has_more ? "The first " : ""}${tiles.size} at a desktop${waiting}`;
  document.querySelector("#empty").hidden = tiles.size > 0;
}

filters.addEventListener("change", () => filters.submit());
keepUpdated(overSocket(`${location.pathname}tiles${location.search}`), {
  show,
  showFailure: () => (summary.textContent = "Not connected. Trying again…"),
  pauseMs: RETRY_MS,
  pauseAfter: () => EVERY_MS,
});
