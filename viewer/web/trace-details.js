// The box that says what is under the pointer.

import { el, fill } from "./dom.js";
import { clamp } from "./trace-model.js";

export class Details {
  element = el("div", { className: "trace-details", hidden: true });
  /** @type {{x: number, y: number} | undefined} the pointer's place in the pane */
  pointer;
  #pane;

  /** @param {HTMLElement} pane */
  constructor(pane) {
    this.#pane = pane;
    pane.append(this.element);
    pane.addEventListener("pointermove", (event) => (this.pointer = { x: event.offsetX, y: event.offsetY }));
    pane.addEventListener("pointerleave", () => ([this.pointer, this.element.hidden] = [undefined, true]));
  }

  /**
   * Returns the pointer's place in a picture that fills the pane.
   * @param {number} scale the picture's pixels to one of the page's
   */
  inPicture(scale) {
    return this.pointer && { X: Math.floor(this.pointer.x * scale), Y: Math.floor(this.pointer.y * scale) };
  }

  /** @param {string[]} lines */
  show(lines) {
    const box = this.element;
    box.hidden = lines.length === 0 || !this.pointer;
    if (!this.pointer) return;
    fill(box, el("strong", {}, lines[0]), ...lines.slice(1).map((line) => el("div", {}, line)));
    const { x, y } = this.pointer;
    const above = Math.max(y - 12 - box.offsetHeight, -this.#pane.offsetTop);
    box.style.left = `${clamp(x + 14, 0, this.#pane.clientWidth - box.offsetWidth)}px`;
    box.style.top = `${y + 18 + box.offsetHeight < this.#pane.clientHeight ? y + 18 : above}px`;
  }
}
