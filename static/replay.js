// Keeps the list of steps and the recording in step.
const video = document.querySelector("video");
const steps = [...document.querySelectorAll(".steps button")];

function markCurrentStep() {
  const current = steps.findLast((step) => Number(step.dataset.time) <= video.currentTime + 0.001);
  if (current?.hasAttribute("aria-current")) return;
  document.querySelector(".steps [aria-current]")?.removeAttribute("aria-current");
  if (!current) return;
  current.setAttribute("aria-current", "step");
  const list = current.closest("ol");
  list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

for (const step of steps) {
  step.addEventListener("click", () => {
    video.currentTime = Number(step.dataset.time);
  });
}
video?.addEventListener("timeupdate", markCurrentStep);
