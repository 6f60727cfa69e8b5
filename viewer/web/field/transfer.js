// The transfer-function editor: a field's histogram, with the layer's opacity curve, colour range or
// isovalue over it as handles.

import { el, fill, svg } from "../dom.js";
import { paced } from "./api.js";
import { css, hold, passedEnds, rampOf, rangeOf, setRange } from "./colors.js";
import { bound } from "./controls.js";
import { Scale, clamp, format } from "./numbers.js";

/** @import {Session} from "./session.js" */
/** @import {Histogram, Layer, Pair} from "./types.js" */

/** @typedef {{kind: "point" | "end" | "value", index: number, x: number, y: number}} Handle */

// The drawing's own coordinates, which are CSS pixels in the usual sidebar.
const [width, left, right, top] = [276, 7, 269, 8];
const reach = 11; // from a handle, within which a press takes it
const bars = 131;
let gradients = 0;

export class TransferEditor {
  /** @type {Histogram | undefined} */
  #histogram;
  /** The values across the drawing, and the extinction at its top. Both hold still during a drag. */
  scale = new Scale([0, 1]);
  #ceiling = 0;
  /** @type {Handle | undefined} */
  #chosen;
  #dragging = false;
  /** Whether the last press made a point, and whether the first of a double-click did, which then must not remove it. */
  #pressAdded = false;
  #clickAdded = false;
  #gradient = `ramp-${gradients++}`;
  #session;
  #layer;
  #shows;
  #floor;
  #drawing;

  /**
   * @param {Session} session
   * @param {Layer} layer
   * @param {{field: string, curve?: boolean, colors?: boolean, value?: boolean}} shows
   * @param {AbortSignal} signal says that the editor is gone
   * @param {() => void} onscale called when a histogram has changed the scale
   */
  constructor(session, layer, shows, signal, onscale) {
    this.#session = session;
    this.#layer = layer;
    this.#shows = shows;
    this.#floor = shows.curve ? 112 : 56;
    const drawing = (this.#drawing = svg("svg", { viewBox: `0 0 ${width} ${this.#floor + (shows.colors ? 38 : 18)}`, tabindex: 0, role: "application" }));
    drawing.ariaLabel = `Histogram of ${shows.field}. [ and ] choose a handle, the arrows move it, and Delete removes a point.`;
    drawing.onpointerdown = (event) => this.#press(event);
    drawing.onpointermove = (event) => {
      if (this.#dragging) this.#moveTo(...this.#place(event));
      else drawing.dataset.over = this.#handleAt(...this.#place(event))?.kind ?? "";
    };
    drawing.onlostpointercapture = () => {
      this.#dragging = false;
      this.#draw();
    };
    drawing.onclick = ({ detail }) => {
      if (detail === 1) this.#clickAdded = this.#pressAdded;
    };
    drawing.ondblclick = (event) => {
      if (!this.#clickAdded) this.#remove(event);
    };
    drawing.oncontextmenu = (event) => this.#remove(event);
    drawing.onkeydown = (event) => this.#key(event);
    this.element = el("div", { className: "transfer" }, bound(drawing, () => this.#draw()));

    const load = paced(async () => {
      if (signal.aborted) return;
      // The stage says what is wrong with a step.
      this.#histogram = await session.histogram(layer, shows.field, this.#log()).catch(() => undefined);
      this.#draw();
      onscale();
    }, 700);
    session.on(["data"], load, signal);
    load();
  }

  #log() {
    return Boolean(this.#layer.log && (this.#shows.colors || this.#shows.curve));
  }

  /** @returns {Pair | undefined} the least and greatest value in the data */
  extent() {
    const h = this.#histogram;
    if (!h?.counts.length) return undefined;
    return this.#log() ? [10 ** h.min, 10 ** h.max] : [h.min, h.max];
  }

  /**
   * Sets the colours' range, and marks the ends that the data passes.
   * @param {Pair} range
   */
  setRange(range) {
    setRange(this.#layer, range);
    this.#layer.extend = passedEnds(range, this.extent() ?? range, this.#log());
  }

  /** Shows all of the data, unless outliers would squeeze the colours' range into a corner. */
  #rescale() {
    const [layer, log] = [this.#layer, this.#log()];
    const range = this.#shows.colors ? rangeOf(layer) : undefined;
    const value = this.#shows.value && layer.value !== undefined ? [layer.value] : [];
    const ends = [...(this.extent() ?? []), ...(range ?? []), ...value];
    let [low, high] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [1, 10];
    if (range && range[0] < range[1]) {
      const around = new Scale(range, log);
      const [from, to] = [Math.max(low, around.value(-1)), Math.min(high, around.value(2))];
      if (this.#shareOutside(from, to) < 0.1) [low, high] = [from, to];
    }
    this.scale = new Scale(low < high ? [low, high] : log ? [low / 10, low * 10] : [low - 1, low + 1], log);
    const densest = Math.max(0, ...this.#points().map((point) => point[1]));
    if (densest > this.#ceiling || densest < this.#ceiling / 50) this.#ceiling = 1.5 * densest || 20 / this.#session.size;
  }

  /**
   * @param {number} low
   * @param {number} high
   */
  #shareOutside(low, high) {
    const bins = new Scale(this.extent() ?? [low, high], this.#log());
    let [outside, all] = [0, 0];
    this.#histogram?.counts.forEach((count, bin, counts) => {
      all += count;
      if (bins.value((bin + 1) / counts.length) < low || bins.value(bin / counts.length) > high) outside += count;
    });
    return outside / Math.max(all, 1);
  }

  #points() {
    return (this.#shows.curve && this.#layer.extinction) || [];
  }

  /** @param {number} value */
  #x(value) {
    return left + (right - left) * this.scale.position(value);
  }

  /** @param {number} extinction */
  #y(extinction) {
    return this.#floor - ((this.#floor - top) * extinction) / this.#ceiling;
  }

  /** @returns {Handle[]} */
  #handles() {
    const { value } = this.#layer;
    const ends = (this.#shows.colors && rangeOf(this.#layer)) || [];
    /** @type {(kind: Handle["kind"], index: number, value: number, y: number) => Handle} */
    const handle = (kind, index, value, y) => ({ kind, index, x: clamp(this.#x(value), left, right), y });
    return [
      ...this.#points().map(([value, extinction], i) => handle("point", i, value, this.#y(extinction))),
      ...ends.map((end, i) => handle("end", i, end, this.#floor + 15)),
      ...(this.#shows.value && value !== undefined ? [handle("value", 0, value, top)] : []),
    ];
  }

  /** @param {Handle} handle */
  #isChosen = (handle) => handle.kind === this.#chosen?.kind && handle.index === this.#chosen.index;

  /**
   * @param {MouseEvent} event
   * @returns {Pair}
   */
  #place(event) {
    const box = this.#drawing.getBoundingClientRect();
    return [((event.clientX - box.x) * width) / box.width, ((event.clientY - box.y) * width) / box.width];
  }

  /**
   * Returns the nearest handle within a distance.
   * @param {number} x
   * @param {number} y
   */
  #handleAt(x, y, within = reach, handles = this.#handles()) {
    const distance = (/** @type {Handle} */ handle) => Math.hypot(handle.x - x, handle.y - y);
    return handles.sort((a, b) => distance(a) - distance(b)).find((handle) => distance(handle) < within);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const [x, y] = this.#place(event);
    [this.#chosen, this.#pressAdded] = [this.#handleAt(x, y), false];
    if (event.button !== 0) return;
    this.#drawing.setPointerCapture(event.pointerId);
    this.#dragging = true;
    if (this.#chosen) return this.#draw();
    if (this.#shows.curve && y <= this.#floor + 3) {
      const points = this.#points();
      const value = this.scale.rounded((x - left) / (right - left));
      const index = points.filter((point) => point[0] <= value).length;
      [this.#chosen, this.#pressAdded] = [{ kind: "point", index, x, y }, true];
      this.#session.edit(() => points.splice(index, 0, [value, 0]), true);
    } else {
      const handles = this.#handles().filter((handle) => handle.kind !== "point");
      this.#chosen = handles.find((handle) => handle.kind === "value" && y <= this.#floor) ?? this.#handleAt(x, y, Infinity, handles);
    }
    this.#moveTo(x, y);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #moveTo(x, y) {
    const [chosen, layer] = [this.#chosen, this.#layer];
    if (!chosen) return;
    const value = this.scale.rounded((x - left) / (right - left));
    this.#session.edit(() => {
      const [points, range] = [this.#points(), rangeOf(layer)?.with(chosen.index % 2, value)];
      if (chosen.kind === "point") {
        const extinction = this.#ceiling * clamp((this.#floor - y) / (this.#floor - top), 0, 1);
        points[chosen.index] = [clamp(value, points[chosen.index - 1]?.[0] ?? -Infinity, points[chosen.index + 1]?.[0] ?? Infinity), Number(extinction.toPrecision(3))];
        hold(layer);
      } else if (chosen.kind === "value") {
        layer.value = value;
      } else if (range && range[0] < range[1]) {
        this.setRange([range[0], range[1]]);
      }
    }, true);
  }

  /** @param {Event} event */
  #remove(event) {
    event.preventDefault();
    const [chosen, points] = [this.#chosen, this.#points()];
    if (chosen?.kind !== "point" || points.length < 2) return;
    this.#chosen = undefined;
    this.#session.edit(() => {
      points.splice(chosen.index, 1);
      hold(this.#layer);
    });
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const handles = this.#handles();
    const at = handles.findIndex(this.#isChosen);
    const nudge = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const pixels = event.shiftKey ? 10 : 2;
    if (event.key === "Delete" || event.key === "Backspace") this.#remove(event);
    else if (event.key === "[" || event.key === "]") this.#chosen = handles.at((event.key === "]" ? at + 1 : Math.max(at, 0) - 1) % handles.length);
    else if (nudge && at >= 0) this.#moveTo(handles[at].x + pixels * nudge[0], handles[at].y + pixels * nudge[1]);
    else return;
    event.preventDefault();
    this.#draw();
  }

  #draw() {
    if (!this.#dragging) this.#rescale();
    const [floor, { low, high }] = [this.#floor, this.scale];
    const paint = `url(#${this.#gradient})`;
    const baseline = floor + (this.#shows.colors ? 36 : 15);
    /** @type {(position: number, anchor: string) => SVGElement} */
    const tick = (position, anchor) => {
      const value = this.scale.value(position);
      return svg("text", { x: left + position * (right - left), y: baseline, "text-anchor": anchor }, format(value, 10 * (this.#log() ? value : high - low)));
    };
    fill(
      this.#drawing,
      this.#colors(),
      svg("rect", { class: "plot", x: left, y: top - 4, width: right - left, height: floor - top + 4, rx: 3 }),
      svg("path", { class: "bars", d: this.#bars() }),
      ...this.#curve(paint),
      this.#shows.colors && svg("rect", { x: left, y: floor + 9, width: right - left, height: 12, rx: 2, fill: paint }),
      tick(0, "start"),
      tick(0.5, "middle"),
      tick(1, "end"),
      ...this.#handles().map((handle) => this.#mark(handle)),
    );
  }

  #colors() {
    const [x1, x2] = rangeOf(this.#layer)?.map((end) => this.#x(end)) ?? [left, right];
    const stops = rampOf(this.#session, this.#layer).map(([offset, ...rgb]) => svg("stop", { offset, "stop-color": css(rgb) }));
    return svg("linearGradient", { id: this.#gradient, gradientUnits: "userSpaceOnUse", x1, x2 }, ...stops);
  }

  /** Bars of logarithmic height, so that rare values show beside the background. */
  #bars() {
    const [extent, counts] = [this.extent(), this.#histogram?.counts];
    if (!extent || !counts) return "";
    const [bins, sums] = [new Scale(extent, this.#log()), new Array(bars).fill(0)];
    const barOf = (/** @type {number} */ bin) => Math.floor(this.scale.position(bins.value(bin / counts.length)) * (bars - 1e-6));
    counts.forEach((count, bin) => {
      for (let bar = Math.max(barOf(bin), 0); bar <= Math.min(barOf(bin + 0.999), bars - 1); bar++) sums[bar] = Math.max(sums[bar], count);
    });
    const [tallest, pitch] = [Math.log1p(Math.max(1, ...sums)), (right - left) / bars];
    return `M${left} ${this.#floor}${sums.map((sum) => `V${this.#floor - ((this.#floor - top) * Math.log1p(sum)) / tallest}h${pitch}`).join("")}V${this.#floor}z`;
  }

  /** @param {string} paint */
  #curve(paint) {
    const points = this.#handles().filter((handle) => handle.kind === "point");
    if (!points.length) return [];
    const line = `M${left} ${points[0].y}${points.map(({ x, y }) => `L${x} ${y}`).join("")}H${right}`;
    return [svg("path", { class: "area", d: `${line}V${this.#floor}H${left}z`, fill: paint }), svg("path", { class: "curve", d: line })];
  }

  /** @param {Handle} handle */
  #mark(handle) {
    const { kind, x, y } = handle;
    const shape = { point: "m-3.5 0a3.5 3.5 0 107 0a3.5 3.5 0 10-7 0", end: "m-2.5-8h5v16h-5z", value: `V${this.#floor}V${y}l-5-6h10l-5 6` }[kind];
    return svg("path", { class: `handle ${kind}${this.#isChosen(handle) ? " chosen" : ""}`, d: `M${x} ${y}${shape}` });
  }
}
