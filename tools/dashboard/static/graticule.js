// Parallels and meridians, which are all the map there is without tiles.

import { element } from "./dom.js";

const LEAST_PIXELS = 70; // between lines
const CORNER_PIXELS = 110; // left to the parallels' names
const STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 90];

export function drawGraticule(parent, map) {
  const [view, size] = [map.getBounds(), map.getSize()];
  const parallels = multiples(view.getSouth(), view.getNorth(), size.y).map((lat) =>
    line("parallel", degrees(lat, "NS"), { top: `${map.latLngToContainerPoint([lat, 0]).y}px` }),
  );
  const meridians = multiples(view.getWest(), view.getEast(), size.x).map((lon) => {
    const { x } = map.latLngToContainerPoint([0, lon]);
    const isClear = x < size.x - CORNER_PIXELS;
    return line("meridian", isClear ? degrees(L.Util.wrapNum(lon, [-180, 180]), "EW") : "", { left: `${x}px` });
  });
  parent.replaceChildren(...meridians, ...parallels);
}

function multiples(low, high, pixels) {
  const step = STEPS.find((each) => each * pixels >= LEAST_PIXELS * (high - low)) ?? STEPS.at(-1);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

const degrees = (value, [positive, negative]) => `${+Math.abs(value).toFixed(3)}°${value < 0 ? negative : positive}`;

function line(kind, name, place) {
  const made = element("span", kind, name);
  Object.assign(made.style, place);
  return made;
}
