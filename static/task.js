// The instruction and the script belong to the seed that the page was made for.
const seed = document.querySelector("[name=seed]");

seed?.addEventListener("input", () => {
  const isChanged = seed.value !== seed.defaultValue;
  seed.form.querySelector("button").classList.toggle("primary", isChanged);
  document.querySelector(".cards")?.toggleAttribute("inert", isChanged);
});
