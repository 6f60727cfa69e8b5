// Curves against the distance along a line, with axes, and a cursor that reads them.

import { fill, svg } from "../dom.js";
import { Scale, clamp, format, withUnits } from "./numbers.js";

/** @import {Pair, Profile} from "./types.js" */

const inks = ["#6aaaff", "#f0b653", "#56c98a", "#ff8078", "#c79bff", "#5fd4d9"];
const margin = { left: 64, right: 16, top: 8, bottom: 22 };

/** @param {number} index of a curve */
export const inkOf = (index) => inks[index % inks.length];

/**
 * Lists round numbers between the ends of a scale.
 * @param {Scale} scale
 * @param {number} most
 */
function ticks({ low, high }, most) {
  const least = (high - low) / Math.max(most, 2);
  const decade = 10 ** Math.floor(Math.log10(least));
  const gap = decade * ([1, 2, 5].find((times) => times * decade >= least) ?? 10);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 || 0 }, (_, i) => (first + i) * gap);
}

export class Chart {
  element = svg("svg", { role: "img", "aria-label": "The fields along the line" });
  /** Where the pointer is along the line, from 0 to 1. @type {number | undefined} */
  pointer;
  /** @type {Profile | undefined} */
  #profile;
  #length = 1;
  #cursor = svg("path", { class: "cursor" });

  /** @param {() => void} onpoint */
  constructor(onpoint) {
    const point = (/** @type {number | undefined} */ position) => {
      this.pointer = position === undefined ? position : clamp(position, 0, 1);
      this.#cursor.setAttribute("d", this.pointer === undefined ? "" : `M${this.#across().value(this.pointer)} ${margin.top}V${this.#up().low}`);
      onpoint();
    };
    this.element.onpointermove = (event) => point(this.#across().position(event.clientX - this.element.getBoundingClientRect().x));
    this.element.onpointerleave = () => point(undefined);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  #across() {
    return new Scale([margin.left, this.element.clientWidth - margin.right]);
  }

  #up() {
    return new Scale([this.element.clientHeight - margin.bottom, margin.top]);
  }

  /**
   * @param {Profile | undefined} profile
   * @param {number} length of its line
   */
  show(profile, length) {
    [this.#profile, this.#length] = [profile, length];
    this.#draw();
  }

  /** @param {string} field whose value at the pointer is wanted */
  readingOf(field) {
    const curve = this.#profile?.curves.find((curve) => curve.field === field);
    if (!curve || this.pointer === undefined) return "";
    const value = curve.values[Math.round(this.pointer * (curve.values.length - 1))];
    return value === null ? "no value" : withUnits(format(value, value / 10), curve.units);
  }

  /** @returns {Pair} */
  #extent() {
    const values = (this.#profile?.curves ?? []).flatMap((curve) => curve.values).filter((value) => value !== null);
    if (!values.length) return [0, 1];
    const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
    // Rounding errors of a steady value are not blown up to fill the plot.
    const room = Math.max(0.05 * (most - least), 1e-5 * Math.abs(most)) || 1;
    return [least - room, most + room];
  }

  #draw() {
    const [across, up] = [this.#across(), this.#up()];
    if (!this.#profile || across.high <= across.low) return fill(this.element);
    const [distances, values] = [new Scale([0, this.#length]), new Scale(this.#extent())];
    const y = (/** @type {number} */ value) => up.value(values.position(value)).toFixed(1);
    const rules = ticks(values, (up.low - up.high) / 24).flatMap((value) => [
      svg("path", { class: "rule", d: `M${across.low} ${y(value)}H${across.high}` }),
      svg("text", { x: across.low - 6, y: y(value), dy: 4, "text-anchor": "end" }, format(value, values.high - values.low)),
    ]);
    const marks = ticks(distances, (across.high - across.low) / 70).flatMap((distance) => {
      const x = across.value(distances.position(distance));
      const label = withUnits(format(distance, this.#length), this.#profile?.units);
      return [svg("path", { class: "rule", d: `M${x} ${up.high}V${up.low}` }), svg("text", { x, y: up.low + 15, "text-anchor": "middle" }, label)];
    });
    const curves = this.#profile.curves.map(({ values }, index) => {
      const x = (/** @type {number} */ i) => across.value(i / (values.length - 1)).toFixed(1);
      // A value between two gaps is a dot.
      const strokes = values.map((value, i) => (value === null ? "" : i > 0 && values[i - 1] !== null ? `L${x(i)} ${y(value)}` : `M${x(i)} ${y(value)}h0`));
      return svg("path", { class: "curve", stroke: inkOf(index), d: strokes.join("") });
    });
    fill(this.element, ...rules, ...marks, ...curves, this.#cursor);
  }
}
