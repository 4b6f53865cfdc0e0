// Every stream in a row, sorted by any column.

import { choose, showAbsentees, shown } from "./choice.js";
import { find, keepInStep, show } from "./dom.js";
import { NOTHING, ago, count, decibels, ratio, text } from "./words.js";

const MOODS = ["fault", "warning", "stale", "good", "idle"];
const CURRENT_SECONDS = 10;

// column: its value, and whether a first click sorts it rising (1) or falling (-1). The server sorts by name.
const ORDERS = {
  name: [(stream) => stream.place, 1],
  state: [(stream) => MOODS.indexOf(stream.mood === "idle" ? "good" : stream.mood), 1], // or packets would move rows
  heard: [(stream) => stream.heard_age, 1],
  frames: [(stream) => stream.stats.frames, -1],
  snr: [(stream) => stream.snr_db, -1],
  accuracy: [(stream) => stream.p_star, 1],
  lost: [(stream) => stream.stats.lost, -1],
};

const panel = find("#streams");
let streams = [];
let [column, direction] = ["state", 1];

export function showTable(reported) {
  streams = reported;
  const carded = new Set(shown(streams).map(({ key }) => key));
  keepInStep(panel.querySelector("tbody"), sorted(), "row", (row, stream) => {
    const { label, verdict, stats } = stream;
    const accuracy = stream.kind === "gdv" ? (stream.live ? text(stats.steady_label) : NOTHING) : ratio(stream.p_star);
    const figures = { heard: ago(stream.heard_age), frames: count(stats.frames), lost: count(stats.lost) };
    show(row, { label, verdict, accuracy, snr: decibels(stream.snr_db), ...figures });
    row.dataset.mood = stream.mood;
    row.querySelector(".snr").classList.toggle("old", !(stream.live && stream.heard_age < CURRENT_SECONDS));
    Object.assign(row.querySelector("input"), { checked: carded.has(stream.key), ariaLabel: `Show ${label}` });
  });
  for (const head of panel.querySelectorAll("[data-sort]")) {
    head.ariaSort = head.dataset.sort === column ? (direction > 0 ? "ascending" : "descending") : null;
  }
  showAbsentees(streams);
  panel.hidden = !streams.length;
}

/** Those without a value come last either way. */
function sorted() {
  const [value] = ORDERS[column];
  const rank = (stream) => (Number.isFinite(value(stream)) ? direction * value(stream) : Number.MAX_VALUE);
  return streams.map((stream, place) => ({ ...stream, place })).sort((a, b) => rank(a) - rank(b));
}

panel.querySelector("thead").addEventListener("click", ({ target }) => {
  const clicked = target.closest("[data-sort]")?.dataset.sort;
  if (!clicked) return;
  [column, direction] = [clicked, clicked === column ? -direction : ORDERS[clicked][1]];
  showTable(streams);
});

panel.querySelector("tbody").addEventListener("change", ({ target }) => {
  if (!choose(streams, target.closest("tr").dataset.key, target.checked)) target.checked = false;
});
