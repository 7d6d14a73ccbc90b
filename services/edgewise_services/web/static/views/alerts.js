// Saved alerts, and their matches as they come.

import { apiUrl, call, get, pictureUrl } from "../api.js";
import { $, h, icon, notice, reporting, showList, sleep, toast } from "../dom.js";
import { on, tell } from "../events.js";
import { capital, shortTime } from "../format.js";
import { servedImage } from "../images.js";
import { here, link, pictureLink } from "../links.js";
import { tile } from "../tile.js";

const KEPT_MATCHES = 60;
const WAIT_SECONDS = 25;
const PAUSE_SECONDS = 2;

let matches = [];
let unseen = 0;
let waiting = null;
/** The cursor of the last match that was fetched. Without one, the latest are all fetched anew. */
let after = null;

export function show() {
  setUnseen(0);
  showSaved();
  refetchMatches();
}

/** The picture of any match may have been deleted since it was fetched. */
function refetchMatches() {
  after = null;
  waiting?.abort();
}

/** Runs for as long as the page is open, whichever view it shows. */
export async function followMatches() {
  let announced;
  // A browser has six connections for all its tabs, so a hidden tab does not hold one.
  document.addEventListener("visibilitychange", () => waiting.abort());
  for (;;) {
    const { signal } = (waiting = new AbortController());
    try {
      const isAnew = after === null;
      const latest = isAnew ? (await get("alerts", {}, signal)).cursor : after;
      announced ??= latest;
      const asked = isAnew
        ? { after: Math.max(0, latest - KEPT_MATCHES) }
        : { after, wait: document.hidden ? 0 : WAIT_SECONDS };
      const news = await get("matches", asked, signal);
      matches = [...news.matches.toReversed(), ...(isAnew ? [] : matches)].slice(0, KEPT_MATCHES);
      if (here().view === "alerts") showMatches();
      else news.matches.filter(({ cursor }) => cursor > announced).forEach(announce);
      announced = after = news.cursor;
      if (document.hidden) await sleep(PAUSE_SECONDS);
    } catch (error) {
      if (signal.aborted) continue;
      after = null; // another index may be behind this address by the time that it answers
      $("#matches-note").textContent = `${error.message} This page keeps trying.`;
      await sleep(PAUSE_SECONDS);
    }
  }
}

function announce({ alert, hit }) {
  setUnseen(unseen + 1);
  const text = h("span", {}, h("strong", {}, alert), ` matched in ${hit.source}`);
  toast([h("img", { src: pictureUrl(hit.id), alt: "" }), text], pictureLink(hit));
}

function setUnseen(number) {
  unseen = number;
  $("#unseen").textContent = number > 99 ? "99+" : number || "";
}

function showMatches() {
  const empty = notice("No matches yet", "When a new picture matches an alert, it appears here at once.");
  const build = ({ alert, time, hit }) => tile(hit, { title: alert, event: `matched ${shortTime(time)}` });
  const stored = matches.filter(({ hit }) => hit.state !== "deleted");
  $("#matches-note").textContent = "";
  showList($("#matches"), stored, build, empty);
}

async function showSaved() {
  try {
    const advice = h(
      "li.hint",
      {},
      "None yet. ",
      h("a", { href: link("search") }, "Search"),
      " for something, then choose Save as alert. Or draw a zone in the timeline.",
    );
    showList($("#saved"), (await get("alerts")).alerts, savedAlert, advice);
  } catch (error) {
    $("#saved").replaceChildren(
      h("li.problem", {}, error.message),
      h("li", {}, h("button", { onclick: showSaved }, "Try again")),
    );
  }
}

function savedAlert({
  name,
  mode,
  text,
  min_score,
  sources,
  labels,
  where,
  folders,
  zone,
  cooldown_seconds,
}) {
  const onclick = reporting(async () => {
    if (!confirm(`Remove the alert “${name}”?`)) return;
    await call("DELETE", "alerts", { name });
    tell("alerts");
  });
  const threshold = min_score === null ? "calibrated threshold" : `from ${min_score}`;
  const target =
    mode === "any" ? "Anything that moves" : `${text ? `“${text}”` : capital(mode)} · ${threshold}`;
  const scope = [
    sources.join(" or ") || "All sources",
    ...labels,
    ...where.map((test) => JSON.stringify(test)),
    ...folders,
    zone && "in a zone",
    cooldown_seconds && `${cooldown_seconds} s apart`,
  ];
  return h(
    "li",
    {},
    servedImage(text || mode === "any" ? "icon.svg" : apiUrl("alerts/picture", { name })),
    h(
      "div",
      {},
      h("strong", {}, name),
      h("p.hint", {}, target),
      h("p.hint", {}, scope.filter(Boolean).join(" · ")),
    ),
    h("button.quiet.writes", { onclick, "aria-label": `Remove ${name}`, title: "Remove" }, icon("bin")),
  );
}

on("alerts", () => $("#alerts").hidden || show());
on("deleted", () => $("#alerts").hidden || refetchMatches());
