// A menu of the index's sources, which follows them as they come and go.

import { h, showList } from "./dom.js";
import { on } from "./events.js";
import { count } from "./format.js";
import { server } from "./server.js";

/** An option's value is a list of sources, since a link may name several. */
export class SourceMenu {
  constructor(select) {
    this.select = select;
    on("status", () => select.length && this.show(this.values));
  }

  get values() {
    return JSON.parse(this.select.value);
  }

  show(chosen) {
    const { select } = this;
    const known = server.status?.sources ?? [];
    const texts = new Map();
    const offer = (sources, text) => texts.set(JSON.stringify(sources), text);
    offer([], "All sources");
    for (const { name, searchable } of known) offer([name], `${name} (${count(searchable)})`);
    if (!texts.has(JSON.stringify(chosen)))
      offer(chosen, chosen.length > 1 ? `${chosen.length} sources: ${chosen.join(", ")}` : `${chosen} (0)`);
    // Options stay put while their counts change, or an open menu would close.
    showList(select, [...texts.keys()], (value) => h("option", { value }));
    for (const option of select)
      if (option.textContent !== texts.get(option.value)) option.text = texts.get(option.value);
    if (select.value !== JSON.stringify(chosen)) select.value = JSON.stringify(chosen);
  }
}
