// What a card says of its stream.

import { NOTHING, ago, count, counted, decibels, joined, list, megahertz, number, rate, ratio, text } from "./words.js";

const LEVEL_RANGE_DB = [-60, 60];

/** Then each signal is decided apart, and the stream has no one field or P*. */
export const searchesBand = ({ stats }) => "active_signals" in stats;

export function cardWords(stream) {
  const { label, verdict, stats, troubles, live } = stream;
  const removed = joined(list(live && stats.interference).map(text), ", ");
  const offsets = list(stats.interference_hz).length && number(stats.centre, (at) => ` (from ${megahertz(at)})`);
  const heard = number(stream.heard_age, (age) => `heard ${ago(age)}`);
  return {
    label,
    verdict,
    tally: joined([counted(stats.frames, "frame"), heard]),
    hint: joined(troubles.length ? troubles.map((trouble) => trouble.text) : [live && text(stats.hint)], "\n"),
    removed: removed && joined([`Removed: ${removed}`, offsets], ""),
    ...(stream.kind === "gdv" ? aboutLabel(stream) : aboutAccuracy(stream)),
  };
}

function aboutLabel({ stats, live }) {
  const last = stats.last_unknown ? "unlike any class" : text(stats.label);
  return { headline: live ? text(stats.steady_label) : NOTHING, subline: `steady label · last frame: ${last}` };
}

function aboutAccuracy(stream) {
  const { p_star: now, stats } = stream;
  if (now !== null) {
    const interval = `${ratio(stats.p_star_low)} to ${ratio(stats.p_star_high)}`;
    return { headline: `P* ${ratio(now)}`, subline: `${interval}, on ${counted(stats.p_star_n, "known symbol")}` };
  }
  return { headline: `P* ${NOTHING}`, subline: whyUnmeasured(stream) };
}

function whyUnmeasured(stream) {
  const last = stream.stats.p_star_last ?? stream.stats.p_star;
  if (Number.isFinite(last)) return `not measured now; it was ${ratio(last)}`;
  if (searchesBand(stream)) return "no known signal is on the air";
  const blind = stream.stats.blind && stream.kind === "symbols";
  return blind ? "blind, so which class is 1 is arbitrary" : "no known symbol yet";
}

/** The inner figures: those that the stats give. */
export function facts({ stats, source, state }) {
  const all = [
    ["Rate", "rate", (value) => (state === "stale" ? NOTHING : rate(value))],
    ["Symbols", "symbols"],
    ["Gaps", "gaps"],
    ["Lost", "lost"],
    ["Lost to overload", "dropped"],
    ["Rejected", "rejected"],
    ["Not finite", "invalid"],
    ["Restarts", "restarts"],
    ["No result", "errors"],
    ["Unknown", "unknown"],
    ["Repaired", "repaired"],
    ["Uncovered", "uncovered"],
    ["Implied P", "p_implied", ratio],
    ["Separation", "separation_db", decibels],
    ["Window", "window_used"],
    ["Changes", "changes"],
    ["Metric", "metric", text],
    ["Width", "width", (value) => number(value, (n) => n.toPrecision(2))],
    ["By k-NN", "fallback"],
  ];
  const given = all.filter(([, key]) => key in stats);
  return [
    ...given.map(([label, key, format = count]) => ({ key, label, value: format(stats[key]) })),
    { key: "state", label: "State", value: state },
    { key: "source", label: "Daemon", value: source },
  ];
}

/** A bar's `fill` runs from 0 to 1. Scores only rank the classes, so they say nothing of a frame unlike any. */
export function scores({ stats, live }) {
  const known = live && !stats.last_unknown;
  return Object.entries(stats.scores ?? {}).map(([label, score]) => ({
    key: label,
    label,
    value: known ? ratio(score) : NOTHING,
    fill: known ? score : 0,
  }));
}

export function levels({ stats }) {
  const [low, high] = LEVEL_RANGE_DB;
  return list(stats.level_db).map((level, channel) => ({
    key: `${channel}`,
    label: `Level ${channel + 1}`,
    value: decibels(level),
    fill: ((level ?? low) - low) / (high - low),
  }));
}

/** By the daemons' own count. Null if no stream carries packets. */
export function framesGiven(streams) {
  const counts = streams.filter(({ kind }) => kind === "packets").map(({ stats }) => stats.frames);
  return counts.length ? counts.filter(Number.isFinite).reduce((sum, each) => sum + each, 0) : null;
}
