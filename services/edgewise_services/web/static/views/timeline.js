// What came and went, latest first: on one camera, in one clip, or everywhere.

import { get, pictureUrl } from "../api.js";
import { $, errorNotice, h, icon, named, notice, showList } from "../dom.js";
import { on } from "../events.js";
import { fullDay, shortName } from "../format.js";
import { Frame } from "../frame.js";
import { servedImage } from "../images.js";
import { go, link, valuesOf } from "../links.js";
import { SourceMenu } from "../source-menu.js";
import { TimeRange } from "../time-range.js";
import { pathOf, placeOf, queryFor, startOf, stayOf, timelineLink } from "../tracks.js";
import { replay } from "./replay.js";
import { offerTrackAlert } from "./save-alert.js";
import { showScene } from "./scene.js";

const PAGE = 48;

const form = $("#timeline-filters");
const sources = new SourceMenu(form.elements.source);
const range = new TimeRange($("#timeline-range"));
let shown = {};

export function show(parameters, signal) {
  // Back finds the tracks as they were left.
  const { tracks, token } = shown.address === location.hash ? shown : {};
  shown = {
    address: location.hash,
    asked: valuesOf(["source", "name", "since", "until"]),
    signal,
    tracks,
    token,
  };
  sources.show(parameters.getAll("source"));
  range.show(parameters.get("since"), parameters.get("until"));
  form.querySelector("details").open ||= parameters.has("since") || parameters.has("until");
  $("#timeline-title").textContent = parameters.has("name")
    ? shortName({ name: parameters.get("name") })
    : (parameters.get("source") ?? "Timeline");
  showTracks();
  fetchLatest();
}

async function fetchPage(token, merge) {
  const mine = shown;
  mine.isFetching = true;
  try {
    merge(await get("tracks", { ...mine.asked, page_size: PAGE, page_token: token }, mine.signal));
    mine.error = null;
  } catch (error) {
    mine.error = error;
  }
  mine.isFetching = false;
  if (!mine.signal.aborted) showTracks();
}

/** The earlier pages stay, as long as the latest one joins up with them. */
const fetchLatest = () =>
  fetchPage(null, ({ tracks, next_page_token }) => {
    const joint = shown.tracks?.findIndex(({ id }) => id === tracks.at(-1)?.id) ?? -1;
    if (joint >= 0 && next_page_token) shown.tracks = [...tracks, ...shown.tracks.slice(joint + 1)];
    else Object.assign(shown, { tracks, token: next_page_token });
  });

const fetchEarlier = () =>
  fetchPage(shown.token, ({ tracks, next_page_token }) => {
    const known = new Set(shown.tracks.map(({ id }) => id));
    shown.tracks.push(...tracks.filter(({ id }) => !known.has(id)));
    shown.token = next_page_token;
  });

function showTracks() {
  const { tracks, token, error, asked } = shown;
  $("#tracks").ariaBusy = !tracks && !error;
  $("#earlier").hidden = !token;
  $("#timeline-problem").textContent = tracks && error ? error.message : "";
  showScene(asked, tracks);
  if (!tracks)
    return $("#tracks").replaceChildren(
      ...(error ? [errorNotice("The timeline did not load", error, fetchLatest)] : []),
    );
  const rows = tracks.flatMap((track, place) =>
    place && chapterOf(track) === chapterOf(tracks[place - 1])
      ? [track]
      : [{ chapter: chapterOf(track), place }, track],
  );
  const advice = "Whatever moves before a camera, or in a video from a still camera, shows up here.";
  const build = (row) => (row.chapter ? h("h2", {}, row.chapter) : card(row));
  showList($("#tracks"), rows, build, notice("Nothing came or went", advice));
}

const chapterOf = (track) => (track.live ? fullDay(track.start) : shortName(track));

function card(track) {
  const onclick = () => replay(track);
  const scene = h("span.frame");
  new Frame(scene, servedImage(pictureUrl(track.image_id), { loading: "lazy" }), track).overlay.append(
    pathOf(track),
  );
  return h(
    "article.card.track",
    { "data-id": track.id },
    h(
      "button.views",
      { onclick, ...named("Replay") },
      h("span.frame", {}, servedImage(pictureUrl(track.crop_id || track.image_id), { loading: "lazy" })),
      scene,
      h("span.chip", {}, icon("play")),
    ),
    h(
      "div.row.heading",
      {},
      h(
        "div",
        {},
        h("p", {}, h("strong", {}, startOf(track)), ` ${stayOf(track)}`),
        h("p.hint", {}, h("a", { href: timelineLink(track) }, placeOf(track))),
      ),
      h(
        "a.button.quiet",
        { href: link("search", queryFor(track)), ...named("Find it again") },
        icon("search"),
      ),
      h(
        "button.quiet.writes",
        { onclick: () => offerTrackAlert(track), ...named("Save as alert") },
        icon("bell"),
      ),
    ),
  );
}

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target }) => {
  const name = target !== form.elements.source && shown.asked.name;
  go(link("timeline", { source: sources.values, name, ...range.read() }), true);
};
$("#earlier").onclick = fetchEarlier;
on("status", ({ problem }) => problem || $("#timeline").hidden || shown.isFetching || fetchLatest());
on("deleted", (items) => items.size && (shown.address = null));
