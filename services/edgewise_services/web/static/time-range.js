// Two dates, each with a time that may be left out. A date alone stands for the whole day.

import { h } from "./dom.js";

export class TimeRange {
  constructor(element) {
    this.element = element;
    this.problem = h("p.problem", { role: "status" });
    this.ends = ["From", "Until"].map((caption) => {
      const [date, time] = ["date", "time"].map((type) =>
        h("input", { type, "aria-label": `${caption} ${type}`, max: type === "date" ? "9999-12-31" : null }),
      );
      element.append(h("div.row.end", {}, h("span.hint", {}, caption), date, time));
      return { caption, date, time };
    });
    element.append(this.problem);
    // A field that is half filled in sends no change event.
    element.onkeyup = () => this.#check();
    element.addEventListener("focusout", () => this.#check());
  }

  /** As the API takes them: `until` is the first moment that is left out. */
  read() {
    const [since, until] = this.ends.map(({ date, time }, isEnd) => {
      const moment = new Date(`${date.value}T${time.value || "00:00"}`);
      if (isEnd && !time.value) moment.setDate(moment.getDate() + 1);
      return moment.toJSON();
    });
    return { since, until };
  }

  show(since, until) {
    const shown = this.read();
    if (since !== shown.since) fill(this.ends[0], since, false);
    if (until !== shown.until) fill(this.ends[1], until, true);
    this.#check();
  }

  #check() {
    const { since, until } = this.read();
    const problems = this.ends.map(({ caption, date, time }) => {
      if (!date.value && (date.validity.badInput || time.value)) return `“${caption}” needs a whole date.`;
      return time.validity.badInput && `“${caption}” has half a time, so the whole day counts.`;
    });
    problems.push(since && until && since >= until && "The range ends before it starts.");
    this.problem.textContent = problems.filter(Boolean).join(" ");
  }
}

function fill({ date, time }, text, isEnd) {
  // The API reads a date alone as local midnight, where `Date` would take it as UTC.
  const moment = new Date(text?.length === 10 ? `${text}T00:00` : (text ?? NaN));
  const isMidnight = moment.getHours() + moment.getMinutes() === 0;
  if (isMidnight && isEnd) moment.setDate(moment.getDate() - 1);
  const local = new Date(moment - moment.getTimezoneOffset() * 60_000).toJSON() ?? "";
  date.value = local.slice(0, 10);
  time.value = isMidnight ? "" : local.slice(11, 16);
}
