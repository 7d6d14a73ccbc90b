// The timeline's picture of a camera or clip, with its paths and zones. A box drawn on it is a new alert's zone.

import { get, pictureUrl, session } from "../api.js";
import { $, h } from "../dom.js";
import { on } from "../events.js";
import { Frame } from "../frame.js";
import { servedImage } from "../images.js";
import { frameOf, pathOf, placeOf } from "../tracks.js";
import { offerAlert, sceneOf } from "./save-alert.js";

let shown = {};

/** Of several cameras and clips, it shows the one with the latest track, and then stays with it. */
export async function showScene({ source, name }, tracks) {
  const key = JSON.stringify([source, name]);
  if (key !== shown.key) {
    shown = { key, trails: h("g"), zones: h("g") };
    $("#scene").hidden = true;
  }
  const mine = shown;
  if (!tracks) return;
  if (!mine.scene) {
    const scene = tracks.length
      ? frameOf(tracks[0])
      : source.length === 1 && (await sceneOf({ source, name }));
    if (!scene || mine !== shown || mine.scene) return;
    mine.scene = scene;
    showFrame(mine);
    showZones();
  }
  const isHere = (track) =>
    track.source === mine.scene.source && (track.live || track.name === mine.scene.name);
  mine.trails.replaceChildren(...tracks.filter(isHere).map(pathOf));
}

function showFrame({ scene, trails, zones }) {
  const picture = servedImage(pictureUrl(scene.id));
  const frame =
    session.role === "write"
      ? Frame.large(picture, scene, null, (zone) => offerAlert({ source: [scene.source] }, scene, zone))
      : new Frame(h("div.frame.large"), picture, scene);
  frame.overlay.before(h("svg", { viewBox: `0 0 ${scene.width} ${scene.height}` }, trails, zones));
  $("#scene .frame").replaceWith(frame.element);
  $("#scene h2").textContent = placeOf(scene);
  $("#scene").hidden = false;
}

async function showZones() {
  const { scene, zones } = shown;
  if (!scene) return;
  const { alerts } = await get("alerts").catch(() => ({ alerts: [] }));
  const here = alerts.filter(
    ({ zone, sources }) => zone && (!sources.length || sources.includes(scene.source)),
  );
  const outline = ({ zone }) => {
    const [x, y, width, height] = zone.map((part, place) => part * (place % 2 ? scene.height : scene.width));
    return h("rect.zone", { x, y, width, height });
  };
  zones.replaceChildren(...here.map(outline));
}

on("alerts", showZones);
