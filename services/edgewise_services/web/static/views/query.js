// The search view's panel: what to look for.

import { get, pictureUrl } from "../api.js";
import { $, h, icon, pressOnly } from "../dom.js";
import { Frame } from "../frame.js";
import { go, here, readBox, readStrokes, searchLink, writeStrokes } from "../links.js";
import { Pad } from "../pad.js";

/** Photos from this device, by name. An address can hold only the name. */
const photos = new Map();
let shown = {};

export function readQuery(parameters) {
  const { image, photo, mode, box, by } = Object.fromEntries(parameters);
  const strokes = image || photo ? [] : readStrokes(parameters.get("strokes"));
  const body = image ? undefined : strokes.length ? JSON.stringify(strokes) : photos.get(photo);
  const implied = strokes.length ? "sketch" : readBox(box) ? "object" : "photo";
  return {
    image,
    photo,
    strokes,
    body,
    box: readBox(box),
    mode: mode ?? implied,
    byPhoto: Boolean(image || photo || by),
  };
}

export function searchByFile(file) {
  photos.set(file.name, file);
  go(searchLink({ photo: file.name, mode: file.type === "image/svg+xml" && "sketch" }));
}

export function showQuery(query) {
  $("#by-photo").setAttribute("aria-pressed", query.byPhoto);
  $("#by-drawing").setAttribute("aria-pressed", !query.byPhoto);
  $("#photo").hidden = !query.byPhoto;
  $("#drawing").hidden = query.byPhoto;
  $("#undo").disabled = $("#clear").disabled = !query.strokes.length;
  $("#pad-prompt").hidden = query.strokes.length > 0;
  $("#modes").hidden = !(query.image || query.body);
  pressOnly(modeButtons, query.mode);
  pad.show(query.strokes);
  if (query.byPhoto) showSubject(query);
}

async function showSubject({ image, photo, body, box }) {
  const subject = image ?? body;
  if (subject && subject === shown.subject) return shown.frame?.draw(box);
  URL.revokeObjectURL(shown.src);
  const mine = (shown = { subject, src: image ? pictureUrl(image) : body && URL.createObjectURL(body) });
  if (!subject) {
    const advice = photo
      ? `A link cannot carry a photo from a device. Choose ${photo} again.`
      : "Or open any picture, and drag a box on it.";
    return $("#subject").replaceChildren(placeholder("Drop or paste a photo", advice));
  }
  const size = await (image ? get(`images/${encodeURIComponent(image)}`) : sizeOf(mine.src)).catch(
    () => null,
  );
  if (shown !== mine) return;
  mine.frame = size?.width ? Frame.large(mine.src, size, box, (box) => change({ box: box.join() })) : null;
  $("#subject").replaceChildren(
    mine.frame?.element ?? placeholder(photo ?? "No picture", "It cannot be shown here."),
  );
}

async function sizeOf(src) {
  const picture = h("img", { src });
  await picture.decode();
  return { width: picture.naturalWidth, height: picture.naturalHeight };
}

const placeholder = (title, advice) =>
  h("div.dropzone", {}, icon("photo"), h("strong", {}, title), h("span.hint", {}, advice));
const current = () => readQuery(here().parameters);
const draw = (strokes, replace = true) => go(searchLink({ strokes: writeStrokes(strokes) }), replace);
const undo = () => draw(current().strokes.slice(0, -1));

function change(changes) {
  const { image, photo } = current();
  go(searchLink({ image, photo, ...changes }));
}

const pad = new Pad($("canvas"), draw);
const modeButtons = $("#modes").querySelectorAll("button");

for (const button of modeButtons) {
  button.onclick = () =>
    change({ mode: button.value, box: button.value !== "photo" && current().box?.join() });
}
$("#undo").onclick = undo;
$("#clear").onclick = () => draw([], false);
$("#by-drawing").onclick = () => current().byPhoto && draw([], false);
$("#by-photo").onclick = () => current().byPhoto || go(searchLink({ by: "photo" }));
$("#pick-photo").onclick = () => $("#photo-file").click();
$("#photo-file").onchange = ({ target }) => {
  if (target.files.length) searchByFile(target.files[0]);
  target.value = "";
};
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.target.matches("input");
  if (isUndo && current().strokes.length) undo();
});
