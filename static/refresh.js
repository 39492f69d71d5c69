// Keeps the part of a page that is marked data-refresh up to date, until it holds something that
// must not change under the reader's hand, such as a total to confirm (data-stays).
const EVERY_MS = 3000;

async function refresh() {
  const part = document.querySelector("[data-refresh]");
  const isInUse = part.contains(document.activeElement) || !getSelection().isCollapsed;
  if (document.hidden || isInUse || part.querySelector("[data-stays], details[open]")) return;
  const response = await fetch(location.href, { redirect: "error" }).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-refresh]");
  if (fresh) part.replaceWith(fresh);
}

async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, EVERY_MS);
}

setTimeout(keepFresh, EVERY_MS);
