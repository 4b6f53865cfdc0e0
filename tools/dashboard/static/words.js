// Values as text. They come from another process, so any of them may be missing, or of another type.

export const NOTHING = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const number = (value, format) => (Number.isFinite(value) ? format(value) : NOTHING);
export const text = (value) => (typeof value === "string" ? value : NOTHING);
export const list = (value) => (Array.isArray(value) ? value : []);

export const count = (value) => number(value, whole.format);
export const counted = (value, noun) => number(value, (n) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`);
export const rate = (value) => number(value, (n) => `${compact.format(n).replace("K", "k").replace("B", "G")}/s`);
export const ratio = (value) => number(value, (n) => n.toFixed(4));
export const decibels = (value) => number(value, (n) => `${n.toFixed(1)} dB`);
export const ago = (seconds) => number(seconds, (n) => (n < 3 ? "now" : `${span(n)} ago`));

/** Those of the parts that are known. */
export const joined = (parts, between = " · ") => parts.filter((part) => part && part !== NOTHING).join(between);

export function span(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([each]) => seconds >= 2 * each) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** To the kilohertz, or finer where `step` needs it. */
export const megahertz = (value, step = 1e3) => `${(value / 1e6).toFixed(Math.max(3, 6 - Math.floor(Math.log10(step))))} MHz`;

export function hertz(value, signed = false) {
  const [size, unit] = [[1e6, "MHz"], [1e3, "kHz"]].find(([each]) => Math.abs(value) >= each) ?? [1, "Hz"];
  const digits = { maximumFractionDigits: size > 1e3 ? 4 : size > 1 ? 2 : 0, signDisplay: signed ? "exceptZero" : "auto" };
  return `${(value / size).toLocaleString("en", digits)} ${unit}`;
}
