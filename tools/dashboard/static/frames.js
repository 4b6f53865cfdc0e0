// The newest frames. The server filters them, so the list and the downloads agree.

import { find, keepInStep, setText, show } from "./dom.js";
import { ask } from "./server.js";
import { aboutSignal, count, counted, decibels, joined } from "./words.js";

const DUMP_BYTES = 16; // in a line

const panel = find("#frames");
const [filter, hex, pause] = panel.querySelectorAll("input");
let labels = new Map();
let listed = { words: "", frames: [], kept: 0, matching: 0 };

export function placeFrames(streams) {
  labels = new Map(streams.map(({ key, label }) => [key, label]));
  panel.hidden = !listed.kept && !streams.some(({ kind }) => kind === "packets");
}

export async function refreshFrames() {
  const words = filter.value;
  if (pause.checked && words === listed.words) return;
  const before = listed;
  const known = words === before.words ? before.frames : [];
  const answer = await ask("api/frames", { filter: words, after: known[0]?.serial ?? 0 });
  if (words !== filter.value || listed !== before) return; // a later question has overtaken this one
  listed = { ...answer, words, frames: [...answer.frames, ...known].slice(0, Math.min(answer.most, answer.matching)) };
  showFrames();
}

function showFrames() {
  const { words, frames, kept, matching } = listed;
  keepInStep(panel.querySelector("ol"), frames.map((frame) => ({ ...frame, key: `${frame.serial}` })), "frame", fill);
  const tally = words ? `${count(matching)} of ${count(kept)} kept` : `${count(kept)} kept`;
  setText(panel.querySelector(".count"), joined([tally, frames.length < matching && `newest ${frames.length} shown`]));
  setText(panel.querySelector(".empty"), frames.length ? "" : kept ? "No frame matches." : "No frame has come yet.");
  for (const link of panel.querySelectorAll("a[download]")) {
    link.href = `${link.download}?${new URLSearchParams({ filter: words })}`;
  }
}

function fill(item, frame) {
  const [date, time] = frame.utc.split("T");
  const today = new Date().toISOString().startsWith(date);
  show(item, {
    time: joined([!today && date, `${time.slice(0, 8)}Z`], " "),
    sender: frame.sender ?? "",
    stream: labels.get(`${frame.source}/${frame.stream}`) ?? frame.stream,
    signal: aboutSignal(frame),
    quality: joined([decibels(frame.snr_db), frame.corrected && `${count(frame.corrected)} corrected`]),
    content: hex.checked || frame.text === null ? frame.frame.replace(/..(?!$)/g, "$& ") : frame.text,
    more: joined([counted(frame.length, "byte"), `${frame.clock === "arrival" ? "arrived" : "began"} ${frame.utc}`]),
  });
  item.firstElementChild.ontoggle = () => setText(item.querySelector("pre"), dump(frame.frame));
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
hex.addEventListener("change", showFrames);
