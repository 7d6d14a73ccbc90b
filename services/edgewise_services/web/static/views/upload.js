// Uploads. They go on while other views are open.

import { call, get, session } from "../api.js";
import { $, failure, notice, sleep } from "../dom.js";
import { bytes, count, counted, splitLabels } from "../format.js";
import { isClutter, pickedFiles } from "../files.js";
import { tile } from "../tile.js";

const AT_ONCE = 3; // of a browser's six connections
const ATTEMPTS = 5;
const MOST_TILES = 30;

const form = $("#upload-form");
const progress = $("#upload progress");
let batch = null;

export function show() {
  if (!batch)
    $("#uploaded").replaceChildren(
      notice(
        "Add pictures to the index",
        "Each one is searchable a moment after it arrives. Sending one again does no harm.",
      ),
    );
}

export function upload(found) {
  if (!batch?.senders) {
    const tally = { added: 0, unchanged: 0, failed: 0, passedOver: 0 };
    batch = { queue: [], senders: 0, total: 0, sending: new Map(), stop: new AbortController(), tally };
    $("#uploaded").replaceChildren();
    $("#upload-failures").replaceChildren();
  }
  const details = {
    source: form.elements.source.value.trim(),
    label: splitLabels(form.elements.labels.value),
  };
  const wanted = found.filter((item) => !isClutter(item));
  for (const item of wanted) batch.queue.push({ ...item, details });
  batch.total += wanted.length;
  batch.tally.passedOver += found.length - wanted.length;
  while (batch.senders < AT_ONCE && batch.queue.length) work();
  showProgress();
}

async function work() {
  batch.senders += 1;
  for (let item; !batch.stop.signal.aborted && (item = batch.queue.shift());) {
    try {
      const { id, status } = await send(item);
      batch.tally[status === "unchanged" ? "unchanged" : "added"] += 1;
      if (batch.queue.length < MOST_TILES || batch.tally.added % 10 === 0) await showTile(id);
    } catch (error) {
      if (!batch.stop.signal.aborted) {
        batch.tally.failed += 1;
        $("#upload-failures").append(failure(item.name, error.message));
      }
    }
    batch.sending.delete(item);
    showProgress();
  }
  batch.senders -= 1;
  showProgress();
}

async function send(item) {
  const { file, name, details } = item;
  if (!file) throw new Error("The browser may not read it.");
  if (file.type.startsWith("video/"))
    throw new Error("It is a video. Add it with edgewise index, or put it in a watched folder.");
  if (file.size > session.max_upload_bytes)
    throw new Error(`It has ${bytes(file.size)}, but the limit is ${bytes(session.max_upload_bytes)}.`);
  const onProgress = (sent) => {
    batch.sending.set(item, sent / (file.size || 1));
    showBar();
  };
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await call(
        "POST",
        "images",
        { name, ...details },
        { body: file, signal: batch.stop.signal, onProgress },
      );
    } catch (error) {
      if (!error.passing || attempt === ATTEMPTS || batch.stop.signal.aborted) throw error;
      await sleep(attempt);
    }
  }
}

async function showTile(id) {
  const image = await get(`images/${id}`).catch(() => null);
  if (image) $("#uploaded").prepend(tile(image));
  $("#uploaded").children[MOST_TILES]?.remove();
}

const finished = ({ added, unchanged, failed }) => added + unchanged + failed;

function showBar() {
  // A file that has been sent still has to be analysed, so sending counts for half.
  const partly = [...batch.sending.values()].reduce((sum, part) => sum + part / 2, 0);
  progress.value = (finished(batch.tally) + partly) / (batch.total || 1);
}

function showProgress() {
  const { senders, total, tally } = batch;
  const left = total - finished(tally);
  const parts = [
    (tally.added || !tally.unchanged) && `${count(tally.added)} added`,
    tally.unchanged && `${count(tally.unchanged)} already there`,
    tally.failed && `${count(tally.failed)} failed`,
    tally.passedOver && `${counted(tally.passedOver, "other file")} passed over`,
    left && `${count(left)} ${senders ? "to go" : "not sent"}`,
  ];
  $("#upload-note").textContent = parts.filter(Boolean).join(", ");
  progress.hidden = $("#stop-upload").hidden = !senders;
  showBar();
}

for (const kind of ["files", "folder"]) {
  $(`#pick-${kind}`).onclick = () => $(`#${kind}`).click();
  $(`#${kind}`).onchange = ({ target }) => {
    upload(pickedFiles(target.files));
    target.value = "";
  };
}
form.onsubmit = (event) => event.preventDefault();
$("#stop-upload").onclick = () => batch.stop.abort();
addEventListener("beforeunload", (event) => batch?.senders && event.preventDefault());
