// Who was heard, the latest first. The one that is opened shows all its values, and its track on the map.

import { find, keepInStep, setText, show } from "./dom.js";
import { filterFrames } from "./frames.js";
import { SenderMap } from "./map.js";
import { ask } from "./server.js";
import { drawSparkline } from "./sparkline.js";
import { ago, count, counted, joined } from "./words.js";

const panel = find("#heard");
const [list, filter] = [panel.querySelector("ol"), panel.querySelector("input")];
const map = new SenderMap(panel.querySelector(".map"), (key) => choose(key, { scroll: true }));
let chosen = "";
let heard = { asked: null, senders: [] };

export async function refreshHeard() {
  const question = () => ({ filter: filter.value, chosen });
  const asked = JSON.stringify(question());
  const answer = await ask("api/heard", { ...question(), version: asked === heard.asked ? heard.version : 0 });
  if (asked !== JSON.stringify(question())) return; // it has been overtaken
  heard = { ...heard, ...answer, asked };
  panel.hidden = !heard.known;
  showList();
  await map.show(heard);
}

async function choose(key, { scroll } = {}) {
  chosen = key;
  await refreshHeard().catch(console.warn);
  if (scroll) list.scrollTop = list.querySelector(".open")?.offsetTop ?? 0;
  else map.reveal(key);
}

function showList() {
  const { known, matching, senders } = heard;
  keepInStep(list, isInUse() ? inPresentOrder(senders) : senders, "sender", fill);
  const tally = filter.value ? `${count(matching)} of ${count(known)}` : count(known);
  setText(panel.querySelector(".count"), joined([tally, senders.length < matching && `latest ${senders.length} listed`]));
  setText(panel.querySelector(".empty"), senders.length ? "" : "Nobody matches.");
}

/** Then rows keep their places, or each frame would move one from under the reader. */
const isInUse = () => chosen || list.matches(":hover, :has(:focus-visible)");

function inPresentOrder(senders) {
  const places = new Map([...list.children].map((item, place) => [item.dataset.key, place]));
  return senders.toSorted((a, b) => (places.get(a.key) ?? places.size) - (places.get(b.key) ?? places.size));
}

function fill(item, sender) {
  const { key, kind, id, name, time, frames, stream, values, plot } = sender;
  const isOpen = key === heard.chosen?.key;
  show(item, {
    name,
    about: joined([id === name ? kind : `${kind} ${id}`, stream, counted(frames, "frame")]),
    age: time === null ? "time unknown" : ago(heard.now - time),
  });
  item.dataset.kind = kind;
  item.classList.toggle("open", isOpen);
  const [head, toFrames] = item.querySelectorAll("button");
  Object.assign(head, { ariaExpanded: isOpen, onclick: () => choose(isOpen ? "" : key) });
  toFrames.onclick = () => filterFrames(id);
  keepInStep(item.querySelector(".brief"), values, "brief");
  drawSparkline(head.querySelector("svg"), plot);
  keepInStep(item.querySelector("dl"), isOpen ? heard.chosen.values : [], "value", (view, value) => {
    show(view, value);
    drawSparkline(view.querySelector("svg"), value.plot);
  });
}

filter.addEventListener("input", () => refreshHeard().catch(console.warn));
