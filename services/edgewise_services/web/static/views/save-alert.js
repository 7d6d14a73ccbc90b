// The dialog that saves a search as an alert, or a zone for anything that enters it.

import { call, get, pictureUrl } from "../api.js";
import { $, toast } from "../dom.js";
import { tell } from "../events.js";
import { Frame } from "../frame.js";
import { servedImage } from "../images.js";
import { link } from "../links.js";
import { SourceMenu } from "../source-menu.js";
import { frameOf, queryFor } from "../tracks.js";
import { readsWords } from "./words.js";

const dialog = $("#alert-dialog");
const form = dialog.querySelector("form");
const problem = form.querySelector(".problem");
const sources = new SourceMenu($("#alert-source"));
/** The picture that the zone is drawn on. */
let frame = null;

/** The time filter stays behind, since an alert is about pictures still to come. */
export function offerAlert(
  { text, image, box, mode, body, source = [], label = [], where = [], folder = [] },
  scene,
  zone,
) {
  const hasQuery = Boolean(text || image || body);
  const scope = [...label, ...where, ...folder].join(", ");
  $("#alert-scope").textContent = hasQuery
    ? `Each new picture is checked against this search${scope && `, with its filters: ${scope}`}.`
    : "It fires for whatever moves into the zone.";
  form.reset();
  sources.show(source);
  form.elements.min_score.parentElement.hidden = !hasQuery && !readsWords();
  $("#alert-words").hidden = hasQuery || !readsWords();
  problem.textContent = "";
  $("#zoning").hidden = mode === "photo"; // a photo matches whole
  if (scene) showZone(scene, zone);
  else findScene();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { words, ...settings } = Object.fromEntries(new FormData(form));
    const asked = {
      text: text ?? words.trim(),
      image,
      box,
      mode,
      source: sources.values,
      label,
      where,
      folder,
      zone: readZone(),
    };
    form.elements.save.disabled = true;
    try {
      await call("POST", "alerts", { ...asked, ...settings }, { body });
      dialog.close();
      tell("alerts");
      toast(`“${settings.name}” is saved. Its matches appear under Alerts.`, link("alerts"));
    } catch (error) {
      problem.textContent = error.message;
    }
    form.elements.save.disabled = false;
  };
  dialog.showModal();
}

/** A camera's track is watched for on that camera, and a clip's everywhere. */
export function offerTrackAlert(track) {
  const { crop, image = crop, box } = queryFor(track);
  offerAlert(
    { image, box, mode: "object", source: track.live ? [track.source] : [] },
    track.live && frameOf(track),
  );
}

/** The latest picture of a camera, a source or a clip, if it can be had. */
export const sceneOf = async (place) =>
  (await get("images", { ...place, page_size: 1 }).catch(() => null))?.images[0];

async function findScene() {
  showZone(null);
  const source = sources.values;
  const scene = source.length === 1 && (await sceneOf({ source }));
  if (scene && sources.values.join() === source.join()) showZone(scene);
}

function showZone(scene, zone) {
  frame = scene && Frame.large(servedImage(pictureUrl(scene.id)), scene, zone, (box) => frame.draw(box));
  $("#zone").hidden = !scene;
  $("#zone-advice").hidden = Boolean(scene);
  if (scene) $("#zone .frame").replaceWith(frame.element);
}

/** In fractions of the picture's sides, rounded down so that it stays inside. */
function readZone() {
  const sides = frame && [frame.size.width, frame.size.height];
  return frame?.box?.map((pixels, place) => Math.floor((1e4 * pixels) / sides[place % 2]) / 1e4).join();
}

sources.select.onchange = findScene;
$("#clear-zone").onclick = () => frame.draw(null);
