// A card for each chosen stream: its waterfall, its field and its P*.

import { find, keepInStep, setText, show } from "./dom.js";
import { cardWords, facts, levels, scores, searchesBand } from "./figures.js";
import { drawField, drawHistory, erase } from "./plots.js";
import { ask } from "./server.js";
import { Waterfall } from "./waterfall.js";

const parent = find("#cards");
const waterfalls = new WeakMap();
const drawing = new Set();
let streams = [];

export function showCards(chosen) {
  streams = chosen;
  const removed = keepInStep(parent, streams, "card", fill);
  removed.flatMap((card) => [...card.querySelectorAll(".plot")]).forEach(erase);
}

export function refreshPlots() {
  return streams.map((stream, place) => refresh(parent.children[place], stream));
}

function fill(card, stream) {
  show(card, cardWords(stream));
  card.dataset.mood = stream.mood;
  card.classList.toggle("unmeasured", stream.kind === "gdv" ? !stream.live : stream.p_star === null);
  card.classList.toggle("fieldless", stream.kind === "gdv" || searchesBand(stream));
  card.classList.toggle("still", !stream.live);
  keepInStep(card.querySelector("dl"), facts(stream), "fact");
  keepInStep(card.querySelector(".scores"), scores(stream), "bar", fillBar);
  keepInStep(card.querySelector(".levels"), levels(stream), "bar", fillBar);
  if (!waterfalls.has(card)) waterfalls.set(card, new Waterfall(card.querySelector(".waterfall")));
  waterfalls.get(card).mark(stream);
}

function fillBar(view, bar) {
  show(view, bar);
  view.style.setProperty("--fill", `${100 * Math.min(Math.max(Number(bar.fill) || 0, 0), 1)}%`);
}

async function refresh(card, stream) {
  const waterfall = waterfalls.get(card);
  const detail = await ask("api/stream", { source: stream.source, name: stream.name, after: waterfall.newest });
  waterfall.add(detail.waterfall);
  waterfall.mark(stream);
  // Plots are what costs the browser time. Nothing waits for them, and those far out of sight are not drawn.
  const { top, bottom, height } = card.getBoundingClientRect();
  if (!height || bottom < -innerHeight || top > 2 * innerHeight || drawing.has(card)) return;
  drawing.add(card);
  drawPlots(card, stream, detail).catch(console.warn).finally(() => drawing.delete(card));
}

async function drawPlots(card, stream, detail) {
  // Without a signal the field is only what was learned earlier, with noise over it.
  card.querySelector(".picture").classList.toggle("idle", stream.state !== "locked");
  const reason = detail.crowded ? "Too many streams are on show, over all pages" : "No field to show";
  setText(card.querySelector(".no-picture"), detail.picture ? "" : reason);
  if (detail.picture) await drawField(card.querySelector(".field"), detail.picture);
  else erase(card.querySelector(".field"));
  await drawHistory(card.querySelector(".history"), detail.history, !card.classList.contains("fieldless"));
}
