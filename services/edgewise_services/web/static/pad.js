// The sketch pad: mouse, pen, touch and keyboard.

import { ARROWS, clamp } from "./frame.js";
import { PAD_SIDE } from "./links.js";

const POINT_SPACING = 4;
const KEY_STEP = 16;

export class Pad {
  #strokes = [];
  #stroke = null;
  #pointer = null;
  #pen = [PAD_SIDE / 2, PAD_SIDE / 2];

  /** `onChange` gets all the strokes, whenever one ends. */
  constructor(canvas, onChange) {
    Object.assign(this, { canvas, onChange });
    canvas.onpointerdown = (event) => {
      if (event.button || this.#stroke) return; // a palm or a second finger
      canvas.setPointerCapture((this.#pointer = event.pointerId));
      this.#stroke = [];
      this.#extend(this.#point(event));
    };
    canvas.onpointermove = (event) => {
      if (event.pointerId !== this.#pointer) return;
      const moves = event.getCoalescedEvents?.() ?? [];
      this.#extend(...[...moves, event].map((move) => this.#point(move)));
    };
    canvas.onpointerup = canvas.onpointercancel = (event) =>
      event.pointerId === this.#pointer && this.#lift();
    canvas.onkeydown = (event) => this.#onKey(event);
    canvas.onfocus = () => this.#paint();
    canvas.onblur = () => (this.#stroke ? this.#lift() : this.#paint());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#paint();
    new ResizeObserver(() => {
      canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio) || 1;
      this.#paint();
    }).observe(canvas);
  }

  show(strokes) {
    this.#strokes = strokes;
    this.#paint();
  }

  #point({ clientX, clientY }) {
    const { left, top, width } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top].map((along) => onPad((along / width) * PAD_SIDE));
  }

  #extend(...points) {
    for (const [x, y] of points) {
      const last = this.#stroke.at(-1);
      if (!last || Math.hypot(x - last[0], y - last[1]) >= POINT_SPACING) this.#stroke.push([x, y]);
    }
    this.#paint();
  }

  #lift() {
    const stroke = this.#stroke;
    this.#stroke = this.#pointer = null;
    if (stroke.length > 1 || this.#strokes.length) this.onChange([...this.#strokes, stroke]);
    else this.#paint(); // a tap on the empty pad
  }

  #onKey(event) {
    const arrow = ARROWS[event.key];
    if (event.altKey || !(arrow || event.key === " ")) return;
    event.preventDefault();
    if (arrow) this.#pen = this.#pen.map((along, axis) => onPad(along + arrow[axis] * KEY_STEP));
    else if (this.#stroke) this.#lift();
    else this.#stroke = [];
    if (this.#stroke) this.#extend(this.#pen);
    else this.#paint();
  }

  #paint() {
    const context = this.canvas.getContext("2d");
    context.reset();
    context.scale(this.canvas.width / PAD_SIDE, this.canvas.width / PAD_SIDE);
    const strokeStyle = getComputedStyle(this.canvas).color;
    Object.assign(context, { strokeStyle, lineWidth: 4.5, lineCap: "round", lineJoin: "round" });
    for (const points of [...this.#strokes, this.#stroke ?? []].filter((points) => points.length)) {
      context.moveTo(...points[0]);
      for (const point of points) context.lineTo(...point);
    }
    context.stroke();
    if (this.canvas.matches(":focus-visible")) {
      context.beginPath();
      context.arc(...this.#pen, 9, 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: "#d9480f", lineWidth: 3 }).stroke();
    }
  }
}

const onPad = (along) => clamp(Math.round(along), 0, PAD_SIDE - 1);
