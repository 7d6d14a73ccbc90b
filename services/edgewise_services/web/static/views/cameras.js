// The live view's list of cameras.

import { get, pictureUrl } from "../api.js";
import { $, h, showList } from "../dom.js";
import { capital, count, sentence, shortTime } from "../format.js";
import { servedImage } from "../images.js";
import { link } from "../links.js";

/** By camera: its latest stored frame, and how many frames it had given by then. */
const latestFrames = new Map();

/** `newest` are the pictures that arrived last, which saves asking for a busy camera's. */
export async function findLatestFrames(cameras, newest, signal) {
  const find = async ({ name, accepted }) => {
    let frame = newest.find(({ source }) => source === name);
    if (!frame && latestFrames.get(name)?.accepted === accepted) return;
    frame ??= (await get("images", { source: name, page_size: 1 }, signal)).images[0];
    latestFrames.set(name, { frame, accepted });
  };
  await Promise.all(cameras.map(find));
}

/** Rows stay in place and only their changing parts are replaced, so that their links can be used. */
export function showCameras(cameras, isCurrent) {
  const advice = h(
    "li.hint",
    {},
    "None is set up. Add one with ",
    h("code", {}, "edgewise serve --camera NAME=URL"),
  );
  showList(
    $("#cameras"),
    cameras.map(({ name }) => name),
    row,
    advice,
  );
  cameras.forEach((camera, place) => {
    const item = $("#cameras").children[place];
    const { frame } = latestFrames.get(camera.name) ?? {};
    const [picture, src] = [item.querySelector("img"), frame ? pictureUrl(frame.id) : "icon.svg"];
    if (picture.getAttribute("src") !== src) picture.src = src;
    const { accepted, unchanged, skipped, error } = camera;
    const [state, time] = [isCurrent ? camera.state : "unknown", camera.last_frame_time ?? frame?.captured];
    const lines = [
      h("span.state", { "data-state": state }, capital(state)),
      h("p.hint", {}, `${count(accepted)} indexed, ${count(unchanged)} unchanged, ${count(skipped)} skipped`),
      time && h("p.hint", {}, `Last frame ${shortTime(time)}`),
      error && h("p.hint.problem", {}, sentence(error)),
    ];
    item.querySelector("a + span").replaceChildren(...lines.filter(Boolean));
  });
}

const row = (name) =>
  h(
    "li",
    {},
    servedImage("icon.svg"),
    h("div", {}, h("a", { href: link("timeline", { source: name }) }, h("strong", {}, name)), h("span")),
  );
