// A stream's stats as text. Any of them may be missing, or of another type.

const NOTHING = "–";
const MOODS = {
  untrained: "wait",
  acquiring: "wait",
  unknown: "wait",
  "no-signal": "bad",
  stalled: "bad",
  rejected: "bad",
  stale: "stale",
};
const LEVEL_RANGE_DB = [-60, 60];

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const number = (value, format) => (Number.isFinite(value) ? format(value) : NOTHING);
const count = (value) => number(value, (n) => compact.format(n).replace("K", "k").replace("B", "G"));
const ratio = (value) => number(value, (n) => n.toFixed(4));
const decibels = (value) => number(value, (n) => `${n.toFixed(1)} dB`);
const text = (value) => (typeof value === "string" ? value : NOTHING);

export const isGdv = (stream) => stream.stats.kind === "gdv";
export const mood = (stream) => (Object.hasOwn(MOODS, stream.state) ? MOODS[stream.state] : "good");

/** What goes into each element with a `data-show` attribute. */
export function words(stream) {
  const { name, source, state, age, stats } = stream;
  return {
    name,
    source,
    state: state === "stale" ? `stale for ${Math.round(age)} s` : state,
    headline: isGdv(stream) ? text(stats.steady_label) : ratio(stats.p_star),
    subline: isGdv(stream) ? `steady label · last frame: ${text(stats.label)}` : aboutAccuracy(stats),
    hint: [stats.hint, aboutCleaning(stats)].filter((part) => part && typeof part === "string").join(" "),
    rate: state === "stale" ? NOTHING : number(stats.rate, (n) => `${count(n)}/s`),
    total: count(isGdv(stream) ? stats.frames : stats.symbols),
    gaps: count(stats.gaps),
    lost: count(stats.lost),
    rejected: count(stats.rejected),
  };
}

function aboutCleaning({ interference }) {
  return Array.isArray(interference) && interference.length ? `Removed: ${interference.join(", ")}.` : "";
}

function aboutAccuracy(stats) {
  if (!Number.isFinite(stats.p_star)) {
    return stats.blind ? "no P*: blind, so which class is 1 is arbitrary" : "no P*: no known symbol yet";
  }
  return `P* · ${ratio(stats.p_star_low)} to ${ratio(stats.p_star_high)} on ${count(stats.p_star_n)} known`;
}

export function aboutDaemon({ source, health }) {
  if (!health) return `${source} does not answer`;
  const troubles = [
    ["Rejected messages", health.rejected],
    ["Refused clients", health.refused_clients],
    ["Overruns of slow subscribers", health.overruns],
  ];
  const told = troubles.filter(([, n]) => n > 0).map(([label, n]) => `${label}: ${count(n)}`);
  return [`${source} is running`, ...told].join(" · ");
}

/** The small figures of a card: those that the stats give. */
export function facts(stream) {
  const { stats } = stream;
  const fact = (label, key, format = count) => ({ label, key, value: format(stats[key]) });
  const loss = (label, key) => ({ ...fact(label, key), trouble: stats[key] > 0 });
  const all = [
    fact("Rate", "rate", () => words(stream).rate),
    loss("Gaps", "gaps"),
    loss("Lost", "lost"),
    loss("Rejected", "rejected"),
    loss("Overload", "dropped"),
    fact("Restarts", "restarts"),
    fact("Frames", "frames"),
    loss("No result", "errors"),
    fact("Unknown", "unknown"),
    fact("Repaired", "repaired"),
    fact("Uncovered", "uncovered"),
    fact("Carrier", "carrier", (value) => number(value, (n) => `${Math.round(n)} Hz`)),
    fact("Baud", "baud", (value) => number(value, (n) => n.toFixed(1))),
    fact("SNR", "snr_db", decibels),
    fact("Implied P", "p_implied", ratio),
    fact("Separation", "separation_db", decibels),
    fact("Window", "window_used"),
    fact("Changes", "changes"),
    fact("Metric", "metric", text),
    fact("Width", "width", (value) => number(value, (n) => n.toPrecision(2))),
    fact("By k-NN", "fallback"),
    loss("Not finite", "invalid"),
  ];
  return all.filter(({ key }) => key in stats);
}

/** Level in each channel, or a GDV frame's score for each class. `fill` runs from 0 to 1. */
export function bars(stream) {
  const { level_db: levels, scores } = stream.stats;
  if (isGdv(stream)) {
    return Object.entries(scores ?? {}).map(([label, score]) => ({ label, value: ratio(score), fill: score }));
  }
  const [low, high] = LEVEL_RANGE_DB;
  return (Array.isArray(levels) ? levels : []).map((level, channel) => ({
    label: `Level ${channel + 1}`,
    value: decibels(level),
    fill: ((level ?? low) - low) / (high - low),
  }));
}
