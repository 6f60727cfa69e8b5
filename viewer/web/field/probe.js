// A pin in the data that tells the values there, and goes on telling them as time passes.

import { el, fill, iconButton, toast } from "../dom.js";
import { complain, paced } from "./api.js";
import { centre, project } from "./camera.js";
import { format, spell, withUnits } from "./numbers.js";

/** @import {Session} from "./session.js" */
/** @import {ProbeResult} from "./types.js" */

export class Probe {
  #card = el("div", { className: "card" });
  element = el("div", { className: "probe", hidden: true, role: "status" }, this.#card);
  /** @type {ProbeResult | null} */
  #reading = null;
  #picks = 0;
  /** The filters that made what is pinned. The pin is of one cell, which other settings do not make. */
  #madeBy = "";
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    session.on(["picture"], () => this.#place());
    session.on(["data", "look"], paced(() => this.#measureAgain(), 300));
  }

  /**
   * Pins what is under a click. A double click also makes it the centre of turning.
   * @param {MouseEvent} click on the canvas
   */
  async pick(click) {
    const session = this.#session;
    const box = /** @type {Element} */ (click.target).getBoundingClientRect();
    const [width, height] = session.view.image.size;
    const pixel = [((click.clientX - box.x) / box.width) * width, ((click.clientY - box.y) / box.height) * height].map(Math.floor);
    const pick = ++this.#picks;
    try {
      /** @type {ProbeResult | null} */
      const reading = await session.api.ask("probe", { view: session.shown(), pixel });
      if (pick !== this.#picks) return;
      if (!reading && !this.#reading) toast("Nothing is drawn there. Click on the data to probe it.");
      this.#show(reading);
      if (reading && click.detail === 2) session.move(centre(session.view.camera, reading.at), false);
    } catch (error) {
      complain(error);
    }
  }

  clear() {
    this.#picks++;
    this.#show(null);
  }

  async #measureAgain() {
    const old = this.#reading;
    if (!old) return;
    if (this.#lineageOf(old) !== this.#madeBy) return this.#show(null);
    const question = { view: this.#session.shown(), earlier: old };
    // Old values must not pass for new ones. The stage says what is wrong.
    const reading = await this.#session.api.ask("probe", question).catch(() => ({ ...old, values: [] }));
    if (this.#reading === old) this.#show(reading);
  }

  /** @param {ProbeResult} reading */
  #lineageOf({ source }) {
    return JSON.stringify(this.#session.lineage(source).map(({ keys }) => keys));
  }

  /** @param {ProbeResult | null} reading */
  #show(reading) {
    this.#reading = reading;
    if (reading) {
      this.#madeBy = this.#lineageOf(reading);
      const number = (/** @type {number} */ value) => (Number.isInteger(value) ? spell(value) : format(value, value / 100));
      const rows = reading.values.flatMap(({ field, value, units }) => [el("dt", {}, field), el("dd", {}, value === null ? "no value" : withUnits(number(value), units))]);
      const where = reading.at.map((x, axis) => withUnits(format(x, this.#session.size / 10), reading.units[axis])).join(", ");
      fill(this.#card, el("dl", {}, ...rows, el("dt", {}, "at"), el("dd", { className: "muted" }, where)), iconButton("close", "Remove the probe (Esc)", () => this.clear()));
    }
    this.#place();
  }

  #place() {
    const camera = this.#session.picture?.camera;
    const at = this.#reading && camera && project(camera, this.#reading.at);
    this.element.hidden = !at;
    if (!at) return;
    const [width, height] = this.#session.view.image.size;
    Object.assign(this.element.style, { left: `${50 + (100 * at[0] * height) / width}%`, top: `${50 - 100 * at[1]}%` });
    const room = (this.element.parentElement?.clientWidth ?? 0) - this.element.offsetLeft;
    this.#card.style.left = `${Math.min(10, room - this.#card.offsetWidth - 4)}px`;
    this.element.classList.toggle("downwards", at[1] > 0.3);
  }
}
