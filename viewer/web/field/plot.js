// The plot of one scalar against the simulation's step.

import { el, svg } from "../dom.js";
import { Scale, clamp, format } from "./numbers.js";

/** @import {Interval, Scalar} from "./types.js" */

const [width, height] = [236, 60];
const recentSteps = 1000;

export class Plot {
  /** @type {Record<"recent" | "all", Interval[]>} */
  #history = { recent: [], all: [] };
  /** @type {Interval[]} */
  #shown = [];
  /** @type {number | undefined} where the pointer is, from 0 to 1 */
  #pointer;
  #reading = el("output");
  #line = svg("path", { class: "line" });
  #gaps = svg("path", { class: "gaps" });
  #changes = svg("path", { class: "changes" });
  #cursor = svg("path", { class: "cursor" });
  #labels = [el("span"), el("span")];

  /** @param {string} name */
  constructor(name) {
    const drawing = svg("svg", { viewBox: `0 -4 ${width} ${height + 8}`, role: "img", "aria-label": `${name} against the step` }, this.#gaps, this.#changes, this.#line, this.#cursor);
    drawing.onpointermove = (event) => this.#point(clamp(event.offsetX / drawing.clientWidth, 0, 1));
    drawing.onpointerleave = () => this.#point(undefined);
    this.element = el("figure", { className: "plot" }, el("figcaption", {}, el("span", { title: name }, name), this.#reading), drawing, el("div", { className: "limits" }, ...this.#labels));
  }

  /** @param {Scalar} scalar whose intervals replace those from their first step on */
  add({ recent, all }) {
    /** @type {(old: Interval[], news: Interval[]) => Interval[]} */
    const joined = (old, news) => old.filter(([first]) => first < news[0][0]).concat(news);
    this.#history = { recent: joined(this.#history.recent, recent).slice(-recentSteps), all: joined(this.#history.all, all) };
  }

  /**
   * @param {"recent" | "all"} which
   * @param {number[]} changes the steps at which a parameter changed
   */
  draw(which, changes) {
    const shown = (this.#shown = this.#history[which]);
    const finite = shown.flatMap(([, , min, max]) => [min, max]).filter((value) => value !== null);
    const across = (this.across = new Scale([shown[0][0], shown[shown.length - 1][1]]));
    const [least, most] = [Math.min(...finite), Math.max(...finite)];
    // Rounding errors of a steady value are not blown up to fill the plot.
    const [middle, span] = [(least + most) / 2, Math.max(most - least, 1e-6 * Math.abs(most)) || 1];
    const x = (/** @type {number} */ step) => (width * across.position(step)).toFixed(1);
    const y = (/** @type {number} */ value) => (height * (0.5 - ((value - middle) / span || 0))).toFixed(1);

    // Each interval is a stroke from its least value to its greatest, so that no spike is lost.
    const strokes = shown.map(([first, last, min, max, gap], i) => {
      const joins = i > 0 && !gap && !shown[i - 1][4];
      return min === null || max === null ? "" : `${joins ? "L" : "M"}${x((first + last) / 2)} ${y(min)}V${y(max)}`;
    });
    this.#line.setAttribute("d", strokes.join(""));
    // The line's round ends would close a short gap, so gaps are marked too.
    this.#gaps.setAttribute("d", shown.map(([first, last, , , gap]) => (gap ? `M${x(first)} -4H${x(last)}v${height + 8}H${x(first)}z` : "")).join(""));
    this.#changes.setAttribute("d", changes.filter((step) => step >= across.low).map((step) => `M${x(step)} -4v${height + 8}`).join(""));
    const steady = least === most && !shown.some((interval) => interval[4]);
    this.#labels[0].textContent = steady ? "steady" : finite.length ? extremes(least, most, 10 * span) : "";
    this.#labels[1].textContent = `steps ${across.low}–${across.high}`;
    this.#point(this.#pointer);
  }

  /** @param {number | undefined} position */
  #point(position) {
    this.#pointer = position;
    const wanted = this.across?.value(position ?? 1) ?? 0;
    const { recent } = this.#history;
    const [first, last, min, max] = position === undefined ? recent[recent.length - 1] : (this.#shown.findLast(([step]) => step <= wanted) ?? this.#shown[0]);
    const where = position === undefined ? "" : ` at ${first}${last > first ? `–${last}` : ""}`;
    this.#reading.textContent = (min === null || max === null ? "not finite" : extremes(min, max, Math.max(-min, max) / 10)) + where;
    this.#cursor.setAttribute("d", position === undefined ? "" : `M${width * position} -4v${height + 8}`);
  }
}

/**
 * @param {number} least
 * @param {number} most
 * @param {number} span see format
 */
function extremes(least, most, span) {
  // A small end beside a large one keeps its own digits, and is not written as 0.
  const write = (/** @type {number} */ value) => format(value, Math.min(span, 10 * Math.abs(value)));
  return least === most ? write(least) : `${write(least)} to ${write(most)}`;
}
