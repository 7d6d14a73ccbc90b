// A text field that collects several values. Enter ends each one, so that a value may hold any character.

import { h, icon } from "./dom.js";

export class Tags {
  #values = [];

  /** Wraps `input`. A "change" event bubbles from it whenever a value comes or goes. */
  constructor(input) {
    this.input = input;
    this.element = h("div.tags");
    input.replaceWith(this.element);
    this.element.append(input);
    input.onchange = () => {
      this.values = this.values;
      input.value = "";
    };
    input.onkeydown = (event) => {
      if (event.key === "Enter" && input.value && !event.isComposing) {
        event.preventDefault();
        this.#change(this.#values);
      }
      if (event.key === "Backspace" && !input.value && !event.repeat) this.#change(this.#values.slice(0, -1));
    };
  }

  /** What is still being typed counts too. */
  get values() {
    return [...new Set([...this.#values, this.input.value.trim()])].filter(Boolean);
  }

  set values(values) {
    if (JSON.stringify(values) === JSON.stringify(this.#values)) return;
    this.#values = values;
    for (const tag of this.element.querySelectorAll("button")) tag.remove();
    this.input.before(...values.map((value) => this.#tag(value)));
  }

  #tag(value) {
    const onclick = () => this.#change(this.#values.filter((other) => other !== value));
    const attributes = { type: "button", onclick, title: value, "aria-label": `Remove ${value}` };
    return h("button.tag", attributes, h("span", {}, value), icon("cross"));
  }

  #change(values) {
    this.values = values;
    this.input.dispatchEvent(new Event("change", { bubbles: true }));
  }
}
