// Which streams have a card. The choice lives in the address alone, so bookmarks and Back both work.

import { find, keepInStep, setText, show } from "./dom.js";

const FIRST_CARDS = 4;
const MAX_CARDS = 8;

export const addressOf = (keys) => `#${new URLSearchParams(keys.map((key) => ["plot", key])).toString() || "none"}`;

/** Their keys, whether or not they are reported just now. Until someone chooses, radios come first. */
function chosen(streams) {
  if (location.hash) return [...new Set(new URLSearchParams(location.hash.slice(1)).getAll("plot"))];
  const radiosFirst = streams.toSorted((a, b) => (b.kind === "packets") - (a.kind === "packets"));
  return radiosFirst.slice(0, FIRST_CARDS).map(({ key }) => key);
}

export function shown(streams) {
  const byKey = new Map(streams.map((stream) => [stream.key, stream]));
  return chosen(streams).flatMap((key) => byKey.get(key) ?? []).slice(0, MAX_CARDS);
}

/** Returns whether that could be done. */
export function choose(streams, key, wanted) {
  const refused = wanted && shown(streams).length === MAX_CARDS;
  setText(find("#refusal"), refused ? `At most ${MAX_CARDS} streams can be shown. Untick one first.` : "");
  if (!refused) location.hash = addressOf([...chosen(streams).filter((each) => each !== key), ...(wanted ? [key] : [])]);
  return !refused;
}

/** Lists those that are chosen but have no card. */
export function showAbsentees(streams) {
  const [reported, carded] = [streams, shown(streams)].map((some) => new Set(some.map(({ key }) => key)));
  const absentees = chosen(streams).filter((key) => !carded.has(key));
  keepInStep(find("#unshown"), absentees.map((key) => ({ key })), "absentee", (item, { key }) => {
    const [name, source] = [key.split("/").at(-1), key.replace(/\/[^/]*$/, "")];
    const why = reported.has(key) ? `only ${MAX_CARDS} can be shown` : `${source} does not report it just now`;
    show(item, { name, why: `is chosen, but ${why}.` });
    item.querySelector("button").ariaLabel = `Remove ${name}`;
    item.querySelector("button").onclick = () => choose(streams, key, false);
  });
}
