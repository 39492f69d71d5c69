// Draws the gap chart in the page's colours. A click on a point opens the attempts behind it.
const chart = document.querySelector("#chart");
const { data, layout } = JSON.parse(document.querySelector("#figure").textContent);

function draw() {
  layout.font.color = getComputedStyle(chart).color;
  return Plotly.react(chart, data, structuredClone(layout), { responsive: true, displayModeBar: false });
}

await draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
chart.on("plotly_click", ({ points }) => {
  const [category] = points[0].customdata;
  const query = new URLSearchParams(location.search);
  if (category !== "overall") query.set("category", category);
  location.href = `${chart.dataset.attempts}?${query}`;
});
