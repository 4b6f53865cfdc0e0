// The newest frames. The server words and filters them, so the list, the filter and the downloads agree.

import { element, find, keepInStep, setText, show } from "./dom.js";
import { framesGiven } from "./figures.js";
import { ask } from "./server.js";
import { count, counted, joined, number } from "./words.js";

const DUMP_BYTES = 16; // in a line

const panel = find("#frames");
const [filter, hex, pause] = panel.querySelectorAll("input");
let listed = { words: "", frames: [], notes: [], kept: 0, matching: 0, until: 0 };
let given = null;

export function placeFrames(streams) {
  given = framesGiven(streams);
  panel.hidden = !listed.kept && !listed.notes.length && given === null;
}

export function filterFrames(words) {
  filter.value = words;
  filter.scrollIntoView({ block: "nearest" });
  refreshFrames().catch(console.warn);
}

/** A pause holds at one frame, whatever the filter then is. */
const question = (words) => ({ filter: words, ...(pause.checked && { until: listed.until }) });

export async function refreshFrames() {
  const [words, paused, before] = [filter.value, pause.checked, listed];
  const known = words === before.words ? before.frames : [];
  const answer = await ask("api/frames", { ...question(words), after: known[0]?.serial ?? 0 });
  if (words !== filter.value || paused !== pause.checked || listed !== before) return; // it has been overtaken
  listed = { ...answer, words, frames: [...answer.frames, ...known].slice(0, Math.min(answer.most, answer.matching)) };
  showFrames();
}

function showFrames() {
  const { words, frames, notes, kept, matching } = listed;
  keepInStep(panel.querySelector("ol"), frames.map((frame) => ({ ...frame, key: `${frame.serial}` })), "frame", fill);
  const tally = words ? `${count(matching)} of ${count(kept)} kept` : `${count(kept)} kept`;
  setText(panel.querySelector(".count"), joined([tally, frames.length < matching && `newest ${frames.length} shown`]));
  setText(panel.querySelector(".empty"), frames.length ? "" : kept ? "No frame matches." : whyNone());
  setText(panel.querySelector(".note"), notes.join(" "));
  for (const link of panel.querySelectorAll("a[download]")) {
    link.href = `${link.download}?${new URLSearchParams(question(words))}`;
  }
}

function whyNone() {
  if (pause.checked) return "No frame had come before the pause.";
  if (!given) return "No frame has come yet.";
  return `${counted(given, "frame")} came before this dashboard listened. It shows earlier ones from a --frame-log.`;
}

function fill(item, frame) {
  const today = new Date().toISOString().slice(0, 10);
  const began = frame.utc && `${frame.clock === "arrival" ? "arrived" : "began"} ${frame.utc}`;
  const measured = [number(frame.baud, (n) => `measured ${n} Bd`), number(frame.frequency, (n) => `${count(n)} Hz`)];
  show(item, {
    ...frame.shown,
    time: frame.shown.time.replace(`${today} `, ""),
    more: joined([counted(frame.length, "byte"), began, ...measured]),
  });
  showContent(item.querySelector("code"), hex.checked || frame.text === null ? spaced(frame.frame) : frame.text);
  item.firstElementChild.ontoggle = () => {
    const others = frame.alternatives.map((each) => `or, as ${each.framing_full}:\n${dump(each.frame)}`);
    setText(item.querySelector("pre"), [dump(frame.frame), ...others].join("\n\n"));
  };
}

const spaced = (digits) => digits.replace(/..(?!$)/g, "$& ");

/** Spelled bytes stand apart, or Hebrew or Arabic beside them would scatter their characters. */
function showContent(code, content) {
  if (code.textContent === content) return;
  const parts = content.split(/((?:<0x[0-9a-f]{2}>)+)/);
  code.replaceChildren(...parts.map((part, place) => (place % 2 ? element("bdi", "", part) : part)));
}

/** Offset, hex and ASCII, as `hexdump -C` has them. */
function dump(digits) {
  const lines = (digits.match(new RegExp(`(..){1,${DUMP_BYTES}}`, "g")) ?? []).map((line, place) => {
    const pairs = line.match(/../g);
    const letters = String.fromCharCode(...pairs.map((pair) => parseInt(pair, 16))).replace(/[^ -~]/g, ".");
    return `${(place * DUMP_BYTES).toString(16).padStart(4, "0")}  ${pairs.join(" ").padEnd(3 * DUMP_BYTES)} ${letters}`;
  });
  return lines.join("\n");
}

filter.addEventListener("input", () => refreshFrames().catch(console.warn));
for (const box of [hex, pause]) box.addEventListener("change", showFrames);
