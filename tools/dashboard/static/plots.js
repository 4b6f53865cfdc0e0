// Plotly reads its labels as markup, so no text from a stream is ever passed to it.

import { colour, load } from "./dom.js";

const CONFIG = { displayModeBar: false };
const LLR_LIMIT = 6; // where the field's colour saturates
const MIN_SPAN_SECONDS = 20;

/** Plotly is megabytes long, so nothing but the plots waits for it. */
async function draw(element, ...figure) {
  await load("plotly.min.js");
  if (element.isConnected) await Plotly.react(element, ...figure);
}

export const erase = (element) => globalThis.Plotly?.purge(element);

function layout(element, more) {
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: "system-ui, sans-serif", size: 11, color: colour("quiet") },
    showlegend: false,
    ...more,
  };
}

/** Recent symbols over the field, whose colour is the llr, and the line where that is zero. */
export function drawField(element, { extent: [left, right, bottom, top], shape: [rows, columns], llr, classes }) {
  const [dx, dy] = [(right - left) / (columns - 1), (top - bottom) / (rows - 1)];
  const grid = { x0: left, dx, y0: bottom, dy, showscale: false };
  const field = {
    ...grid,
    type: "heatmap",
    z: { ...llr },
    zmin: -LLR_LIMIT,
    zmax: LLR_LIMIT,
    zsmooth: "fast",
    colorscale: [[0, colour("zero-field")], [0.5, colour("card")], [1, colour("one-field")]],
  };
  const boundary = {
    ...grid,
    type: "contour",
    z: { ...llr },
    connectgaps: false,
    autocontour: false,
    contours: { start: 0, end: 0, size: 1, coloring: "none" },
    line: { color: colour("text"), width: 1.2 },
  };
  const symbols = classes.map((points, bit) => ({
    ...points,
    type: "scatter",
    mode: "markers",
    marker: { size: 3, opacity: 0.8, color: colour(bit ? "one" : "zero") },
  }));
  const axes = { xaxis: { visible: false, range: [left, right] }, yaxis: { visible: false, range: [bottom, top] } };
  const margin = { l: 0, r: 0, t: 0, b: 0 };
  const traces = [field, boundary, ...symbols];
  return draw(element, traces, layout(element, { ...axes, margin }), { ...CONFIG, staticPlot: true });
}

/** P* inside its interval, above the rate. Some streams have only a rate. */
export function drawHistory(element, history, withAccuracy) {
  const x = history.age.map((age) => -age);
  const line = (y, more) => ({ type: "scatter", mode: "lines", x, y, ...more });
  const rate = line(history.rate, {
    yaxis: "y2",
    line: { color: colour("quiet"), width: 1.2 },
    hovertemplate: "%{y:.3s}/s<extra></extra>",
  });
  const accuracy = line(history.p_star, {
    mode: "lines+markers", // a short packet gives a lone point
    line: { color: colour("zero"), width: 1.8 },
    marker: { size: 3 },
    hovertemplate: "P* %{y:.4f}<extra></extra>",
  });
  const axis = { gridcolor: colour("line"), zeroline: false, fixedrange: true, ticklabelstandoff: 5 };
  const titled = (text) => ({ ...axis, title: { text, standoff: 4 }, automargin: true });
  const measured = history.p_star.some(Number.isFinite);
  const range = measured ? { autorange: true, autorangeoptions: { clipmax: 1.0001 } } : { range: [0.5, 1] };
  const settings = layout(element, {
    margin: { l: 62, r: 10, t: 6, b: 24 },
    hovermode: "x",
    xaxis: { ...axis, anchor: "y2", range: [Math.min(x[0] ?? 0, -MIN_SPAN_SECONDS), 0], ticksuffix: " s", nticks: 6 },
    yaxis: { ...titled("P*"), domain: [0.42, 1], nticks: 4, ...range },
    yaxis2: { ...titled("rate"), domain: [0, withAccuracy ? 0.26 : 1], nticks: 2, tickformat: "~s", rangemode: "tozero" },
  });
  return draw(element, withAccuracy ? [interval(x, history), accuracy, rate] : [rate], settings, CONFIG);
}

/** One quadrilateral for each step, so that the band breaks where the line does. */
function interval(x, { p_star_low: low, p_star_high: high }) {
  const steps = [...x.keys()].filter((i) => i > 0 && low[i - 1] !== null && low[i] !== null);
  return {
    type: "scatter",
    mode: "none",
    x: steps.flatMap((i) => [x[i - 1], x[i], x[i], x[i - 1], null]),
    y: steps.flatMap((i) => [low[i - 1], low[i], high[i], high[i - 1], null]),
    fill: "toself",
    fillcolor: colour("band"),
    hoverinfo: "skip",
  };
}
