// Searching by words.

import { $ } from "../dom.js";
import { on } from "../events.js";
import { go, searchLink } from "../links.js";
import { server } from "../server.js";

const form = $("#words");
const field = form.elements.text;
/** Without one, focusing the field brings up a keyboard that hides the pictures. */
const hasMouse = matchMedia("(hover)").matches;
let shown = "";

export const readsWords = () => server.status?.modes.includes("text") ?? true;

export function showWords({ text = "" }) {
  if (text !== shown) field.value = shown = text; // otherwise what is being typed stays
  if (!text && document.activeElement.matches("body, main, #ways *") && hasMouse)
    field.focus({ preventScroll: true });
}

form.onsubmit = (event) => {
  event.preventDefault();
  const text = field.value.trim();
  if (!hasMouse) field.blur();
  go(searchLink(text ? { text } : { by: "words" }), text === shown);
};
on("status", () => {
  $("#words-advice").hidden = !readsWords();
  $("#words-lacking").hidden = readsWords();
});
