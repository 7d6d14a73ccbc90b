// Saved alerts, and their matches as they come.

import { apiUrl, call, get, pictureUrl } from "../api.js";
import { $, h, icon, notice, reporting, showList, sleep, toast } from "../dom.js";
import { capital } from "../format.js";
import { here, link } from "../links.js";
import { pictureLink, tile } from "../tile.js";

const KEPT_MATCHES = 60;
const WAIT_SECONDS = 25;
const PAUSE_SECONDS = 2;

let matches = [];
let unseen = 0;

export function show() {
  setUnseen(0);
  showMatches();
  showSaved();
}

/** Runs for as long as the page is open, whichever view it shows. */
export async function followMatches() {
  let after, known, waiting;
  // A browser has six connections for all its tabs, so a hidden tab does not hold one.
  document.addEventListener("visibilitychange", () => waiting?.abort());
  for (;;) {
    waiting = new AbortController();
    try {
      known ??= (await get("alerts")).cursor;
      after ??= Math.max(0, known - KEPT_MATCHES);
      $("#matches-note").textContent = "";
      const news = await get("matches", { after, wait: document.hidden ? 0 : WAIT_SECONDS }, waiting.signal);
      after = news.cursor;
      matches = [...news.matches.toReversed(), ...matches].slice(0, KEPT_MATCHES);
      if (here().view === "alerts") showMatches();
      else news.matches.filter(({ cursor }) => cursor > known).forEach(announce);
      if (document.hidden) await sleep(PAUSE_SECONDS);
    } catch (error) {
      if (waiting.signal.aborted) continue;
      if (error.status === 404) [after, known, matches] = [null, null, []]; // another index is behind this address now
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
  showList($("#matches"), matches, ({ alert, hit }) => tile(hit, alert), empty);
}

async function showSaved() {
  try {
    const advice = h(
      "li.hint",
      {},
      "None yet. ",
      h("a", { href: link("search") }, "Search"),
      " by sketch, photo or object, then choose Save as alert.",
    );
    showList($("#saved"), (await get("alerts")).alerts, savedAlert, advice);
  } catch (error) {
    $("#saved").replaceChildren(
      h("li.problem", {}, error.message),
      h("li", {}, h("button", { onclick: showSaved }, "Try again")),
    );
  }
}

function savedAlert({ name, mode, min_score, sources, labels, zone, cooldown_seconds }) {
  const onclick = reporting(async () => {
    if (confirm(`Remove the alert “${name}”?`)) await call("DELETE", "alerts", { name });
    await showSaved();
  });
  const scope = [
    sources.join(" or ") || "All sources",
    ...labels,
    zone && "in a zone",
    cooldown_seconds && `${cooldown_seconds} s apart`,
  ];
  return h(
    "li",
    {},
    h("img", { src: apiUrl("alerts/picture", { name }), alt: "" }),
    h(
      "div",
      {},
      h("strong", {}, name),
      h(
        "p.hint",
        {},
        `${capital(mode)} · ${min_score === null ? "calibrated threshold" : `from ${min_score}`}`,
      ),
      h("p.hint", {}, scope.filter(Boolean).join(" · ")),
    ),
    h("button.quiet.writes", { onclick, "aria-label": `Remove ${name}`, title: "Remove" }, icon("bin")),
  );
}
