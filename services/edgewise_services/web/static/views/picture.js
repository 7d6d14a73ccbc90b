// One picture: its details, and what each stage saw in it.

import { apiUrl, getImage, pictureUrl } from "../api.js";
import { offerToDelete } from "../deleting.js";
import { $, errorNotice, h, icon, notice, pressOnly, reporting } from "../dom.js";
import { on } from "../events.js";
import { capital, clipTime, fullTime, sentence, shortName } from "../format.js";
import { Frame } from "../frame.js";
import { servedImage } from "../images.js";
import { go, goBack, link, pictureLink, readBox, rewrite, searchLink } from "../links.js";
import { timelineLink } from "../tracks.js";
import { offerEdit } from "./edit.js";

const VIEWS = {
  "": "Drag a box on the picture to find that object.",
  edges: "Edges: the boundaries that the structured forest finds.",
  groups: "Groups: edge fragments that belong together share a colour.",
  boxes: "Boxes: the likeliest places for a whole object.",
  sketch: "Sketch: the strokes that a drawing is compared with.",
  regions: "Regions: areas of similar colour, each described on its own.",
  objects: "Objects: the outlines that the edge crawler follows, and the keypoints.",
};

export async function show(parameters, signal) {
  $("#picture").replaceChildren(h("p.hint", {}, "Loading…"));
  let content;
  try {
    const image = await getImage(parameters.get("id"), signal);
    content = image.width
      ? h("div.split.details", {}, viewer(image, parameters), details(image))
      : notice(`${shortName(image)} could not be added`, sentence(image.failure));
  } catch (error) {
    content =
      error.status === 404
        ? notice(
            "This picture is not in the index",
            "It may have been deleted.",
            h("a.button", { href: searchLink({}) }, "Back to search"),
          )
        : errorNotice("The picture did not load", error, () => go(location.hash, true));
  }
  if (!signal.aborted) $("#picture").replaceChildren(content);
}

function viewer(image, parameters) {
  const { id } = image;
  const box = readBox(parameters.get("box"));
  const frame = Frame.large(servedImage(pictureUrl(id)), image, box, (box) =>
    go(searchLink({ image: id, box: box.join() })),
  );
  const caption = h("p.hint", { role: "status" });
  const layer = h("img.layer", {
    alt: "",
    onerror: () => (caption.textContent = "This view did not load. Choose it again to retry."),
  });
  const slider = h("input", {
    type: "range",
    max: 1,
    step: 0.05,
    value: 0.85,
    oninput: () => (layer.style.opacity = slider.value),
  });
  const blend = h("label.check", {}, "Overlay", slider);
  const buttons = Object.keys(VIEWS).map((view) =>
    h(
      "button",
      { value: view, onclick: () => choose(view) },
      servedImage(pictureUrl(id, view)),
      capital(view || "picture"),
    ),
  );

  function choose(view) {
    layer.src = pictureUrl(id, view);
    layer.hidden = blend.hidden = !view;
    caption.textContent = VIEWS[view];
    frame.draw(view ? null : box);
    pressOnly(buttons, view);
    rewrite(pictureLink({ id, box }, view));
  }

  layer.style.opacity = slider.value;
  frame.overlay.before(layer);
  choose(Object.hasOwn(VIEWS, parameters.get("view")) ? parameters.get("view") : "");
  return h(
    "div.stack",
    {},
    frame.element,
    h("p.hint.keys", {}, "Arrow keys move a box, and resize it with Shift. Enter searches."),
    h("div.row.caption", {}, caption, blend),
    h("div.strip", { role: "group", "aria-label": "What each stage saw" }, buttons),
  );
}

function details(image) {
  const { id, name, source, labels } = image;
  const folder = name.match(/^(\/.*)\//)?.[1];
  const metadata = Object.entries(image.metadata);
  const facts = {
    Source: h("a", { href: link("search", { source }) }, source),
    Captured: fullTime(image.captured),
    Page: image.page !== null && String(image.page),
    "In the clip": image.clip_seconds !== null && [
      clipTime(image.clip_seconds),
      " · ",
      h("a", { href: timelineLink(image) }, "Timeline"),
    ],
    Size: `${image.width} × ${image.height}`,
    Labels:
      labels.length &&
      h(
        "div.row",
        {},
        labels.map((label) => h("a.tag", { href: link("search", { label }) }, label)),
      ),
    State: image.state !== "searchable" && sentence(image.failure ?? "not yet searchable"),
    Folder: folder && h("a", { href: link("search", { folder }) }, folder),
    Name: !folder && name !== shortName(image) && name,
    Id: h("code", {}, id),
  };
  const remove = reporting(async () => (await offerToDelete([image])) && goBack(searchLink({})));
  return h(
    "aside.card.stack",
    {},
    h("h1", {}, shortName(image)),
    h(
      "dl",
      {},
      Object.entries(facts).flatMap(([term, fact]) => (fact ? [h("dt", {}, term), h("dd", {}, fact)] : [])),
    ),
    metadata.length &&
      h(
        "dl.metadata",
        {},
        metadata.flatMap(([key, value]) => [
          h("dt", {}, key),
          h(
            "dd",
            {},
            h("a", { href: link("search", { where: JSON.stringify({ [key]: value }) }) }, String(value)),
          ),
        ]),
      ),
    h("a.button.primary", { href: searchLink({ image: id }) }, icon("search"), "More like this"),
    h(
      "div.row.even",
      {},
      image.has_original &&
        h("a.button", { href: apiUrl(`originals/${encodeURIComponent(id)}`) }, icon("download"), "Original"),
      h("button.writes", { onclick: reporting(() => offerEdit([image])) }, icon("tag"), "Edit"),
      h("button.writes", { onclick: remove }, icon("bin"), "Delete"),
    ),
  );
}

on("edited", () => $("#picture").hidden || go(location.hash, true));
