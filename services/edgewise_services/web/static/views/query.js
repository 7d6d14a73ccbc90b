// The search view's panel: what to look for, in each of the ways to say it.

import { $, pressOnly } from "../dom.js";
import { go, QUERY_NAMES, readBox, readStrokes, searchLink, valuesOf } from "../links.js";
import { showDrawing } from "./drawing.js";
import { pickedPhoto, showSubject } from "./subject.js";
import { readsWords, showWords } from "./words.js";

const WAYS = { words: showWords, drawing: showDrawing, photo: showSubject };

/** By way: its latest query, which is back when the way is chosen again. */
const latest = {};
const wayButtons = $("#ways").children;

export function readQuery(parameters) {
  const { by, text, image, crop, photo, pick, mode } = Object.fromEntries(parameters);
  if (text) return { way: "words", text, mode: "text" };
  if (crop) return { way: "photo", image: crop, isCrop: true, mode: "object" };
  const box = readBox(parameters.get("box"));
  if (image || photo) {
    const body = image ? undefined : pickedPhoto(pick);
    return { way: "photo", image, photo, body, box, mode: mode ?? (box ? "object" : "photo") };
  }
  const strokes = readStrokes(parameters.get("strokes"));
  if (strokes.length) return { way: "drawing", strokes, body: JSON.stringify(strokes), mode: "sketch" };
  return { way: Object.hasOwn(WAYS, by) ? by : readsWords() ? "words" : "drawing" };
}

export function showQuery(query) {
  latest[query.way] = { ...valuesOf(QUERY_NAMES), by: query.way };
  pressOnly(wayButtons, query.way);
  for (const way in WAYS) $(`#${way}`).hidden = way !== query.way;
  WAYS[query.way](query);
}

for (const button of wayButtons) {
  button.onclick = () => {
    if (button.ariaPressed !== "true") go(searchLink(latest[button.value] ?? { by: button.value }));
  };
}
