// A stream's row and card. Its text enters the page as text nodes, never as markup.

import { drawField, drawHistory } from "./plots.js";
import { bars, facts, isGdv, mood, words } from "./words.js";

/** Keep `parent`'s children one to each stream, in order, reusing those that it has. */
export function keepInStep(parent, streams, templateId, fill) {
  const existing = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const template = document.getElementById(templateId).content.firstElementChild;
  const children = streams.map(({ key }) => existing.get(key) ?? template.cloneNode(true));
  const kept = new Set(children);
  for (const child of existing.values()) {
    if (!kept.has(child)) {
      child.querySelectorAll(".plot").forEach((plot) => Plotly.purge(plot));
      child.remove();
    }
  }
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    showWords(child, streams[place]);
    fill(child, streams[place]);
  });
}

function showWords(view, stream) {
  view.dataset.key = stream.key;
  view.dataset.mood = mood(stream);
  const texts = words(stream);
  for (const slot of view.querySelectorAll("[data-show]")) {
    const text = texts[slot.dataset.show];
    if (slot.textContent !== text) slot.textContent = text; // or a selection would vanish every second
  }
}

export function fillCard(card, stream) {
  card.classList.toggle("gdv", isGdv(stream));
  card.querySelector("dl").replaceChildren(...facts(stream).map(factView));
  card.querySelector(".bars").replaceChildren(...bars(stream).flatMap(barView));
}

export async function fillPlots(card, { history, picture }) {
  const gdv = card.classList.contains("gdv");
  const field = card.querySelector(".field");
  card.querySelector(".no-picture").hidden = Boolean(picture);
  if (picture) await drawField(field, picture);
  else Plotly.purge(field);
  await drawHistory(card.querySelector(".history"), history, !gdv);
}

function factView({ label, value, trouble }) {
  const figure = element("dd", value);
  figure.classList.toggle("trouble", Boolean(trouble));
  return element("div", element("dt", label), figure);
}

function barView({ label, value, fill }) {
  const bar = element("div");
  bar.style.setProperty("--fill", `${100 * Math.min(Math.max(Number(fill) || 0, 0), 1)}%`);
  return [element("bdi", label), bar, element("output", value)];
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
