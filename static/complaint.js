// Sends a complaint about a task without leaving its desktop.
const form = document.querySelector("#complaint");

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const response = await fetch(location.pathname, { method: "POST", body: new FormData(form) }).catch(() => null);
  form.querySelector("output").textContent = response?.ok
    ? "Thank you. Please go on as well as you can."
    : "That was not sent. Please try again.";
});
