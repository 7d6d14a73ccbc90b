// Numbers, times and names, as people read them.

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const count = (number) => number.toLocaleString();
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text).replace(/[^.]$/, "$&.");
export const milliseconds = (seconds) => `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
export const fullDay = (time) => DATE.format(new Date(time));
export const fullTime = (time) => FULL.format(new Date(time));

export function shortTime(time) {
  const moment = new Date(time);
  return (moment.toDateString() === new Date().toDateString() ? CLOCK : DAY).format(moment);
}

/** As a player shows it: 0:07.5, or 1:15:00. */
export function clipTime(seconds) {
  const tenths = Math.round(seconds * 10);
  const [hours, minutes] = [Math.floor(tenths / 36_000), Math.floor(tenths / 600) % 60];
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest.slice(0, 2)}` : `${minutes}:${rest}`;
}

export function duration(seconds) {
  if (seconds < 100) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 100 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(number || 1) / 3));
  return `${Number((number / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** A path's last part. A camera's frame is named after its source and time, which are shown anyway. */
export function shortName({ name, source }) {
  if (name.startsWith(`${source} `) && /T\d\d:\d\d:\d\d/.test(name)) return source;
  return name.split(/\/|^[A-Z]:.*\\/).at(-1) || name;
}
