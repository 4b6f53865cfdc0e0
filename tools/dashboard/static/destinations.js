// Where the frames go, and how many have got there.

import { find, keepInStep, show } from "./dom.js";
import { count } from "./words.js";

const table = find("#destinations");

export function showDestinations(destinations) {
  keepInStep(table.tBodies[0], destinations, "destination", (row, { key, mood, state, delivered, waiting, dropped }) => {
    show(row, { name: key, state, delivered: count(delivered), waiting: count(waiting), dropped: count(dropped) });
    row.dataset.mood = mood;
  });
  table.hidden = !destinations.length;
}
