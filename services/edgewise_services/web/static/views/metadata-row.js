// One key of the metadata in the editing dialog, with its value and type.

import { h, icon } from "../dom.js";

const KINDS = { string: "Text", number: "Number", boolean: "True or false" };

export class MetadataRow {
  isChanged = false;
  isRemoved = false;

  /** Without `images`, it is a new key. */
  constructor(key, images) {
    const values = [...new Set(images?.map(({ metadata }) => new Map(Object.entries(metadata)).get(key)))];
    const known = values.find((value) => value !== undefined);
    const placeholder = values.length > 1 ? "Various" : "Value";
    this.key = h("input", {
      value: key,
      placeholder: "Key",
      "aria-label": "Key",
      readonly: images && "",
      autocapitalize: "off",
    });
    this.value = h("input", { value: values.length === 1 ? known : "", placeholder, "aria-label": "Value" });
    this.kind = h(
      "select",
      { "aria-label": "Type" },
      Object.entries(KINDS).map(([value, name]) => h("option", { value }, name)),
    );
    this.kind.value = typeof (known ?? "");
    let isTyped = Boolean(images);
    this.kind.onchange = () => (isTyped = this.isChanged = true);
    this.key.oninput = () => (this.isChanged = true);
    this.value.oninput = () => {
      this.isChanged = true;
      if (!isTyped) this.kind.value = kindOf(this.value.value);
    };
    const onclick = () => {
      [this.isRemoved, this.isChanged] = [true, Boolean(images)];
      this.element.remove();
    };
    const remover = h(
      "button.quiet",
      { type: "button", onclick, "aria-label": `Remove ${key || "this key"}` },
      icon("cross"),
    );
    this.element = h("div.entry", {}, this.key, this.value, this.kind, remover);
  }

  read() {
    const [key, text, kind] = [this.key.value.trim(), this.value.value, this.kind.value];
    if (this.isRemoved) return [key, null];
    if (!key) throw new Error(`The value “${text}” needs a key.`);
    if (!text) throw new Error(`Give “${key}” a value, or remove it.`);
    const value = {
      string: text,
      number: Number(text),
      boolean: { true: true, false: false }[text.toLowerCase()],
    }[kind];
    if (typeof value !== kind || (kind === "number" && !Number.isFinite(value)))
      throw new Error(`“${text}” is not ${kind === "number" ? "a number" : "true or false"}.`);
    return [key, value];
  }
}

/** 70 is a number, but 007 is not: it would lose its zeros. */
const kindOf = (text) =>
  /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? "number" : /^(true|false)$/.test(text) ? "boolean" : "string";
