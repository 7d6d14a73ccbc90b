// The upload view. Uploads go on while other views are open.

import { getImage } from "../api.js";
import { $, failure, h, notice, showList } from "../dom.js";
import { on } from "../events.js";
import { pickedFiles } from "../files.js";
import { capital, count } from "../format.js";
import { Tags } from "../tags.js";
import { arrivalTile } from "../tile.js";
import { UploadQueue } from "../uploads.js";

const MOST_TILES = 30;
const MOST_NAMES = 100; // of each kind that is passed over
const OUTCOMES = {
  added: "added",
  unchanged: "already there",
  failed: "failed",
  passedOver: "passed over",
  unconfirmed: "cut off (may have arrived)",
  notSent: "not sent",
};

const form = $("#upload-form");
const labels = new Tags(form.elements.labels);
const passedOver = new Map();
let uploaded = [];

export const queue = new UploadQueue({
  onChange: showProgress,
  onAdded,
  onFailed: (name, reason) => $("#upload-failures").append(failure(name, reason)),
  onPassedOver,
});

export function show() {
  showUploaded();
  dropDeleted();
}

export function upload(found) {
  if (!queue.isBusy) {
    uploaded = [];
    passedOver.clear();
    $("#upload-failures").replaceChildren();
    $("#passed-over").replaceChildren();
  }
  queue.add(found, { source: form.elements.source.value.trim(), label: labels.values });
  showUploaded();
}

async function onAdded({ id }) {
  const isSampled = queue.left < MOST_TILES || queue.counts.added % 10 === 0;
  const image = isSampled && (await getImage(id).catch(() => null));
  if (image) uploaded = [image, ...uploaded].slice(0, MOST_TILES);
  showUploaded();
}

function onPassedOver(kind, name) {
  if (!passedOver.has(kind)) {
    passedOver.set(kind, { files: 0, summary: h("summary"), list: h("ul.hint") });
    const { summary, list } = passedOver.get(kind);
    $("#passed-over").append(h("details", {}, summary, list));
  }
  const group = passedOver.get(kind);
  group.summary.textContent = `${capital(kind)}: ${count(++group.files)} passed over`;
  if (group.files <= MOST_NAMES + 1) group.list.append(h("li", {}, group.files > MOST_NAMES ? "…" : name));
}

function showUploaded() {
  const advice = "Each one is searchable a moment after it arrives. Sending one again does no harm.";
  const empty = queue.total ? h("div") : notice("Add pictures and videos to the index", advice);
  showList($("#uploaded"), uploaded, arrivalTile, empty);
}

/** Any of them may have been deleted since, from here or from elsewhere. */
async function dropDeleted() {
  const isGone = ({ id }) =>
    getImage(id).then(
      () => null,
      (error) => error.status === 404 && id,
    );
  const gone = new Set(await Promise.all(uploaded.map(isGone)));
  uploaded = uploaded.filter(({ id }) => !gone.has(id));
  showUploaded();
}

function showProgress() {
  const { counts, left, isBusy, isStopping, outage } = queue;
  const parts = Object.entries(OUTCOMES).map(
    ([name, words]) => counts[name] && `${count(counts[name])} ${words}`,
  );
  parts.push(left && `${count(left)} ${isStopping ? "finishing" : "to go"}`);
  $("#upload-note").textContent = parts.filter(Boolean).join(", ") || "No files were found";
  $("#upload-outage").textContent = outage
    ? `${outage.message} The upload waits, and goes on by itself.`
    : "";
  $("#stop-upload span").textContent = isStopping ? "Stop now" : "Stop";
  $("#upload progress").value = queue.progress;
  $("#upload progress").hidden = $("#stop-upload").hidden = !isBusy;
}

for (const [button, input] of [
  ["#drop-files", "#files"],
  ["#pick-files", "#files"],
  ["#pick-folder", "#folder"],
]) {
  $(button).onclick = () => $(input).click();
  $(input).onchange = ({ target }) => {
    upload(pickedFiles(target.files));
    target.value = "";
  };
}
form.onsubmit = (event) => event.preventDefault();
$("#stop-upload").onclick = () => (queue.isStopping ? queue.abort() : queue.stop());
addEventListener("beforeunload", (event) => queue.isBusy && !queue.isStopping && event.preventDefault());
on("deleted", () => $("#upload").hidden || dropDeleted());
