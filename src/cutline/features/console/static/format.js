// Quantities and codes as people read them.

const NONE = "–";
const short = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });

export const count = (value) => value.toLocaleString("en");
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => (share == null ? NONE : `${short(share * 100)}%`);
export const words = (code) => code?.replaceAll("_", " ") ?? NONE;
export const capital = (code) => words(code).replace(/^./, (letter) => letter.toUpperCase());

export function bytes(value) {
  if (value == null) return NONE;
  const [size, unit] = [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"]].find(([least]) => value >= least) ?? [1, "B"];
  return `${short(value / size)} ${unit}`;
}

export function seconds(value) {
  if (value == null) return NONE;
  if (value < 1) return `${Math.round(value * 1000)} ms`;
  if (value < 120) return `${short(value)} s`;
  return value < 7200 ? `${short(value / 60)} min` : `${short(value / 3600)} h`;
}

export function position(value) {
  return `${Math.floor(value / 60)}:${String(Math.floor(value % 60)).padStart(2, "0")}`;
}

export function moment(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export const secondsBetween = (from, to) => Math.max(0, (new Date(to) - new Date(from)) / 1000);
