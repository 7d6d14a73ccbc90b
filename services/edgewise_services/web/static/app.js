// Starts the console, and shows the view that the address names.

import { call, get, session } from "./api.js";
import { $, errorNotice, reporting } from "./dom.js";
import { droppedFiles, pickedFiles } from "./files.js";
import { entry, here } from "./links.js";
import * as alerts from "./views/alerts.js";
import * as live from "./views/live.js";
import * as picture from "./views/picture.js";
import { searchByFile } from "./views/query.js";
import * as api from "./views/reference.js";
import * as search from "./views/search.js";
import * as upload from "./views/upload.js";

/** Each has `show(parameters, signal, isArriving)`. The signal aborts when the address changes again. */
const VIEWS = { search, picture, upload, live, alerts, api };

const scrolled = new Map();
let shown = null;
let visit = null;

function route() {
  const { view, parameters } = here();
  const name = Object.hasOwn(VIEWS, view) ? view : "search";
  const isArriving = name !== shown;
  visit?.abort();
  visit = new AbortController();
  if (isArriving) {
    for (const section of $("main").querySelectorAll(":scope > section"))
      section.hidden = section.id !== name;
    for (const tab of $("nav").children) tab.ariaCurrent = tab.hash === `#/${name}`;
    document.title = `${$(`#${name}`).dataset.title} · Edgewise`;
    if (shown) $("main").focus({ preventScroll: true });
  }
  shown = name;
  VIEWS[name].show(parameters, visit.signal, isArriving);
  const isDrawing = !isArriving && parameters.has("strokes");
  if (!isDrawing) scrollTo(0, scrolled.get(entry()) ?? 0);
}

/** Dropped and pasted files are uploaded in the upload view, and searched for in any other. */
function acceptFiles() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const uploads = () => shown === "upload" && session.role === "write";
  addEventListener("dragover", (event) => {
    if (hasFiles(event)) event.preventDefault();
    document.body.classList.toggle("dropping", hasFiles(event));
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", async (event) => {
    document.body.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    if (uploads()) upload.upload(await droppedFiles(event.dataTransfer));
    else searchByFile(event.dataTransfer.files[0]);
  });
  addEventListener("paste", ({ clipboardData: { files } }) => {
    if (files.length && uploads()) upload.upload(pickedFiles(files));
    else if (files.length) searchByFile(files[0]);
  });
}

try {
  Object.assign(session, await get("session"));
  document.body.dataset.role = session.role;
  $("#sign-out").hidden = !session.needs_key;
  $("#sign-out").onclick = reporting(() => call("DELETE", "session").then(() => location.reload()));
  history.scrollRestoration = "manual";
  addEventListener("click", () => scrolled.set(entry(), scrollY), true);
  addEventListener("hashchange", route);
  route();
  acceptFiles();
  alerts.followMatches();
} catch (error) {
  $("main").replaceChildren(errorNotice("The console did not start", error, () => location.reload()));
}
