// A double click sends a form once.
addEventListener("submit", (event) => {
  if (document.body.inert) event.preventDefault();
  document.body.inert = true;
});
addEventListener("pageshow", () => (document.body.inert = false));
