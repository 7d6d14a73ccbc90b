// What is arriving, and how the cameras and the stages are doing.

import { call, get, pictureUrl } from "../api.js";
import { $, failure, h, icon, notice, reporting, showList, sleep, toast } from "../dom.js";
import { bytes, capital, count, counted, milliseconds, sentence, shortName, shortTime } from "../format.js";
import { link } from "../links.js";
import { tile } from "../tile.js";

const REFRESH_SECONDS = 1;
const NEWEST = 24;
const FAILURES = 5;

/** By camera: the id of its latest frame, and how many frames it had given by then. */
const latestFrames = new Map();
let paused = false;

export async function show(_, signal) {
  $("#arriving").ariaBusy = !$("#arriving").children.length;
  for (; !signal.aborted; await sleep(REFRESH_SECONDS)) {
    if (document.hidden || paused) continue;
    try {
      await refresh(signal);
      $("#live-problem").textContent = "";
    } catch (error) {
      if (!signal.aborted) $("#live-problem").textContent = `${error.message} This page keeps trying.`;
    }
  }
}

async function refresh(signal) {
  const [status, { images }] = await Promise.all([
    get("status", {}, signal),
    get("images", { page_size: NEWEST }, signal),
  ]);
  const failed = status.failed
    ? (await get("images", { state: "failed", page_size: FAILURES }, signal)).images
    : [];
  await Promise.all(status.cameras.map((camera) => findLatestFrame(camera, images, signal)));

  $("#figures").replaceChildren(...figures(status));
  $("#stages").replaceChildren(stageTable(status.stages));
  showCameras(status.cameras);
  $("#failed").hidden = !failed.length;
  showList($("#failed ul"), failed, failedImage, h("li"));
  $("#arriving").ariaBusy = false;
  showList(
    $("#arriving"),
    images,
    tile,
    notice(
      "Nothing has arrived yet",
      "Uploads, watched folders and cameras show up here as they are indexed.",
    ),
  );
}

async function findLatestFrame({ name, accepted }, newest, signal) {
  let frame = newest.find(({ source }) => source === name);
  if (!frame && latestFrames.get(name)?.accepted === accepted) return;
  frame ??= (await get("images", { source: name, page_size: 1 }, signal)).images[0];
  latestFrames.set(name, { id: frame?.id, accepted });
}

function figures({ searchable, pending, failed, profile, disk, reindex }) {
  const figure = (title, value, note) =>
    h("div.card", {}, h("dt", {}, title), h("dd", {}, h("strong", {}, value), h("span.hint", {}, note)));
  const days = disk?.days_until_full;
  return [
    figure("Searchable", count(searchable), `${profile} profile`),
    figure("On their way", count(pending), "stored, being analysed"),
    figure("Failed", count(failed), failed ? "the latest are below" : "all is well"),
    disk &&
      figure(
        "Disk free",
        bytes(disk.free_bytes),
        days === null ? "use is not growing" : `full in ${counted(Math.ceil(days), "day")}`,
      ),
    reindex &&
      figure(
        "Reindexing",
        `${Math.floor((100 * reindex.done) / (reindex.total || 1))}%`,
        reindex.error || `to ${reindex.profile}`,
      ),
  ].filter(Boolean);
}

function stageTable(stages) {
  if (!stages.length) return h("p.hint", {}, "Timings appear once a picture has passed through.");
  const hasLag = stages.some(({ lag }) => lag !== null);
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      cells.slice(0, hasLag ? 4 : 3).map((cell) => h(tag, {}, cell)),
    );
  const rows = stages.map(({ name, median_seconds, p95_seconds, lag }) =>
    row("td", [
      capital(name),
      milliseconds(median_seconds),
      milliseconds(p95_seconds),
      lag === null ? "–" : count(lag),
    ]),
  );
  const note = hasLag
    ? "Lag counts the pictures waiting for a stage."
    : "Here the stages run back to back, so they share one lag: the pictures on their way.";
  return h(
    "table",
    {},
    h("caption.hint", {}, note),
    h("thead", {}, row("th", ["Stage", "Median", "Slowest 5%", "Lag"])),
    h("tbody", {}, rows),
  );
}

/** Rows stay in place and only their changing parts are replaced, so that their links can be used. */
function showCameras(cameras) {
  const advice = h(
    "li.hint",
    {},
    "None is set up. Add one with ",
    h("code", {}, "edgewise serve --camera NAME=URL"),
  );
  const row = ({ name }) =>
    h(
      "li",
      {},
      h("img", { alt: "", src: "icon.svg" }),
      h("div", {}, h("a", { href: link("search", { source: name }) }, h("strong", {}, name)), h("span")),
    );
  showList(
    $("#cameras"),
    cameras.map(({ name }) => ({ name })),
    row,
    advice,
  );
  cameras.forEach(({ name, state, error, accepted, unchanged, skipped, last_frame_time: time }, place) => {
    const [item, id] = [$("#cameras").children[place], latestFrames.get(name)?.id];
    if (id) item.querySelector("img").src = pictureUrl(id);
    item
      .querySelector("a + span")
      .replaceChildren(
        h("span.state", { "data-state": state }, capital(state)),
        h(
          "p.hint",
          {},
          `${count(accepted)} indexed, ${count(unchanged)} unchanged, ${count(skipped)} skipped`,
        ),
        error
          ? h("p.hint.problem", {}, sentence(error))
          : h("p.hint", {}, time && `Last frame ${shortTime(time)}`),
      );
  });
}

function failedImage(image) {
  const onclick = reporting(() => call("DELETE", "images", { id: image.id }));
  const dismiss = h(
    "button.quiet.writes",
    { onclick, "aria-label": `Dismiss ${shortName(image)}`, title: "Dismiss" },
    icon("cross"),
  );
  return failure(shortName(image), sentence(image.failure), dismiss);
}

$("#pause").onclick = ({ target }) => {
  paused = !paused;
  target.textContent = paused ? "Resume" : "Pause";
};
$("#replay").onclick = reporting(async () => {
  const { replayed } = await call("POST", "replay");
  toast(
    replayed
      ? `Trying ${counted(replayed, "picture")} again.`
      : "These files could not be read at all. Mend them, and add them again.",
  );
});
