for (const heading of document.querySelectorAll(".sortable th")) heading.onclick = () => {
  const sign = heading.ariaSort === "ascending" ? -1 : 1, body = heading.closest("table").tBodies[0];
  const text = row => row.cells[heading.cellIndex].textContent;
  const order = (a, b) => (a === "") - (b === "") || sign * (parseFloat(a) - parseFloat(b) || a.localeCompare(b));
  body.append(...[...body.rows].sort((a, b) => order(text(a), text(b))));
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
};

const picker = document.querySelector("#job");

// The picked job is drawn last and thick, and the others pale.
function draw(chart, job) {
  chart.figure ??= JSON.parse(chart.querySelector("script").textContent);
  const traces = chart.figure.data, isNew = !chart.data;
  const picked = traces.filter(trace => trace.meta === job).map(trace => ({...trace, line: {...trace.line, width: 3}}));
  const others = traces.filter(trace => trace.meta !== job).map(trace => ({opacity: 0.5, ...trace}));
  Plotly.react(chart, [...others, ...picked], chart.figure.layout, {displayModeBar: false, responsive: true});
  if (isNew) chart.on("plotly_click", event => pick(event.points[0].data.meta ?? Number(picker.value)));
}

function pick(job) {
  picker.value = job;
  for (const part of document.querySelectorAll("[data-job]")) part.hidden = Number(part.dataset.job) !== job;
  for (const chart of document.querySelectorAll(".chart")) if (!chart.closest("[hidden]")) draw(chart, job);
}

if (picker) {
  picker.onchange = () => pick(Number(picker.value));
  pick(0);
}
