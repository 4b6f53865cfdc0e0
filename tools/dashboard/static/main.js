// Asks the server once a second. It keeps no connection, so there is none to lose.

import { fillCard, fillPlots, keepInStep } from "./views.js";
import { aboutDaemon, mood } from "./words.js";

const PERIOD_MS = 1000;
const TIMEOUT_MS = 4000;
const FIRST_CARDS = 3;
const MAX_CARDS = 8;

const find = (selector) => document.querySelector(selector);

let overview = { daemons: [], streams: [] };
let answeredAt = Date.now();
let offline = false;
// The streams to plot stand in the address, so that a view can be bookmarked.
let chosen = location.hash ? new URLSearchParams(location.hash.slice(1)).getAll("plot") : null;

async function ask(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

/** Without the server, every stream is stale. */
function streams() {
  const silence = (Date.now() - answeredAt) / 1000;
  return overview.streams.map((stream) => ({
    ...stream,
    ...(offline && { state: "stale", age: stream.age + silence }),
    key: `${stream.source}/${stream.name}`,
  }));
}

function plotted(all) {
  return chosen ? all.filter(({ key }) => chosen.includes(key)).slice(0, MAX_CARDS) : all.slice(0, FIRST_CARDS);
}

function render() {
  const all = streams();
  const cards = plotted(all);
  keepInStep(find("#cards"), cards, "card", fillCard);
  keepInStep(find("tbody"), all, "row", (row, stream) => {
    row.querySelector("input").checked = cards.includes(stream);
  });
  find("#overview").hidden = !all.length;

  const troubled = all.filter((stream) => ["bad", "stale"].includes(mood(stream))).length;
  const total = `${all.length} ${all.length === 1 ? "stream" : "streams"}`;
  find("#summary").textContent = troubled ? `${total}, ${troubled} in trouble` : total;
  document.title = troubled ? `(${troubled}) pfdemod` : "pfdemod";
  document.body.classList.toggle("offline", offline);
  find("footer").textContent = offline ? "" : overview.daemons.map(aboutDaemon).join("\n");
  find("#notice").textContent = notice();
  find("#notice").hidden = !notice();
}

function notice() {
  if (offline) return "The dashboard's server does not answer. Trying again…";
  if (!overview.streams.length) {
    const running = overview.daemons.some(({ health }) => health);
    return running ? "The daemon is running, but has no input yet." : "No daemon answers. Start one, or check the keys.";
  }
  return overview.turned_away ? "There have been more streams than can be shown." : "";
}

async function renderPlots() {
  const cards = [...find("#cards").children];
  const drawn = plotted(streams()).map(async ({ source, name }, place) => {
    const detail = await ask(`api/stream?${new URLSearchParams({ source, name })}`);
    if (cards[place].isConnected) await fillPlots(cards[place], detail);
  });
  for (const { reason } of await Promise.allSettled(drawn)) {
    if (reason) console.warn(reason);
  }
}

async function poll() {
  try {
    overview = await ask("api/streams");
    [answeredAt, offline] = [Date.now(), false];
  } catch {
    offline = true;
  }
  try {
    render();
    // A hidden tab keeps its title current, but asks the daemon for no pictures.
    if (!offline && !document.hidden) await renderPlots();
  } finally {
    setTimeout(poll, PERIOD_MS);
  }
}

find("tbody").addEventListener("change", ({ target }) => {
  const { key } = target.closest("tr").dataset;
  const others = plotted(streams()).map((stream) => stream.key).filter((other) => other !== key);
  chosen = target.checked ? [...others, key].slice(-MAX_CARDS) : others;
  const address = new URLSearchParams(chosen.map((each) => ["plot", each])).toString();
  history.replaceState(null, "", `#${address || "none"}`);
  render();
  renderPlots();
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => document.documentElement.classList.toggle("dark", prefersDark.matches);
prefersDark.addEventListener("change", followSystem);
find("#theme").addEventListener("click", () => {
  document.documentElement.classList.toggle("dark");
  renderPlots();
});

followSystem();
poll();
