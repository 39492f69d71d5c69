// Keeps the part of a page that is marked data-refresh up to date. A total to confirm must not
// change under the reader's hand, so a part with data-stays only says that it is out of date.
import { element } from "./player/dom.js";
import { keepUpdated, overHttp } from "./updates.js";

const EVERY_MS = 3000;
const SENT = "button, [type=hidden]:not([name=csrfmiddlewaretoken])";

const part = document.querySelector("[data-refresh]");
const outdated = element("p", { className: "notice error", role: "status" });
let shownAt = new Date();

// Elements that agree in this are taken to be the same one. A row is known by its first link, and a
// form by what it sends, so that an open confirmation never comes to stand for something else.
function identity(node) {
  const link = node.matches("tr") ? node.querySelector("a") : node;
  const sent = node.matches("form, details") ? [...node.querySelectorAll(SENT)] : [];
  const names = [node, ...sent].map((it) => [it.getAttribute("name"), it.matches(SENT) && it.value]);
  return [node.tagName, node.getAttribute("id"), node.className, link?.getAttribute("href"), names].join();
}

// In place, so that the focus, a selection, typed values and whatever is unfolded stay.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof CharacterData) return void (old.data = fresh.data);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const coming = [...fresh.children].map(identity);
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const wanted = child instanceof Element && coming.shift();
    const isGone = (node) => !(node instanceof Element) || (identity(node) !== wanted && !coming.includes(identity(node)));
    while (wanted && next && isGone(next)) next = removed(next);
    if (next?.nodeName === child.nodeName && (!wanted || identity(next) === wanted)) {
      patch(next, child);
      next = next.nextSibling;
    } else old.insertBefore(child, next);
  }
  while (next) next = removed(next);
}

function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

function partOf(html) {
  return new DOMParser().parseFromString(html, "text/html").querySelector("[data-refresh]");
}

function showFailure() {
  const since = shownAt.toISOString().slice(11, 19);
  outdated.textContent = `This is from ${since} UTC, and may be out of date. The server does not answer, or you were signed out.`;
  if (!outdated.isConnected) part.before(outdated);
}

function show(fresh) {
  outdated.remove();
  shownAt = new Date();
  const stays = part.querySelector("[data-stays]");
  if (stays) stays.hidden = stays.dataset.stays === fresh.querySelector("[data-stays]")?.dataset.stays;
  else patch(part, fresh);
}

keepUpdated(overHttp(() => location.href, partOf), { show, showFailure, firstPauseMs: EVERY_MS, pauseMs: EVERY_MS });
