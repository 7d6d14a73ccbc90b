// Selecting several of the search view's pictures, to edit or delete them together.

import { offerToDelete } from "../deleting.js";
import { $, reporting } from "../dom.js";
import { count } from "../format.js";
import { offerEdit } from "./edit.js";

const grid = $("#results");
/** Each image on show, with its tile. */
let tiles = new Map();
/** The chosen images' ids, or null while not selecting. */
let chosen = null;
let lastPlace = 0;

/** Only what is on show stays chosen, so that nothing unseen is deleted. */
export function showSelection(shown = tiles) {
  tiles = shown;
  if (chosen) chosen = new Set(chosenImages().map(({ id }) => id));
  grid.classList.toggle("selecting", Boolean(chosen));
  $("#select").ariaPressed = Boolean(chosen);
  $("#selection").hidden = !chosen;
  for (const [{ id }, tile] of tiles) {
    const frame = tile.querySelector(".frame");
    frame.role = chosen && "checkbox";
    frame.ariaChecked = chosen && chosen.has(id);
  }
  $("#selection p").textContent = `${count(chosen?.size ?? 0)} selected`;
  $("#select-all").textContent = chosen?.size === tiles.size ? "None" : "All";
  $("#edit-chosen").disabled = $("#delete-chosen").disabled = !chosen?.size;
}

const chosenImages = () => [...tiles.keys()].filter(({ id }) => chosen.has(id));

function choose(ids) {
  chosen = ids && new Set(ids);
  showSelection();
}

/** With Shift, all from the one before take the same state. */
function toggle(event) {
  const tile = chosen && event.target.closest(".tile");
  if (!tile) return;
  event.preventDefault();
  const [ids, place] = [[...tiles.keys()].map(({ id }) => id), [...tiles.values()].indexOf(tile)];
  const from = event.shiftKey ? lastPlace : place;
  const change = chosen.has(ids[place]) ? "delete" : "add";
  for (const id of ids.slice(Math.min(from, place), Math.max(from, place) + 1)) chosen[change](id);
  lastPlace = place;
  showSelection();
}

grid.addEventListener("click", toggle);
grid.addEventListener("keydown", (event) => event.key === " " && toggle(event));
grid.addEventListener("pointerdown", (event) => chosen && event.stopPropagation(), true); // no box starts
$("#select").onclick = () => choose(chosen ? null : []);
$("#select-done").onclick = () => choose(null);
$("#select-all").onclick = () =>
  choose(chosen.size === tiles.size ? [] : [...tiles.keys()].map(({ id }) => id));
$("#edit-chosen").onclick = reporting(() => offerEdit(chosenImages()));
$("#delete-chosen").onclick = reporting(() => offerToDelete(chosenImages()));
