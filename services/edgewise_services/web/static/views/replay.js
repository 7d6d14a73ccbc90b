// A track's replay. No video is stored, so its nearest crop moves along its path, over its best frame.

import { pictureUrl } from "../api.js";
import { $, h, showOnly } from "../dom.js";
import { clipTime, counted } from "../format.js";
import { servedImage } from "../images.js";
import { link } from "../links.js";
import { boxAt, pathOf, placeOf, queryFor, secondsOf, startOf, stayOf } from "../tracks.js";
import { offerTrackAlert } from "./save-alert.js";

/** A track that lasts longer is played faster. */
const LONGEST_SECONDS = 8;

const dialog = $("#replay-dialog");
const [slider, player] = [dialog.querySelector("input"), $("#play")];
let animation = null;

export function replay(track) {
  const { width, height, crops } = track;
  const place = ({ style }, [x, y, across, down]) => {
    const parts = [x / width, y / height, across / width, down / height];
    [style.left, style.top, style.width, style.height] = parts.map((part) => `${100 * part}%`);
  };
  const views = crops.map((crop) => ({ ...crop, image: servedImage(pictureUrl(crop.image_id)) }));
  const [blur, thing] = [h("div.blur"), h("div.thing")];
  place(blur, track.box); // or the thing would be seen twice
  const trail = h("svg", { viewBox: `0 0 ${width} ${height}` }, pathOf(track));
  $("#stage").replaceChildren(servedImage(pictureUrl(track.image_id)), blur, trail, thing);
  $("#stage").style.setProperty("--ratio", width / height);

  slider.max = secondsOf(track);
  slider.oninput = (event) => {
    if (event) pause();
    const seconds = slider.valueAsNumber;
    const distance = (view) => Math.abs(view.seconds - seconds);
    const [view] = views.toSorted((one, other) => distance(one) - distance(other));
    const box = boxAt(track, seconds);
    showOnly(thing, view ? [view.image] : []);
    place(thing, view ? moved(view.region, boxAt(track, view.seconds), box) : box);
    $("#replay-time").textContent = clipTime(seconds + (track.start_seconds ?? 0));
  };
  $("#replay-title").textContent = `${placeOf(track)}, ${startOf(track)}, ${stayOf(track)}`;
  $("#replay-note").textContent = `Put together from ${counted(crops.length, "stored view")} and its path.`;
  $("#find-track").href = link("search", queryFor(track));
  $("#watch-track").onclick = () => offerTrackAlert(track);
  dialog.showModal();
  play(0);
}

/** `region`, carried and scaled along with a box that goes from `from` to `to`. */
function moved([x, y, width, height], from, to) {
  const scale = Math.sqrt((to[2] * to[3]) / (from[2] * from[3]));
  const carry = (value, axis) =>
    to[axis] + to[axis + 2] / 2 + scale * (value - from[axis] - from[axis + 2] / 2);
  return [carry(x, 0), carry(y, 1), width * scale, height * scale];
}

function play(from) {
  const [length, started] = [Number(slider.max), performance.now()];
  const step = () => {
    const seconds = from + ((performance.now() - started) / 1000) * Math.max(1, length / LONGEST_SECONDS);
    slider.value = Math.min(seconds, length);
    slider.oninput();
    if (seconds < length) animation = requestAnimationFrame(step);
    else pause();
  };
  player.textContent = "Pause";
  step();
}

function pause() {
  cancelAnimationFrame(animation);
  animation = null;
  player.textContent = "Play";
}

player.onclick = () =>
  animation ? pause() : play(slider.valueAsNumber < slider.max - 0.01 ? slider.valueAsNumber : 0);
dialog.onclose = pause;
