// A track's times and path, as every view shows them.

import { h } from "./dom.js";
import { clipTime, duration, shortName, shortTime } from "./format.js";
import { link } from "./links.js";

export const secondsOf = ({ path }) => path.at(-1).seconds;
export const startOf = (track) =>
  track.start_seconds === null ? shortTime(track.start) : `at ${clipTime(track.start_seconds)}`;
export const stayOf = (track) => (track.ended ? `for ${duration(secondsOf(track))}` : "still in view");

/** Until its first crop is stored, its box on its frame stands for it. */
export const queryFor = ({ crop_id, image_id, box }) =>
  crop_id ? { crop: crop_id } : { image: image_id, box: box.join() };

export const frameOf = (track) => ({ ...track, id: track.image_id });

/** The name of its camera or clip. */
export const placeOf = (track) => (track.live ? track.source : shortName(track));
export const timelineLink = ({ source, name, live }) => link("timeline", { source, name: !live && name });

/** A line through the centres of its boxes, in the frame's pixels, with a dot where it ends. */
export function pathOf({ path }) {
  const centres = path.map(({ box: [x, y, width, height] }) => `${x + width / 2} ${y + height / 2}`);
  const d = `M${centres.join("L")}`;
  return h(
    "g.trail",
    {},
    h("path.halo", { d }),
    h("path", { d }),
    h("path.tip", { d: `M${centres.at(-1)}h0` }),
  );
}

export function boxAt({ path }, seconds) {
  const next = path.findIndex((step) => step.seconds > seconds);
  if (next <= 0) return path.at(next).box;
  const [from, to] = [path[next - 1], path[next]];
  const part = (seconds - from.seconds) / (to.seconds - from.seconds);
  return from.box.map((value, place) => value + part * (to.box[place] - value));
}
