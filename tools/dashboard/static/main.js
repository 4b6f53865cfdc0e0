// Asks the server once a second, and hands each part of the page its share.

import { refreshPlots, showCards } from "./cards.js";
import { shown } from "./choice.js";
import { showDestinations } from "./destinations.js";
import { placeFrames, refreshFrames } from "./frames.js";
import { refreshHeard } from "./heard.js";
import { askOverview } from "./server.js";
import { showTable } from "./table.js";
import { showTroubles } from "./troubles.js";

const PERIOD_MS = 1000;

let overview = null;

function render() {
  showTroubles(overview);
  showTable(overview.streams);
  showDestinations(overview.destinations);
  placeFrames(overview.streams);
  showCards(shown(overview.streams));
}

/** A hidden tab keeps its title current, but asks the daemon for no pictures. */
async function refresh(requests) {
  if (!overview || overview.offline || document.hidden) return;
  for (const { reason } of await Promise.allSettled(requests())) {
    if (reason) console.warn(reason);
  }
}

async function repeat(work) {
  try {
    await work();
  } finally {
    setTimeout(repeat, PERIOD_MS, work);
  }
}

addEventListener("hashchange", () => overview && render());

// Apart, so that no slow answer holds up news of trouble.
await repeat(async () => {
  overview = await askOverview();
  render();
});
repeat(() => refresh(() => [refreshFrames()]));
repeat(() => refresh(() => [refreshHeard()]));
repeat(() => refresh(refreshPlots));
