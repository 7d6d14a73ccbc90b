// The search view's filters.

import { $ } from "../dom.js";
import { FILTER_NAMES, go, link, QUERY_NAMES, valuesOf } from "../links.js";
import { SourceMenu } from "../source-menu.js";
import { Tags } from "../tags.js";
import { TimeRange } from "../time-range.js";

const form = $("#filters");
const fields = form.elements;
/** A phone hides the filters until it is pressed, or one is in force. */
const toggle = $("#show-filters");
const sources = new SourceMenu(fields.source);
const labels = new Tags(fields.labels);
const conditions = new Tags(fields.where);
const folders = new Tags(fields.folder);
const range = new TimeRange($("#range"));

/** As the API takes them. */
export function readFilters(parameters) {
  const start = new Date(Date.now() - 1000 * (parameters.get("within") ?? NaN)).toJSON();
  const lists = valuesOf(["source", "label", "where", "folder"]);
  return { ...lists, since: start ?? parameters.get("since"), until: parameters.get("until") };
}

export function showFilters(parameters) {
  const isRange = parameters.has("since") || parameters.has("until");
  sources.show(parameters.getAll("source"));
  fields.within.value = isRange ? "range" : (parameters.get("within") ?? "");
  range.element.hidden = fields.within.value !== "range";
  range.show(parameters.get("since"), parameters.get("until"));
  labels.values = parameters.getAll("label");
  conditions.values = parameters.getAll("where");
  folders.values = parameters.getAll("folder");
  folders.element.hidden = !parameters.has("folder"); // a picture's page leads here
  fields.fold.checked = parameters.has("fold");
  if (FILTER_NAMES.some((name) => parameters.has(name))) toggle.ariaExpanded = true;
}

toggle.onclick = () => (toggle.ariaExpanded = toggle.ariaExpanded !== "true");
form.onsubmit = (event) => event.preventDefault();
form.onchange = () => {
  const filters = {
    source: sources.values,
    label: labels.values,
    where: conditions.values,
    folder: folders.values,
    within: fields.within.value,
    ...(fields.within.value === "range" && range.read()),
    fold: fields.fold.checked && 1,
  };
  go(link("search", { ...valuesOf(QUERY_NAMES), ...filters }), true);
};
