// A value over time, in the height of a line of text. Plotly is too heavy for a list of these.

import { span } from "./words.js";

const [WIDTH, HEIGHT] = [100, 20]; // of the template's view box

export function drawSparkline(svg, plot) {
  svg.toggleAttribute("hidden", !plot);
  if (!plot) return;
  const { about, seconds, values } = plot;
  const [low, high, length] = [Math.min(...values), Math.max(...values), seconds.at(-1)];
  const points = values.map((value, place) => [
    (WIDTH * seconds[place]) / (length || 1),
    HEIGHT * (high > low ? (high - value) / (high - low) : 0.5),
  ]);
  svg.querySelector("polyline").setAttribute("points", points.join(" "));
  svg.querySelector("circle").setAttribute("transform", `translate(${points.at(-1)})`);
  svg.querySelector("title").textContent = `${about}, over ${span(length)}`;
}
