// One image or hit in a grid.

import { pictureUrl } from "./api.js";
import { h, icon, named } from "./dom.js";
import { clipTime, counted, fullTime, shortName, shortTime } from "./format.js";
import { Frame } from "./frame.js";
import { servedImage } from "./images.js";
import { go, pictureLink, searchLink } from "./links.js";
import { pathOf, queryFor, stayOf } from "./tracks.js";
import { replay } from "./views/replay.js";

/** A search gives the nearest pictures even when none is near. Those are shown faded. */
const WEAK_SCORE = 0.05;

/** `event`, such as "added 14:02", takes the place of the capture time in a list that it orders. */
export function tile(hit, { title = shortName(hit), event } = {}) {
  const { run, track } = hit;
  const opener = h("a.frame", {
    href: pictureLink(hit),
    draggable: false,
    "aria-label": `Open ${shortName(hit)}`,
  });
  const frame = new Frame(opener, servedImage(pictureUrl(hit.id), { loading: "lazy" }), hit, hit.box, (box) =>
    go(searchLink({ image: hit.id, box: box.join() })),
  );
  if (track) frame.overlay.before(h("svg", { viewBox: `0 0 ${hit.width} ${hit.height}` }, pathOf(track)));
  const replayer =
    track && h("button.chip.replayer", { onclick: () => replay(track), ...named("Replay") }, icon("play"));
  const like = h(
    "a.chip.like",
    { href: searchLink(track ? queryFor(track) : { image: hit.id }), ...named("More like this") },
    icon("search"),
  );
  const inClip = hit.clip_seconds !== null && `at ${clipTime(hit.clip_seconds)}`;
  const times = [
    hit.page && `page ${hit.page}`,
    inClip,
    event ?? (!inClip && shortTime(hit.captured)),
    track && stayOf(track),
  ].filter(Boolean);
  const element = h(
    "article.tile",
    { "data-id": hit.id },
    h(
      "div.face",
      {},
      opener,
      "score" in hit && score(hit),
      track?.crop_id && servedImage(pictureUrl(track.crop_id), { class: "crop", loading: "lazy" }),
      replayer,
      like,
    ),
    h("p.name", { title: hit.name }, title),
    h(
      "p.hint.facts",
      { title: `${hit.source}, taken ${fullTime(hit.captured)}` },
      title !== hit.source && h("span.source", {}, hit.source),
      times.map((time) => h("span", {}, time)),
    ),
    run &&
      h("p.hint", {}, `${counted(run.frames, "frame")}, ${shortTime(run.start)} to ${shortTime(run.end)}`),
  );
  element.classList.toggle("weak", hit.score < WEAK_SCORE);
  element.style.setProperty("--ratio", opener.style.getPropertyValue("--ratio"));
  return element;
}

/** For lists in order of arrival. */
export const arrivalTile = (image) => tile(image, { event: `added ${shortTime(image.added)}` });

function score({ score, parts, verified, sure }) {
  const lines = Object.entries(parts).map(([name, part]) => `${name} ${part.toFixed(2)}`);
  const title = [sure ? "A sure match" : "A look-alike", verified && "Confirmed by geometry", ...lines]
    .filter(Boolean)
    .join("\n");
  return h(
    sure ? "span.chip.score" : "span.chip.score.unsure",
    { title },
    verified && icon("check"),
    score.toFixed(2),
  );
}
