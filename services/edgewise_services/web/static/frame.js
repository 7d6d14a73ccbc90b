// A picture with a box on it, and the ways to draw that box.

import { h } from "./dom.js";

const DRAG_PIXELS = 8;
const KEY_STEP = 1 / 40;
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Frame {
  /** Fills `element`. Boxes are [x, y, width, height] in a picture of `size`, whatever the size of `src`. */
  constructor(element, src, size, box, onBox) {
    Object.assign(this, { element, size, onBox });
    const onerror = () => element.classList.add("missing");
    this.overlay = h("svg", { viewBox: `0 0 ${size.width} ${size.height}` });
    element.append(h("img", { loading: "lazy", src, alt: "", onerror }), this.overlay);
    element.style.setProperty("--ratio", clamp(size.width / size.height, 0.64, 2.4));
    this.draw(box);
    this.#followPointer();
  }

  /** One that is there to be cropped, also by touch and by keyboard. */
  static large(...settings) {
    const label =
      "The picture. Arrow keys move a box, and resize it with Shift. Enter searches for what is in it.";
    const frame = new Frame(
      h("div.frame.large", { tabindex: 0, role: "application", "aria-label": label }),
      ...settings,
    );
    frame.element.addEventListener("keydown", (event) => frame.#onKey(event));
    return frame;
  }

  draw(box) {
    this.box = box;
    if (!box) return this.overlay.replaceChildren();
    const [x, y, width, height] = box;
    const veil = `M0 0H${this.size.width}V${this.size.height}H0zM${x} ${y}h${width}v${height}H${x}z`;
    const place = { x, y, width, height };
    this.overlay.replaceChildren(h("path.veil", { d: veil }), h("rect.halo", place), h("rect.box", place));
  }

  #point(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      this.overlay.getScreenCTM().inverse(),
    );
    return [clamp(Math.round(x), 0, this.size.width), clamp(Math.round(y), 0, this.size.height)];
  }

  #followPointer() {
    const { element } = this;
    let start, before, dragged;
    element.onpointerdown = (event) => {
      const scrolls = event.pointerType === "touch" && !element.matches(".large");
      start = event.button || scrolls || !event.isPrimary ? null : event;
      [before, dragged] = [this.box, false];
      if (start) element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      if (!start) return;
      dragged ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > DRAG_PIXELS;
      const [[x0, y0], [x1, y1]] = [this.#point(start), this.#point(event)];
      if (dragged) this.draw([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
    };
    element.onpointerup = element.onpointercancel = (event) => {
      const box = start && dragged && event.type === "pointerup" && this.box;
      if (start) this.draw(before);
      start = null;
      if (box?.[2] && box[3]) this.onBox(box);
    };
    element.onclick = (event) => !(dragged && event.detail); // a drag on a link does not follow it
  }

  #onKey(event) {
    const { width: right, height: bottom } = this.size;
    if (event.key === "Enter" && this.box) this.onBox(this.box);
    if (event.key === "Escape") this.draw(null);
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const step = Math.ceil(Math.max(right, bottom) * KEY_STEP);
    const [dx, dy] = ARROWS[event.key].map((sign) => sign * step);
    const [x, y, width, height] = this.box ?? [right / 4, bottom / 4, right / 2, bottom / 2].map(Math.round);
    this.draw(
      event.shiftKey
        ? [x, y, clamp(width + dx, step, right - x), clamp(height + dy, step, bottom - y)]
        : [clamp(x + dx, 0, right - width), clamp(y + dy, 0, bottom - height), width, height],
    );
  }
}
