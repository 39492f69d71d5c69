// Keeps the part of a page that is marked data-refresh up to date.
const EVERY_MS = 3000;

async function refresh() {
  const part = document.querySelector("[data-refresh]");
  const isInUse = part.contains(document.activeElement) || !getSelection().isCollapsed;
  if (document.hidden || isInUse) return;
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
