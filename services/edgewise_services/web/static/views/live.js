// What is arriving, and how the cameras and the stages are doing.

import { get } from "../api.js";
import { $, h, notice, showList, sleep } from "../dom.js";
import { on } from "../events.js";
import { bytes, capital, count, counted, milliseconds, sentence } from "../format.js";
import { refreshStatus, server } from "../server.js";
import { arrivalTile } from "../tile.js";
import { findLatestFrames, showCameras } from "./cameras.js";
import { refreshFailures } from "./failures.js";

const REFRESH_SECONDS = 1;
const NEWEST = 24;

/** Pausing holds the arriving pictures still, and nothing else. */
let isPaused = false;

export function show(_, signal) {
  $("#arriving").ariaBusy = !$("#arriving").children.length;
  showStatus(server);
  follow(signal);
}

async function follow(signal) {
  for (; !signal.aborted; await sleep(REFRESH_SECONDS)) {
    if (document.hidden) continue;
    await refreshStatus();
    try {
      if (!server.problem) await Promise.all([refreshArrivals(signal), refreshFailures(signal)]);
      $("#live-problem").textContent = "";
    } catch (error) {
      if (!signal.aborted) $("#live-problem").textContent = `${error.message} This page keeps trying.`;
    }
  }
}

async function refreshArrivals(signal) {
  const { images } = await get("images", { page_size: NEWEST }, signal);
  await findLatestFrames(server.status.cameras, images, signal);
  showCameras(server.status.cameras, !server.problem);
  if (isPaused) return;
  const advice = "Uploads, watched folders and cameras show up here as they are indexed.";
  $("#arriving").ariaBusy = false;
  showList($("#arriving"), images, arrivalTile, notice("Nothing has arrived yet", advice));
}

function showStatus({ status, problem }) {
  if (!status || $("#live").hidden) return;
  $("#live").classList.toggle("stale", Boolean(problem));
  $("#figures").replaceChildren(...figures(status));
  $("#stages").replaceChildren(stageTable(status.stages));
  showCameras(status.cameras, !problem);
  $("#outputs").hidden = !status.outputs.length;
  $("#outputs ul").replaceChildren(...status.outputs.map((output) => outputRow(output, !problem)));
}

function outputRow({ name, kind, state: reported, waiting, error }, isCurrent) {
  const state = isCurrent ? reported : "unknown";
  return h(
    "li",
    {},
    h("strong", {}, name),
    h("span.state", { "data-state": state }, capital(state)),
    h(
      "p.hint",
      {},
      `${kind === "mqtt" ? "MQTT" : "Webhook"}, ${counted(waiting, "match", "matches")} waiting`,
    ),
    error && h("p.hint.problem", {}, sentence(error)),
  );
}

function figures({ searchable, pending, failed, profile, disk, reindex }) {
  const figure = (title, value, note) =>
    h("div.card", {}, h("dt", {}, title), h("dd", {}, h("strong", {}, value), h("span.hint", {}, note)));
  const days = disk?.days_until_full;
  return [
    figure("Searchable", count(searchable), `${profile} profile`),
    figure("On their way", count(pending), "stored, being analysed"),
    figure("Failed", count(failed), failed ? "listed below" : "none"),
    disk &&
      figure(
        "Disk free",
        bytes(disk.free_bytes),
        days === null ? "no lasting growth so far" : `full in ${counted(Math.ceil(days), "day")}`,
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

$("#pause").onclick = ({ target }) => {
  isPaused = !isPaused;
  target.textContent = isPaused ? "Resume" : "Pause";
};
on("status", showStatus);
