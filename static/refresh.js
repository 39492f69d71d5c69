// Keeps the part of a page that is marked data-refresh up to date. A total to confirm must not
// change under the reader's hand, so a part with data-stays only says that it is out of date.
const EVERY_MS = 3000;

async function refresh() {
  if (document.hidden) return;
  const response = await fetch(location.href, { redirect: "error" }).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [part, fresh] = [document, page].map((each) => each.querySelector("[data-refresh]"));
  const stays = part.querySelector("[data-stays]");
  const isInUse = part.contains(document.activeElement) || part.querySelector("details[open]");
  if (stays) stays.hidden = stays.dataset.stays === page.querySelector("[data-stays]")?.dataset.stays;
  else if (fresh && !isInUse && getSelection().isCollapsed) part.replaceWith(fresh);
}

function keepFresh() {
  setTimeout(() => refresh().finally(keepFresh), EVERY_MS);
}

keepFresh();
