// The top of the page: is anything wrong?

import { addressOf } from "./choice.js";
import { find, keepInStep, setText, show } from "./dom.js";
import { framesGiven } from "./figures.js";
import { counted, joined } from "./words.js";

const FIRST_SHOWN = 5; // so that the rest of the first screen stays in sight

const panel = find("#troubles");
const more = panel.querySelector("button");
let troubles = [];

export function showTroubles(overview) {
  const { streams, waiting, daemons } = overview;
  troubles = overview.troubles.map((each) => ({ ...each, key: `${each.stream ?? each.subject} ${each.kind}` }));
  showList();

  setText(find("#verdict"), overview.verdict);
  find("#verdict").dataset.mood = overview.mood;
  document.title = troubles.length ? `(${troubles.length}) pfdemod` : "pfdemod";

  setText(find("#summary"), joined([counted(streams.length, "stream"), counted(framesGiven(streams), "frame")]));
  setText(find("#waiting"), waiting ?? "");
  find("#waiting").hidden = !waiting || troubles.length > 0;
  setText(find("footer"), joined(daemons.map(({ address, state }) => `Daemon at ${address}: ${state}`)));
}

function showList() {
  const all = more.ariaExpanded === "true";
  keepInStep(panel.querySelector("ul"), all ? troubles : troubles.slice(0, FIRST_SHOWN), "trouble", (item, trouble) => {
    show(item, trouble);
    item.dataset.mood = trouble.level;
    if (trouble.stream) item.querySelector("a").href = addressOf([trouble.stream]);
  });
  panel.hidden = !troubles.length;
  panel.dataset.mood = troubles[0]?.level;
  more.hidden = troubles.length <= FIRST_SHOWN;
  setText(more, all ? "Show fewer" : `Show ${troubles.length - FIRST_SHOWN} more`);
}

more.addEventListener("click", () => {
  more.ariaExpanded = more.ariaExpanded !== "true";
  showList();
});

panel.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href]");
  const scroll = () => find("#cards").scrollIntoView();
  if (link?.hash === location.hash) scroll();
  else if (link) addEventListener("hashchange", scroll, { once: true }); // by then its card is there
});
