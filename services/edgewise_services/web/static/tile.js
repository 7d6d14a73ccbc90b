// One image or hit in a grid.

import { pictureUrl } from "./api.js";
import { h, icon } from "./dom.js";
import { clipTime, counted, fullTime, shortName, shortTime } from "./format.js";
import { Frame } from "./frame.js";
import { go, link, searchLink } from "./links.js";

/** A search gives the nearest pictures even when none is near. Those are shown faded. */
const WEAK_SCORE = 0.05;

export const pictureLink = (hit) => link("picture", { id: hit.id, box: hit.box?.join() });

export function tile(hit, title = shortName(hit)) {
  const opener = h("a.frame", {
    href: pictureLink(hit),
    draggable: false,
    "aria-label": `Open ${shortName(hit)}`,
  });
  new Frame(opener, pictureUrl(hit.id), hit, hit.box, (box) =>
    go(searchLink({ image: hit.id, box: box.join() })),
  );
  const { run } = hit;
  const when = hit.clip_seconds === null ? shortTime(hit.captured) : `at ${clipTime(hit.clip_seconds)}`;
  const element = h(
    "article.tile",
    { "data-id": hit.id },
    opener,
    "score" in hit && score(hit),
    h(
      "a.chip.like",
      { href: searchLink({ image: hit.id }), title: "More like this", "aria-label": "More like this" },
      icon("search"),
    ),
    h("p.name", { title: hit.name }, title),
    h(
      "p.hint",
      { title: `${hit.source}, ${fullTime(hit.captured)}` },
      title === hit.source ? when : `${hit.source} · ${when}`,
    ),
    run &&
      h("p.hint", {}, `${counted(run.frames, "frame")}, ${shortTime(run.start)} to ${shortTime(run.end)}`),
  );
  element.classList.toggle("weak", hit.score < WEAK_SCORE);
  element.style.setProperty("--ratio", opener.style.getPropertyValue("--ratio"));
  return element;
}

function score({ score, parts, verified }) {
  const lines = Object.entries(parts).map(([name, part]) => `${name} ${part.toFixed(2)}`);
  const title = [verified ? "Score, confirmed by geometry" : "Score", ...lines].join("\n");
  return h("span.chip.score", { title }, verified && icon("check"), score.toFixed(2));
}
