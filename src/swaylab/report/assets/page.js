"use strict";

const axis = {
  gridcolor: "#edf0f3", zerolinecolor: "#ccd3da", linecolor: "#aab3bd", showline: true, ticks: "outside",
  ticklen: 3, tickcolor: "#aab3bd", automargin: true, exponentformat: "power", title: { standoff: 6 },
  hoverformat: ".5~g", minorloglabels: "complete",
};
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: "#39434e" },
    margin: { l: 62, r: 10, t: 24, b: 40 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)" },
    hoverlabel: { namelength: -1 },
    xaxis: axis,
    yaxis: axis,
  },
};
const config = {
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};
const plots = [...document.querySelectorAll(".plot")];

function unpack(packed) {
  if (Array.isArray(packed)) return packed.map(unpack);
  if ("step" in packed) return Float64Array.from({ length: packed.count }, (_, i) => packed.start + i * packed.step);
  const bytes = Uint8Array.from(atob(packed.bytes), (letter) => letter.charCodeAt(0));
  return Float64Array.from(new Float32Array(bytes.buffer), (value) => packed.start + value);
}

function draw(plot) {
  const size = { width: plot.clientWidth, height: plot.clientHeight };
  if (!size.width) return;
  if (plot.layout) {
    if (plot.layout.width !== size.width) Plotly.relayout(plot, size);
    return;
  }
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  for (const trace of data) {
    for (const key of ["x", "y", "z"]) if (key in trace) trace[key] = unpack(trace[key]);
    if (layout.xaxis.type === "date") trace.x = Array.from(trace.x, (ms) => new Date(ms).toISOString().slice(0, -1));
  }
  Plotly.newPlot(plot, data, { ...layout, ...size, template }, config);
  if (isHistory(plot)) plot.on("plotly_relayout", (change) => shareZoom(plot, change));
}

function isHistory(plot) {
  return plot.layout && plot.parentElement.matches(".wide");
}

// The histories of one record zoom together.
let sharing = false;
function shareZoom(source, change) {
  const span = Object.entries(change).filter(([key]) => key.startsWith("xaxis."));
  if (sharing || !span.length) return;
  sharing = true;
  const others = [...source.closest(".items").querySelectorAll(":scope > .wide > .plot")];
  others.forEach(draw);
  const alike = others.filter((plot) => plot !== source && plot.layout.xaxis.title.text === source.layout.xaxis.title.text);
  Promise.all(alike.map((plot) => Plotly.relayout(plot, Object.fromEntries(span)))).finally(() => (sharing = false));
}

// A plot is drawn when it nears the window, so that a long report opens at once.
const near = new Set();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) near.add(target);
    else near.delete(target);
  }
  near.forEach(draw);
}, { rootMargin: "400px" });
plots.forEach((plot) => watcher.observe(plot));
addEventListener("resize", () => near.forEach(draw));

// Mode shapes swing until one is clicked, and then all rest at their extremes.
const sketches = [...document.querySelectorAll(".sketch svg")];
function swing(moving) {
  for (const svg of sketches) {
    svg.setCurrentTime(0);
    if (moving) svg.unpauseAnimations();
    else svg.pauseAnimations();
  }
}
sketches.forEach((svg) => svg.addEventListener("click", () => swing(svg.animationsPaused())));
if (matchMedia("(prefers-reduced-motion: reduce)").matches) swing(false);

let folded = [];
addEventListener("beforeprint", () => {
  swing(false);
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((details) => (details.open = true));
  document.body.classList.add("printing");
  plots.forEach(draw);
});
addEventListener("afterprint", () => {
  folded.forEach((details) => (details.open = false));
  document.body.classList.remove("printing");
  near.forEach(draw);
});
