// A picture with a box on it, and the ways to draw that box.

import { h, icon } from "./dom.js";

const DRAG_PIXELS = 8;
/** On screen, a box's shorter and longer side must reach these. Anything less is a click that slipped. */
const LEAST_BOX_PIXELS = [10, 24];
const KEY_STEP = 1 / 40;
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Frame {
  #armer = null;
  #isArmed = false;

  /** Fills `element`. Boxes are [x, y, width, height] in a picture of `size`, whatever the size of `image`. */
  constructor(element, image, size, box, onBox) {
    Object.assign(this, { element, size, onBox });
    this.overlay = h("svg", { viewBox: `0 0 ${size.width} ${size.height}` });
    element.append(image, this.overlay);
    element.style.setProperty("--ratio", clamp(size.width / size.height, 0.64, 2.4));
    this.draw(box);
    if (onBox) this.#followPointer();
  }

  /** One that is there to be cropped, also by touch and by keyboard. */
  static large(...settings) {
    const label = "The picture. Arrow keys move a box, and resize it with Shift. Enter takes the box.";
    const element = h("div.frame.large", { tabindex: 0, role: "application", "aria-label": label });
    const frame = new Frame(element, ...settings);
    element.addEventListener("keydown", (event) => event.target === element && frame.#onKey(event));
    const onclick = () => frame.#arm(!frame.#isArmed);
    frame.#armer = h("button.chip.arm", { type: "button", onclick }, icon("box"), "Draw a box");
    frame.#arm(false);
    element.append(frame.#armer);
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

  /** A finger scrolls the page, unless the button has asked for a box. */
  #arm(isArmed) {
    this.#isArmed = isArmed;
    this.#armer?.setAttribute("aria-pressed", isArmed);
  }

  #followPointer() {
    const { element } = this;
    let start, before, isBox;
    element.onpointerdown = (event) => {
      const scrolls = event.pointerType === "touch" && !this.#isArmed;
      start = event.button || scrolls || !event.isPrimary || event.target.closest("button") ? null : event;
      [before, isBox] = [this.box, false];
      if (start) element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      if (event.pointerId !== start?.pointerId) return;
      const [[x0, y0], [x1, y1]] = [this.#point(start), this.#point(event)];
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
      const sides = box.slice(2).map((side) => side * this.overlay.getScreenCTM().a);
      isBox = Math.min(...sides) >= LEAST_BOX_PIXELS[0] && Math.max(...sides) >= LEAST_BOX_PIXELS[1];
      this.draw(Math.max(...sides) > DRAG_PIXELS ? box : before);
    };
    element.onpointerup = element.onpointercancel = (event) => {
      if (event.pointerId !== start?.pointerId) return;
      const { box } = this;
      start = null;
      this.draw(before);
      if (!isBox || event.type !== "pointerup") return;
      this.#arm(false);
      this.onBox(box);
    };
    element.onclick = (event) => !(isBox && event.detail); // a drag on a link does not follow it
  }

  #onKey(event) {
    const { width: right, height: bottom } = this.size;
    if (event.key === "Enter" && this.box) {
      event.preventDefault(); // or it would also submit a dialog that the box opens
      this.onBox(this.box);
    }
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
