// Searching by a picture: a stored one, or a photo from this device.

import { call, getImage, pictureUrl, session } from "../api.js";
import { $, h, icon, pressOnly, toast } from "../dom.js";
import { on } from "../events.js";
import { bytes } from "../format.js";
import { Frame } from "../frame.js";
import { servedImage } from "../images.js";
import { go, searchLink, valuesOf } from "../links.js";

/** Photos from this device. An address holds only their key in here, since names repeat. */
const photos = new Map();
const modeButtons = $("#modes").querySelectorAll("button");
let shown = {};

export const pickedPhoto = (key) => photos.get(key);

export function searchByFile(file) {
  if (file.size > session.max_query_bytes)
    return toast(
      `A photo to search with may have ${bytes(session.max_query_bytes)} at most. Choose a smaller one.`,
    );
  const pick = Math.random().toString(36).slice(2, 10);
  photos.set(pick, file);
  go(searchLink({ photo: file.name, pick, mode: isSvg(file) && "sketch" }));
}

export function showSubject(query) {
  const subject = query.image ?? query.body;
  $("#modes").hidden = !subject || isWhole(query);
  pressOnly(modeButtons, query.mode);
  if (subject && subject === shown.subject) {
    shown.query = query;
    shown.frame?.draw(query.box);
  } else load(query);
}

async function load(query) {
  const { image, photo, body } = query;
  const mine = (shown = { query, subject: image ?? body });
  $("#subject").ariaBusy = Boolean(mine.subject);
  if (!mine.subject) {
    const advice = photo
      ? `A link cannot carry a photo from a device. Choose ${photo} again.`
      : "Or open any picture, and drag a box on it.";
    return $("#subject").replaceChildren(placeholder("Drop, paste or choose a photo", advice));
  }
  let content;
  try {
    const [picture, size] = image
      ? [servedImage(pictureUrl(image)), await getImage(image)]
      : await preview(body);
    mine.frame = isWhole(query)
      ? new Frame(h("div.frame.large"), picture, size)
      : Frame.large(picture, size, mine.query.box, (box) => change({ box: box.join() }));
    content = mine.frame.element;
  } catch (error) {
    mine.isWorthRetrying = error.passing;
    content = placeholder(photo ?? "No picture", error.message);
  }
  if (shown !== mine) return;
  $("#subject").replaceChildren(content);
  $("#subject").ariaBusy = false;
}

/** The server's reading of it, since browsers cannot show every format, and turn some the wrong way up. */
async function preview(file) {
  const { jpeg, ...size } = await call("POST", "preview", {}, { body: file });
  const src = URL.createObjectURL(new Blob([Uint8Array.from(atob(jpeg), (byte) => byte.charCodeAt(0))]));
  return [h("img", { src, alt: "", onload: () => URL.revokeObjectURL(src) }), size];
}

const isSvg = (file) => file?.type === "image/svg+xml";
/** A track's crop and an SVG are searched for as they are: with no box, and in one mode. */
const isWhole = ({ isCrop, body }) => isCrop || isSvg(body);
const choose = () => $("#photo-file").click();
const change = (changes) => go(searchLink({ ...valuesOf(["image", "photo", "pick"]), ...changes }));
const placeholder = (title, advice) =>
  h(
    "button.dropzone",
    { onclick: choose },
    icon("photo"),
    h("strong", {}, title),
    h("span.hint", {}, advice),
  );

for (const button of modeButtons) {
  button.onclick = () =>
    change({ mode: button.value, box: button.value !== "photo" && shown.query.box?.join() });
}
$("#pick-photo").onclick = choose;
$("#photo-file").onchange = ({ target }) => {
  if (target.files.length) searchByFile(target.files[0]);
  target.value = "";
};
on("status", ({ problem }) => !problem && shown.isWorthRetrying && load(shown.query));
on("deleted", (items) => items.size && shown.query?.image && load(shown.query));
