// The dialog that edits the labels and metadata of one item, or of several. It sends only what was changed.

import { call, getImage } from "../api.js";
import { $, toast } from "../dom.js";
import { tell } from "../events.js";
import { counted, shortName } from "../format.js";
import { Tags } from "../tags.js";
import { MetadataRow } from "./metadata-row.js";

const dialog = $("#edit-dialog");
const form = dialog.querySelector("form");
const problem = form.querySelector(".problem");
const [onAll, onSome] = [new Tags($("#labels-on-all")), new Tags($("#labels-on-some"))];
let rows = [];

export async function offerEdit(chosen) {
  const items = new Map(chosen.map((image) => [image.item_id, image]));
  const images = await Promise.all([...items.values()].map(({ id }) => getImage(id))); // as they are now
  const what = images.length === 1 ? shortName(images[0]) : counted(images.length, "item");
  const labels = [...new Set(images.flatMap((image) => image.labels))];
  const shared = labels.filter((label) => images.every((image) => image.labels.includes(label)));
  const keys = [...new Set(images.flatMap((image) => Object.keys(image.metadata)))];
  form.reset();
  $("#edit-title").textContent = `Edit ${what}`;
  [onAll.values, onSome.values] = [shared, labels.filter((label) => !shared.includes(label))];
  $("#some-labels").hidden = shared.length === labels.length;
  rows = keys.map((key) => new MetadataRow(key, images));
  $("#metadata").replaceChildren(...rows.map(({ element }) => element));
  problem.textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    const kept = [...onAll.values, ...onSome.values];
    try {
      const changes = {
        add_labels: onAll.values.filter((label) => !shared.includes(label)),
        remove_labels: labels.filter((label) => !kept.includes(label)),
        metadata: readMetadata(),
      };
      await save(images, changes);
      dialog.close();
      toast(`The changes to ${what} are saved.`);
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  dialog.showModal();
}

async function save(images, changes) {
  const ids = images.map(({ id }) => id);
  await call("PATCH", "images", {}, { body: JSON.stringify({ ids, ...changes }) });
  tell("edited");
}

/** Null removes a key. */
function readMetadata() {
  const names = rows.filter((row) => !row.isRemoved).map((row) => row.key.value.trim());
  const twice = names.find((name, place) => name && names.indexOf(name) !== place);
  if (twice) throw new Error(`There are two values for “${twice}”.`);
  return Object.fromEntries(rows.filter((row) => row.isChanged).map((row) => row.read()));
}

$("#add-key").onclick = () => {
  rows.push(new MetadataRow(""));
  $("#metadata").append(rows.at(-1).element);
  rows.at(-1).key.focus();
};
