// Addresses. All that a view shows is in its address, so that it can be shared.

import { queryString } from "./api.js";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/** A stroke's coordinates are whole numbers below this, so that a point takes three digits. */
export const PAD_SIDE = 512;

export const link = (view, parameters = {}) => `#/${view}${queryString(parameters)}`;

export function here() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { view, parameters: new URLSearchParams(query) };
}

/** Shows `address` at once. With `replace`, the Back button skips the address that it leaves. */
export function go(address, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Names the current entry of the history, so that a view can tell when the Back button has returned to it. */
export function entry() {
  if (!history.state) history.replaceState(Math.random(), "");
  return history.state;
}

function currentFilters() {
  const { parameters } = here();
  return Object.fromEntries(
    ["source", "label", "within", "since", "until", "fold"].map((name) => [name, parameters.getAll(name)]),
  );
}

/** A search that keeps the filters in force. */
export const searchLink = (query) => link("search", { ...query, ...currentFilters() });

export function readBox(text) {
  const box = text?.split(",").map(Number);
  return box?.length === 4 && box.every((number) => number >= 0) ? box : null;
}

export function writeStrokes(strokes) {
  const digits = ([x, y]) => [12, 6, 0].map((shift) => DIGITS[((x * PAD_SIDE + y) >> shift) & 63]).join("");
  return strokes.map((points) => points.map(digits).join("")).join("~");
}

export function readStrokes(text) {
  const point = (digits) => {
    const number = [...digits].reduce((sum, digit) => sum * 64 + DIGITS.indexOf(digit), 0);
    return [Math.floor(number / PAD_SIDE), number % PAD_SIDE];
  };
  return (text ?? "")
    .split("~")
    .map((part) => part.match(/[\w-]{3}/g)?.map(point))
    .filter(Boolean);
}
