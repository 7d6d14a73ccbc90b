// Groups of copies, side by side, to choose which to keep.

import { call, pictureUrl } from "../api.js";
import { offerToDelete } from "../deleting.js";
import { $, errorNotice, h, icon, notice, reporting, showList } from "../dom.js";
import { on } from "../events.js";
import { counted, fullTime, shortName } from "../format.js";
import { Frame } from "../frame.js";
import { servedImage } from "../images.js";
import { entry, go, link, pictureLink } from "../links.js";
import { SourceMenu } from "../source-menu.js";

const PAGE = 20;
const PATIENCE_SECONDS = 600; // every picture is compared

const list = $("#groups");
const sources = new SourceMenu($("#duplicates select"));
let shown = {};

export async function show(parameters, signal) {
  const source = parameters.getAll("source");
  sources.show(source);
  if (shown.entry === entry() && shown.address === location.hash) return showGroups(); // Back from a picture
  shown = {};
  list.replaceChildren();
  list.ariaBusy = $("#more-groups").hidden = true;
  $("#duplicates-note").textContent = "";
  try {
    const { groups } = await call("GET", "duplicates", { source }, { signal, patience: PATIENCE_SECONDS });
    shown = { entry: entry(), address: location.hash, groups, limit: PAGE };
    showGroups();
  } catch (error) {
    if (signal.aborted) return;
    list.replaceChildren(errorNotice("The duplicates did not load", error, () => go(location.hash, true)));
  }
  list.ariaBusy = false;
}

function showGroups() {
  const { groups, limit } = shown;
  const empty = notice("No duplicates", "No picture here is a copy of another.");
  showList(list, groups.slice(0, limit), group, empty);
  $("#duplicates-note").textContent = groups.length ? counted(groups.length, "group") : "";
  $("#more-groups").hidden = groups.length <= limit;
}

const group = (images) =>
  h(
    "div.card.copies",
    {},
    images.map((image) => copy(image, images)),
  );

function copy(image, images) {
  const { name, source, width, height, labels, best, similarity } = image;
  const opener = h("a.frame", { href: pictureLink(image), "aria-label": `Open ${shortName(image)}` });
  new Frame(opener, servedImage(pictureUrl(image.id), { loading: "lazy" }), image);
  const keep = reporting(() => offerToDelete(images.filter((other) => other.item_id !== image.item_id)));
  const remove = reporting(() => offerToDelete([image]));
  return h(
    "article.copy",
    { "data-id": image.id },
    h(
      "div.face",
      {},
      opener,
      h(
        "span.chip.score",
        {},
        best ? [icon("check"), "Best copy"] : `${Math.floor(100 * similarity)}% alike`,
      ),
    ),
    h("strong", {}, shortName(image)),
    name !== shortName(image) && h("p.hint", {}, name),
    h("p.hint", {}, `${width} × ${height} · ${source} · ${fullTime(image.captured)}`),
    h(
      "div.row",
      {},
      labels.map((label) => h("span.tag", {}, label)),
    ),
    h(
      "div.row.writes",
      {},
      h("button", { onclick: keep }, "Keep only this"),
      h(
        "button.quiet",
        { onclick: remove, "aria-label": `Delete ${shortName(image)}`, title: "Delete" },
        icon("bin"),
      ),
    ),
  );
}

$("#duplicates select").onchange = () => go(link("duplicates", { source: sources.values }), true);
$("#more-groups").onclick = () => {
  shown.limit += PAGE;
  showGroups();
};
on("deleted", (items) => {
  if (!shown.groups) return;
  const left = shown.groups.map((images) => images.filter((image) => !items.has(image.item_id)));
  shown.groups = left.filter((images) => images.length > 1);
  showGroups();
});
