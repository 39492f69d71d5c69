// A participant's page that waits: it asks the server until another page is due.
import { keepUpdated, overHttp } from "./updates.js";

const card = document.querySelector("[data-page]");
const offline = document.querySelector("#offline");

function show(state) {
  offline.hidden = true;
  if (state.page !== card.dataset.page || state.is_scoring === false) {
    updates.stop();
    return location.replace(location.pathname);
  }
  for (const figure of card.querySelectorAll("[data-shows]")) figure.textContent = state[figure.dataset.shows];
}

const updates = keepUpdated(overHttp(() => "state"), {
  show,
  showFailure: () => (offline.hidden = false),
  firstPauseMs: 300,
  pauseMs: 3000,
  pauseAfter: (state) => 1000 * state.again_in,
  whileHidden: true, // or they would lose their place
});
addEventListener("submit", updates.stop);
