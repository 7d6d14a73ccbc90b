// The search view's filters.

import { get } from "../api.js";
import { $, h } from "../dom.js";
import { count, splitLabels } from "../format.js";
import { go, here, link } from "../links.js";

const form = $("#filters");
const fields = form.elements;
let sources = [];

/** As the API takes them. */
export function readFilters(parameters) {
  const start = new Date(Date.now() - 1000 * (parameters.get("within") ?? NaN)).toJSON();
  const [source, label] = [parameters.getAll("source"), parameters.getAll("label")];
  return { source, label, since: start ?? parameters.get("since"), until: parameters.get("until") };
}

export function showFilters(parameters) {
  const isRange = parameters.has("since") || parameters.has("until");
  showSources();
  fields.within.value = isRange ? "range" : (parameters.get("within") ?? "");
  for (const field of [fields.since, fields.until]) {
    field.hidden = fields.within.value !== "range";
    if (field !== document.activeElement) field.value = localTime(parameters.get(field.name));
  }
  fields.labels.value = parameters.getAll("label").join(", ");
  fields.fold.checked = parameters.has("fold");
}

export async function loadSources() {
  ({ sources } = await get("status").catch(() => ({ sources })));
  showSources();
}

function showSources() {
  const chosen = here().parameters.get("source") ?? "";
  const isUnknown = chosen && !sources.some(({ name }) => name === chosen);
  const listed = isUnknown ? [...sources, { name: chosen, searchable: 0 }] : sources;
  fields.source.replaceChildren(
    h("option", { value: "" }, "All sources"),
    ...listed.map(({ name, searchable }) => h("option", { value: name }, `${name} (${count(searchable)})`)),
  );
  fields.source.value = chosen;
}

function localTime(time) {
  const moment = new Date(time ?? NaN);
  return new Date(moment - moment.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";
}

form.onsubmit = (event) => event.preventDefault();
form.onchange = () => {
  const bound = (field) => fields.within.value === "range" && new Date(field.value).toJSON();
  const filters = {
    source: fields.source.value,
    label: splitLabels(fields.labels.value),
    within: fields.within.value,
    since: bound(fields.since),
    until: bound(fields.until),
    fold: fields.fold.checked && 1,
  };
  go(link("search", { ...Object.fromEntries(here().parameters), ...filters }), true);
};
