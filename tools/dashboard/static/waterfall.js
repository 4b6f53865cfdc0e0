// Power by frequency and time, with the signals that were found and the interference that was removed.

import { element, keepInStep, show } from "./dom.js";
import { hertz, joined, list, megahertz, text } from "./words.js";

const SECONDS = 60;
const LINES = 240;
const LONGEST_ROW_SECONDS = 3; // a longer silence is left blank
const CURRENT_SECONDS = 10;
const [LEAST_RANGE_DB, MOST_RANGE_DB] = [20, 60];
const [OFFSET_PIXELS, FREQUENCY_PIXELS] = [60, 90]; // for a label
const PALETTE = palette(["#0a1030", "#1d3f8f", "#1f9aa8", "#a6dc5a", "#fff7c2"]);

export class Waterfall {
  #view;
  #rows = [];

  constructor(view) {
    this.#view = view;
  }

  get newest() {
    return this.#rows.at(-1)?.time ?? 0;
  }

  /** Rows of another band than the newest are dropped. */
  add({ now, rows }) {
    const decoded = (row) => ({ ...row, depths: Uint8Array.from(atob(row.depths), (each) => each.charCodeAt(0)) });
    const all = [...this.#rows, ...rows.filter(({ time }) => time > this.newest).map(decoded)];
    const last = all.at(-1);
    const fits = ({ low, high, depths }) => low === last.low && high === last.high && depths.length === last.depths.length;
    this.#rows = all.filter((row) => row === last || (row.time > now - SECONDS && fits(row)));
    this.#view.classList.toggle("drawn", Boolean(last));
    if (last) this.#paint(now);
  }

  mark({ signals, stats, live }) {
    const isOld = (signal) => !(live && signal.heard_age < CURRENT_SECONDS);
    const looks = (signal) => joined([signal.frames > 0 && "decoded", isOld(signal) && "old"], " ");
    const numbered = signals.map((signal, place) => ({ ...signal, key: `${place}` }));
    keepInStep(this.#view.querySelector(".signals"), numbered, "signal", (line, signal) => {
      show(line, { about: signal.about, flags: joined([text(signal.flags)]) });
      line.className = looks(signal);
    });

    const brackets = signals.map((signal, place) => {
      const bracket = element("span", joined(["signal", looks(signal)], " "), `${place + 1}`);
      return this.#placed(bracket, signal.carrier, signal.width ?? signal.baud);
    });
    const removed = list(live && stats.interference_hz).map((at) => this.#placed(element("span", "notch"), at));
    this.#view.querySelector(".marks").replaceChildren(...[...brackets, ...removed].filter(Boolean));
    if (this.#rows.length) this.#label(this.#rows.at(-1), stats.centre);
  }

  /** The mark, moved to this frequency; or nothing if that is not in the band. */
  #placed(mark, frequency, width) {
    const { low, high } = this.#rows.at(-1) ?? {};
    if (!(Number.isFinite(frequency) && low <= frequency && frequency <= high)) return null;
    mark.style.left = `${(100 * (frequency - low)) / (high - low)}%`;
    if (Number.isFinite(width)) mark.style.width = `${Math.min((100 * width) / (high - low), 100)}%`;
    return mark;
  }

  #paint(now) {
    const rows = this.#rows;
    const bins = rows[0].depths.length;
    const floor = rows.map((row) => row.floor).sort((a, b) => a - b)[rows.length >> 1];
    const top = Math.max(floor + LEAST_RANGE_DB, ...rows.map((row) => row.peak));
    const bottom = Math.max(floor - 3, top - MOST_RANGE_DB);
    const image = new ImageData(bins, LINES);
    const pixels = new Uint32Array(image.data.buffer);
    const end = now - this.newest < LONGEST_ROW_SECONDS ? this.newest : now;
    const lineAt = (time) => Math.min(Math.max(Math.round(((end - time) * LINES) / SECONDS), 0), LINES);
    rows.forEach(({ time, peak, step, depths }, place) => {
      const shade = (depth) => Math.max(0, Math.floor((255 * (peak - step * depth - bottom)) / (top - bottom)));
      const colours = Uint32Array.from(depths, (depth) => PALETTE[shade(depth)]);
      const before = rows[place - 1]?.time;
      const last = time - before < LONGEST_ROW_SECONDS ? lineAt(before) : Math.min(lineAt(time) + 1, LINES);
      for (let line = lineAt(time); line < last; line++) pixels.set(colours, line * bins);
    });
    const canvas = Object.assign(this.#view.querySelector("canvas"), { width: bins, height: LINES });
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  /** Ticks at 1, 2 or 5 times a power of ten: radio frequencies where the centre's is known, or else offsets. */
  #label({ low, high }, centre) {
    const axis = this.#view.querySelector(".axis");
    const tuned = Number.isFinite(centre);
    const [origin, pixels] = tuned ? [centre, FREQUENCY_PIXELS] : [0, OFFSET_PIXELS];
    const least = ((high - low) * pixels) / Math.max(axis.clientWidth, pixels);
    const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
    const first = Math.ceil((origin + low + least / 2) / step);
    const length = Math.floor((origin + high - least / 2) / step) - first + 1;
    const ticks = Array.from({ length }, (_, place) => (first + place) * step);
    const label = (at) => element("span", "", tuned ? megahertz(at, step) : hertz(at, low < 0));
    axis.replaceChildren(...ticks.flatMap((at) => this.#placed(label(at), at - origin) ?? []));
  }
}

/** 256 pixels that run through these colours. */
function palette(stops) {
  const context = new OffscreenCanvas(256, 1).getContext("2d");
  context.fillStyle = context.createLinearGradient(0, 0, 256, 0);
  stops.forEach((stop, place) => context.fillStyle.addColorStop(place / (stops.length - 1), stop));
  context.fillRect(0, 0, 256, 1);
  return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer);
}
