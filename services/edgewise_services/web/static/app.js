// Starts the console, and shows the view that the address names.

import { call, get, session } from "./api.js";
import { $, errorNotice, reporting, toast } from "./dom.js";
import { on } from "./events.js";
import { droppedFiles, holdsFolder } from "./files.js";
import { entry, here } from "./links.js";
import { followStatus, refreshStatus } from "./server.js";
import * as alerts from "./views/alerts.js";
import * as duplicates from "./views/duplicates.js";
import * as live from "./views/live.js";
import * as picture from "./views/picture.js";
import * as api from "./views/reference.js";
import * as search from "./views/search.js";
import { searchByFile } from "./views/subject.js";
import * as timeline from "./views/timeline.js";
import * as upload from "./views/upload.js";

/** Each has `show(parameters, signal)`, which may be async. The signal aborts when the address changes again. */
const VIEWS = { search, picture, timeline, upload, live, alerts, duplicates, api };
const REMEMBERED_PLACES = 50;

/** By entry of the history: where the page was scrolled to, and what had the focus. */
const places = new Map();
let shown = {};

async function route() {
  const { view, parameters } = here();
  const before = shown;
  shown = {
    name: Object.hasOwn(VIEWS, view) ? view : "search",
    entry: entry(),
    visit: new AbortController(),
  };
  const { name, visit } = shown;
  before.visit?.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  places.set(before.entry, { top: scrollY, focused: document.activeElement });
  if (places.size > REMEMBERED_PLACES) places.delete(places.keys().next().value);
  if (name !== before.name) {
    reveal(name);
    if (before.name) $("main").focus({ preventScroll: true });
  }
  await VIEWS[name].show(parameters, visit.signal);
  if (visit.signal.aborted || shown.entry === before.entry) return;
  const { top = 0, focused } = places.get(shown.entry) ?? {};
  scrollTo(0, top);
  focused?.focus({ preventScroll: true });
}

function reveal(name) {
  for (const section of $("main").querySelectorAll(":scope > section")) section.hidden = section.id !== name;
  for (const tab of $(".top").querySelectorAll("a:not(.brand)")) tab.ariaCurrent = tab.hash === `#/${name}`;
  document.title = `${$(`#${name}`).dataset.title} · Edgewise`;
}

/** Dropped and pasted files are uploaded in the upload view, and searched for in any other. */
function acceptFiles() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  async function accept(transfer) {
    if (shown.name === "upload" && session.role === "write") upload.upload(await droppedFiles(transfer));
    else if (holdsFolder(transfer))
      toast("That is a folder. Search with one picture, or add it under Upload.");
    else searchByFile(transfer.files[0]);
  }
  addEventListener("dragover", (event) => {
    if (hasFiles(event)) event.preventDefault();
    document.body.classList.toggle("dropping", hasFiles(event));
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    accept(event.dataTransfer);
  });
  addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && accept(clipboardData));
}

function showOutage({ problem }) {
  const isSignedOut = problem?.status === 401;
  if (isSignedOut && !upload.queue.isBusy) return location.reload(); // the sign-in page, at this same address
  const text = problem ? `${problem.message} What you see may be out of date. ` : "";
  if ($("#outage span").textContent !== text) $("#outage span").textContent = text; // or it is read out again
  $("#outage a").hidden = !isSignedOut;
  $("#outage").hidden = !problem;
}

async function signOut() {
  if (upload.queue.isBusy && !confirm("Files are still being uploaded. Stop that, and sign out?")) return;
  upload.queue.abort();
  await call("DELETE", "session");
  location.reload();
}

try {
  Object.assign(session, await get("session"));
  document.body.dataset.role = session.role;
  $("#sign-out").hidden = !session.needs_key;
  $("#sign-out").onclick = reporting(signOut);
  history.scrollRestoration = "manual";
  on("status", showOutage);
  await refreshStatus();
  addEventListener("popstate", route);
  route();
  acceptFiles();
  addEventListener("click", ({ target }) => target.closest(".closes")?.closest("dialog").close());
  followStatus();
  alerts.followMatches();
} catch (error) {
  $("main").replaceChildren(errorNotice("The console did not start", error, () => location.reload()));
}
