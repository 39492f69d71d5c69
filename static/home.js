// The gap takes longer to work out than the rest of the home page, so it is fetched apart.
import { keepUpdated, overHttp } from "./updates.js";

const SOON_MS = 3000;
const LATER_MS = 60_000;

const part = document.querySelector("#latest-gap");
let shown;

keepUpdated(overHttp(() => part.dataset.from, String), {
  show: (text) => text === shown || (part.innerHTML = shown = text),
  pauseMs: SOON_MS,
  pauseAfter: (text) => (text.includes(" data-soon>") ? SOON_MS : LATER_MS),
});
