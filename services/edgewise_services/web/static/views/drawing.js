// Searching by a drawing.

import { $ } from "../dom.js";
import { go, searchLink, writeStrokes } from "../links.js";
import { Pad } from "../pad.js";

/** Drawings that were cleared, for Undo to bring back. */
const cleared = [];
let shown = [];

export function showDrawing({ strokes = [] }) {
  pad.show((shown = strokes));
  $("#clear").disabled = !strokes.length;
  $("#undo").disabled = !strokes.length && !cleared.length;
  $("#pad-prompt").hidden = strokes.length > 0;
}

function draw(strokes, replace = true) {
  go(searchLink(strokes.length ? { strokes: writeStrokes(strokes) } : { by: "drawing" }), replace);
}

const pad = new Pad($("#drawing canvas"), draw);

$("#undo").onclick = () => draw(shown.length ? shown.slice(0, -1) : cleared.pop());
$("#clear").onclick = () => {
  cleared.push(shown);
  draw([], false);
};
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.target.matches("input");
  if (isUndo && $("#undo").checkVisibility()) $("#undo").click();
});
