// Deleting pictures, after saying what that means.

import { call, get } from "./api.js";
import { toast } from "./dom.js";
import { tell } from "./events.js";
import { counted, shortName } from "./format.js";

const IDS_IN_A_CALL = 100; // they travel in the address

/** A frame stands for its whole video, and a page for its whole file. It tells whether the user went ahead. */
export async function offerToDelete(images) {
  const items = new Map(images.map((image) => [image.item_id, image]));
  const what = items.size === 1 ? shortName(images[0]) : counted(items.size, "item");
  const { alerts } = await get("alerts");
  const question = [
    `Delete ${what} from the index?`,
    images.some((image) => image.clip_seconds !== null) && "A video goes whole, with all its frames.",
    images.some((image) => image.page) && "A file goes whole, with all its pages.",
    "Files in your folders are not touched.",
    alerts.length && "An alert that was made from a picture keeps a copy of it, until you remove the alert.",
  ];
  if (!confirm(question.filter(Boolean).join(" "))) return false;
  const ids = [...items.values()].map(({ id }) => id);
  for (let start = 0; start < ids.length; start += IDS_IN_A_CALL) {
    await call("DELETE", "images", { id: ids.slice(start, start + IDS_IN_A_CALL) });
    tell("deleted", new Set([...items.keys()].slice(start, start + IDS_IN_A_CALL)));
  }
  toast(`${what} ${items.size === 1 ? "is" : "are"} deleted.`);
  return true;
}
