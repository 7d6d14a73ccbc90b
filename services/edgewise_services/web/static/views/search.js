// The search view. Without a query it shows the pictures added last.

import { $, errorNotice, h, notice, showOnly, toast } from "../dom.js";
import { on } from "../events.js";
import { count } from "../format.js";
import { entry, link, QUERY_NAMES, valuesOf } from "../links.js";
import { refreshStatus, server } from "../server.js";
import { readFilters, showFilters } from "./filters.js";
import { readQuery, showQuery } from "./query.js";
import { Results } from "./results.js";
import { offerAlert } from "./save-alert.js";
import { showSelection } from "./selection.js";

const SLOW_MS = 400;
const REMEMBERED_SEARCHES = 20;
const TITLES = {
  text: "As described",
  photo: "Similar photos",
  object: "With this object",
  sketch: "Shaped like this",
};
const ADVICE = {
  text: "Try other words.",
  photo: "Try another photo.",
  object: "Try a larger box.",
  sketch: "Try more strokes.",
};

const grid = $("#results");
/** By entry of the history: its address and results, for the Back button to find as they were left. */
const remembered = new Map();
let results = null;
let visit = null;

export function show(parameters, signal) {
  const query = readQuery(parameters);
  if (remembered.get(entry())?.address !== location.hash) {
    const { text, image, body, box, mode } = query;
    const asked = (text || image || body) && {
      text,
      image,
      body,
      box: box?.join(),
      mode,
      fold: parameters.has("fold"),
    };
    remembered.delete(entry());
    remembered.set(entry(), { address: location.hash, results: new Results(asked, readFilters(parameters)) });
    if (remembered.size > REMEMBERED_SEARCHES) remembered.delete(remembered.keys().next().value);
  }
  [{ results }, visit] = [remembered.get(entry()), signal];
  if (results.hasMore === null) fetchMore();
  else showResults();

  showQuery(query);
  showFilters(parameters);
  $("#results-title").textContent = results.query ? (TITLES[query.mode] ?? "Hits") : "Added last";
  $("#copy-link").hidden = Boolean(query.photo);
  $("#save-alert").hidden = !results.query;
}

async function fetchMore() {
  const signal = visit;
  grid.ariaBusy = $("#more").ariaDisabled = true;
  // A delayed CSS transition would do, but it has the old tiles repainted while the search needs the CPU.
  const dimming = setTimeout(() => grid.classList.toggle("slow", !results.tiles.size), SLOW_MS);
  await results.fetchMore(signal);
  if (!results.tiles.size && !results.error) await refreshStatus(); // to tell an empty index from no hits
  clearTimeout(dimming);
  if (!signal.aborted) showResults();
}

function showResults() {
  const { tiles, error, query, hasMore } = results;
  const instead = () => (error ? errorNotice("The search did not work", error, fetchMore) : nothingFound());
  showOnly(grid, tiles.size ? divided(tiles) : [instead()]);
  showSelection(tiles);
  grid.classList.remove("slow");
  $("#results-note").textContent = query && tiles.size ? tally([...tiles.keys()]) : "";
  $("#more-problem").textContent = error && tiles.size ? error.message : "";
  $("#more").hidden = !hasMore;
  grid.ariaBusy = $("#more").ariaDisabled = false;
}

/** The tiles, with a line where the sure matches end. */
function divided(tiles) {
  const elements = [...tiles.values()];
  const end = [...tiles.keys()].findIndex(({ sure }) => sure === false);
  const words = end ? "These only look alike." : "No sure match. These only look alike.";
  return end < 0 ? elements : elements.toSpliced(end, 0, h("p.divider", {}, words));
}

function tally(hits) {
  const sure = hits.filter((hit) => hit.sure).length;
  return `${count(sure)} sure of ${count(hits.length)}`;
}

function nothingFound() {
  if (results.hasMore) return notice("These are all deleted", "There are more.");
  if (server.status?.searchable === 0) {
    const uploader = h("a.button.primary.writes", { href: link("upload") }, "Upload pictures");
    return notice("No pictures yet", "Upload some here, or run edgewise index on a folder.", uploader);
  }
  if (Object.values(results.filters).some((value) => value?.length)) {
    const clearer = h("a.button", { href: link("search", valuesOf(QUERY_NAMES)) }, "Clear the filters");
    return notice("Nothing passes these filters", "Widen them, or clear them.", clearer);
  }
  return results.query ? notice("Nothing like it", ADVICE[results.query.mode]) : notice("No pictures", "");
}

$("#more").onclick = () => grid.ariaBusy === "true" || fetchMore();
$("#save-alert").onclick = () => offerAlert({ ...results.query, ...results.filters });
$("#copy-link").onclick = async () => {
  try {
    await navigator.clipboard.writeText(location.href);
    toast("The link is copied.");
  } catch {
    toast("Copy the address from the browser's bar: it holds this whole search.");
  }
};
on("deleted", (items) => {
  for (const search of remembered.values()) search.results.drop(items);
  if (items.size && !$("#search").hidden) showResults();
});
