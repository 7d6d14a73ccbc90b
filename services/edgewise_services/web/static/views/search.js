// The search view's results. Without a query they are the newest pictures.

import { ApiError, call, get, session } from "../api.js";
import { $, errorNotice, h, notice, toast } from "../dom.js";
import { bytes, counted } from "../format.js";
import { entry, go, here, link } from "../links.js";
import { tile } from "../tile.js";
import { loadSources, readFilters, showFilters } from "./filters.js";
import { readQuery, showQuery } from "./query.js";
import { offerAlert } from "./save-alert.js";

const PAGE = 24;
const SLOW_MS = 400;
const MOST_HITS = 300;
const TITLES = { photo: "Similar photos", object: "With this object", sketch: "Shaped like this" };

const results = $("#results");
let shown = null;

export function show(parameters, _, isArriving) {
  if (shown?.entry === entry()) return; // back from a picture's page, to the results as they were left
  shown?.stop.abort();
  shown = { entry: entry(), stop: new AbortController() };
  const { signal } = shown.stop;
  const [query, filters] = [readQuery(parameters), readFilters(parameters)];
  const asked = { image: query.image, box: query.box?.join(), mode: query.mode, ...filters };
  const hasQuery = Boolean(query.image || query.body);
  const next = hasQuery
    ? hitPages({ ...asked, fold: parameters.has("fold") }, query.body, signal)
    : newestPages(filters, signal);
  showNext(next, filters, signal, true);

  showQuery(query);
  showFilters(parameters);
  if (isArriving) loadSources();
  $("#results-title").textContent = (hasQuery && TITLES[query.mode]) || "Newest";
  $("#copy-link").hidden = Boolean(query.photo);
  $("#save-alert").hidden = !hasQuery;
  $("#save-alert").onclick = () => offerAlert(asked, query.body);
  $("#more").onclick = () => showNext(next, filters, signal, false);
}

async function showNext(next, filters, signal, isFirst) {
  results.ariaBusy = $("#more").disabled = true;
  // A delayed CSS transition would do, but it has the old tiles repainted while the search needs the CPU.
  const dimming = setTimeout(() => results.classList.add("slow"), SLOW_MS);
  let page;
  try {
    page = await next();
  } catch (error) {
    page = {
      items: [],
      instead: errorNotice("The search did not work", error, () => go(location.hash, true)),
    };
  }
  clearTimeout(dimming);
  if (signal.aborted) return;
  results.classList.remove("slow");
  const tiles = page.items.map((item) => tile(item));
  if (isFirst || page.instead)
    results.replaceChildren(...(tiles.length ? tiles : [page.instead ?? nothingFound(filters)]));
  else results.append(...tiles);
  $("#results-note").textContent = page.note ?? "";
  $("#more").hidden = !page.hasMore;
  results.ariaBusy = $("#more").disabled = false;
}

function hitPages(asked, body, signal) {
  const seen = new Set();
  return async () => {
    if (body?.size > session.max_query_bytes) {
      throw new ApiError(
        413,
        `a photo to search with may have ${bytes(session.max_query_bytes)} at most: choose a smaller one`,
      );
    }
    const limit = seen.size + PAGE;
    const { hits } = await call("POST", "search", { ...asked, limit }, { body, signal });
    const items = hits.filter(({ id }) => !seen.has(id) && seen.add(id));
    return { items, note: counted(seen.size, "hit"), hasMore: hits.length === limit && limit < MOST_HITS };
  };
}

function newestPages(filters, signal) {
  let token;
  return async () => {
    const page = await get("images", { ...filters, page_size: PAGE, page_token: token }, signal);
    token = page.next_page_token;
    return { items: page.images, hasMore: Boolean(token) };
  };
}

function nothingFound(filters) {
  if (Object.values(filters).some((value) => value?.length)) {
    const { strokes, image, photo, box, mode, by } = Object.fromEntries(here().parameters);
    const href = link("search", { strokes, image, photo, box, mode, by });
    return notice(
      "Nothing passes these filters",
      "Widen them, or clear them.",
      h("a.button", { href }, "Clear the filters"),
    );
  }
  if (!$("#save-alert").hidden)
    return notice("Nothing like it", "Try a larger box, more strokes or another photo.");
  const advice = "Upload some here, or run edgewise index on a folder.";
  return notice(
    "No pictures yet",
    advice,
    h("a.button.primary.writes", { href: link("upload") }, "Upload pictures"),
  );
}

$("#copy-link").onclick = async () => {
  try {
    await navigator.clipboard.writeText(location.href);
    toast("The link is copied.");
  } catch {
    toast("Copy the address from the browser's bar: it holds this whole search.");
  }
};
