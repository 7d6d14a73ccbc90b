// Addresses. All that a view shows is in its address, so that it can be shared.

import { queryString } from "./api.js";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/** A stroke's coordinates are whole numbers below this, so that a point takes three digits. */
export const PAD_SIDE = 512;
export const QUERY_NAMES = ["by", "text", "strokes", "image", "crop", "photo", "pick", "box", "mode"];
export const FILTER_NAMES = ["source", "label", "where", "folder", "within", "since", "until", "fold"];

export const link = (view, parameters = {}) => `#/${view}${queryString(parameters)}`;

export function here() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { view, parameters: new URLSearchParams(query) };
}

/** Shows `address` at once. With `replace`, the page stays where it is, and Back skips the address left. */
export function go(address, replace = false) {
  if (replace) rewrite(address);
  else history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Makes the address say what the view already shows. */
export const rewrite = (address) => history.replaceState(history.state, "", address);

/** Returns to the view that led here, as it was left, or else goes to `address`. */
export const goBack = (address) => (history.state.follows ? history.back() : go(address, true));

let hasShownAny = false;

/** Names the current entry of the history, so that a view can tell when the Back button has returned to it. */
export function entry() {
  if (!history.state?.name) history.replaceState({ name: Math.random(), follows: hasShownAny }, "");
  hasShownAny = true;
  return history.state.name;
}

/** The values that the address has for each of `names`. */
export function valuesOf(names) {
  const { parameters } = here();
  return Object.fromEntries(names.map((name) => [name, parameters.getAll(name)]));
}

/** Both keep the filters in force. A picture's page only carries them, for the searches that start there. */
export const searchLink = (query) => link("search", { ...query, ...valuesOf(FILTER_NAMES) });
export const pictureLink = ({ id, box }, view) =>
  link("picture", { id, box: box?.join(), view, ...valuesOf(FILTER_NAMES) });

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
