// The controls of one layer.

import { el } from "../dom.js";
import { paced } from "./api.js";
import { along } from "./camera.js";
import { colorRow, colorWell, openRange, rangeOf, refitted } from "./colors.js";
import { bound, checkBox, dial, menu, rangeBoxes, refresh, row, section, segments, slider } from "./controls.js";
import { fieldRows, scalarsOf } from "./fields.js";
import { setLog } from "./logscale.js";
import { Scale, clamp, format, unlimited } from "./numbers.js";
import { planeRows } from "./places.js";
import { Shapes, shapesOf } from "./shapes.js";
import { TransferEditor } from "./transfer.js";

/** @import {Child} from "../dom.js" */
/** @import {Session} from "./session.js" */
/** @import {Box, Layer, Pair} from "./types.js" */

/**
 * What decides which controls a layer has. While it stays the same they need only be refreshed.
 * @param {Layer} layer
 */
export function shapeOf(layer) {
  const present = [layer.color, layer.colors, layer.categories, layer.clip, layer.threshold].map(Boolean);
  return JSON.stringify([layer.kind, layer.field, layer.color_by, layer.threshold_field, Boolean(layer.log), layer.colormap?.endsWith(".json"), present, shapesOf(layer)]);
}

export class Properties {
  element = el("div", { className: "properties" });
  #session;
  #layer;
  #signal;

  /**
   * @param {Session} session
   * @param {Layer} layer
   * @param {AbortSignal} signal says that the controls are gone
   */
  constructor(session, layer, signal) {
    this.#session = session;
    this.#layer = layer;
    this.#signal = signal;
    if (!session.startup.kinds[layer.kind].shows_field) {
      const well = colorWell(() => layer.color ?? [1, 1, 1], (color) => this.#set({ color, colors: undefined, colormap: undefined }, true));
      this.element.append(el("div", { className: "stack" }, row("Colour", well)));
      return;
    }
    const lighting = checkBox("Lighting", () => layer.shade ?? false, (shade) => this.#set({ shade }));
    const bar = !layer.color && checkBox("Colour bar", () => layer.colorbar ?? true, (colorbar) => this.#set({ colorbar }));
    this.element.append(
      el("div", { className: "stack" }, ...this.#fieldRows("Field", "field"), ...this.#geometry(), ...this.#colors(), this.#opacity(), row("Show", lighting, bar)),
      section("Cut away", Boolean(layer.clip ?? layer.threshold), ...this.#clip(), ...this.#threshold()),
    );
  }

  /** @param {keyof Layer} key one that only some kinds of layer take */
  #takes(key) {
    return this.#session.startup.kinds[this.#layer.kind].keys.includes(key);
  }

  /**
   * @param {Partial<Layer>} changes
   * @param {boolean} [moving]
   */
  #set(changes, moving = false) {
    this.#session.edit(() => Object.assign(this.#layer, changes), moving);
  }

  /**
   * @param {string} label
   * @param {() => Scale} scale
   * @param {() => number} get
   * @param {(value: number) => Partial<Layer>} changes
   */
  #dial(label, scale, get, changes) {
    return dial(label, scale, get, (value, moving) => this.#set(changes(value), moving));
  }

  /** @param {{field: string, curve?: boolean, colors?: boolean, value?: boolean}} shows */
  #editor(shows) {
    return new TransferEditor(this.#session, this.#layer, shows, this.#signal, () => refresh(this.element));
  }

  /**
   * @param {string} label
   * @param {"field" | "color_by"} key
   */
  #fieldRows(label, key) {
    const layer = this.#layer;
    const choose = (/** @type {string} */ field) => void this.#session.rechoose(layer, this.#changesFor(key, field));
    const none = key === "color_by" || !layer.field ? "None" : undefined;
    return fieldRows(label, scalarsOf(this.#session.sourceOf(layer)), () => layer[key] ?? "", choose, none);
  }

  /**
   * @param {"field" | "color_by"} key
   * @param {string} field
   * @returns {Partial<Layer>}
   */
  #changesFor(key, field) {
    const layer = this.#layer;
    const colormap = layer.categories ? undefined : layer.colormap;
    const recolored = { ...openRange, log: undefined, label: undefined, color: undefined, held: undefined, colormap };
    if (key === "color_by") return { ...recolored, color_by: field || undefined, colormap: field ? colormap : undefined };
    const keepsColors = this.#takes("color_by") && (layer.color_by ?? layer.color);
    return { ...(keepsColors ? {} : recolored), field, value: undefined, extinction: undefined, threshold: layer.threshold_field ? layer.threshold : undefined };
  }

  /** @returns {Child[]} */
  #geometry() {
    const hasLines = this.#session.lineage(this.#layer.source).some(({ keys }) => ["streamlines", "contour"].includes(keys.filter));
    const shapes = new Shapes(this.#session, this.#layer);
    return [
      hasLines && !this.#takes("radius") && this.#dial("Lines", () => new Scale([1, 10]), () => this.#layer.line_width ?? 2, (line_width) => ({ line_width })),
      ...(this.#takes("value") ? this.#value() : []),
      ...(this.#takes("normal") ? this.#plane() : []),
      ...(this.#takes("radius") ? shapes.radius() : []),
      ...(this.#takes("bonds") ? shapes.atoms() : []),
      ...(this.#takes("edges") && !hasLines ? shapes.edges() : []),
      this.#takes("method") && this.#method(),
      ...(this.#takes("color_by") ? this.#fieldRows("Colour by", "color_by") : []),
    ];
  }

  /** A volume's is among the controls of its transfer function. */
  #opacity() {
    const isSheet = this.#takes("opacity") && !this.#takes("extinction");
    return isSheet && this.#dial("Opacity", () => new Scale([0, 1]), () => this.#layer.opacity ?? 1, (opacity) => ({ opacity: opacity < 1 ? Math.max(opacity, 0) : undefined }));
  }

  #method() {
    const layer = this.#layer;
    const choose = (/** @type {string} */ method) => void this.#session.rechoose(layer, { ...openRange, log: undefined, label: undefined, held: undefined, method });
    return row("Project", segments([["sum", "Sum"], ["mean", "Mean"], ["max", "Maximum"]], () => layer.method ?? "sum", choose));
  }

  #value() {
    const layer = this.#layer;
    const editor = this.#editor({ field: layer.field ?? "", value: true });
    return [editor.element, this.#dial("Value", () => editor.scale, () => layer.value ?? 0, (value) => ({ value }))];
  }

  #plane() {
    const [layer, session] = [this.#layer, this.#session];
    const bounds = () => session.sourceOf(layer).bounds;
    return planeRows(session, bounds, () => ({ origin: layer.origin ?? bounds()[0], normal: layer.normal ?? along(2) }), (changes, moving) => this.#set(changes, moving));
  }

  /** @returns {Child[]} */
  #colors() {
    const [layer, session] = [this.#layer, this.#session];
    const [isVolume, range] = [this.#takes("extinction"), rangeOf(layer)];
    const field = layer.color_by ?? layer.field;
    if (!field || !(isVolume || range)) return [colorRow(session, layer)];
    const editor = this.#editor({ field, curve: isVolume, colors: Boolean(range) });
    const log = checkBox("Log", () => layer.log ?? false, (log) => setLog(session, layer, log));
    const follow = checkBox("Follow", () => layer.follow ?? false, (on) => session.rechoose(layer, { ...refitted(layer), follow: on || undefined, held: !on || Boolean(layer.colors) }, false));
    follow.title = "Choose the range and opacity again at each time step";
    bound(follow, () => (follow.hidden = session.steps === 1));
    const auto = el("button", { name: "auto", title: "Choose the range and opacity that suit this time step", onclick: () => session.rechoose(layer, { ...refitted(layer), held: layer.held || session.steps > 1 }, false) }, "Auto");
    return [
      colorRow(session, layer),
      editor.element,
      isVolume && el("p", { className: "hint" }, "The curve is opacity. Drag its points, click to add one, double-click to remove one."),
      range && row("Range", ...rangeBoxes(() => rangeOf(layer) ?? range, (ends) => this.#setRange(editor, ends))),
      row("Scale", log, follow, auto),
      isVolume && this.#dial("Opacity", () => new Scale([0.03, 30], true), () => layer.opacity ?? 1, (opacity) => ({ opacity })),
      isVolume && this.#dial("Ray step", () => new Scale([1 / 32, 4], true), () => layer.step ?? 1, (step) => ({ step })),
    ];
  }

  /**
   * @param {TransferEditor} editor
   * @param {Pair} range
   */
  #setRange(editor, range) {
    if (range[0] === range[1]) return "The two ends must differ.";
    if (range[0] <= 0 && this.#layer.log) return "On a log scale it must be above 0.";
    return this.#session.edit(() => editor.setRange(range));
  }

  /** A wall at the end of its slider has no limit, so that it cuts nothing from steps at which the data is larger. */
  #clip() {
    const layer = this.#layer;
    const source = this.#session.sourceOf(layer);
    /** @type {Box} */
    const everywhere = [[-unlimited, -unlimited, -unlimited], [unlimited, unlimited, unlimited]];
    const toggle = checkBox("Outside a box", () => Boolean(layer.clip), (on) => this.#set({ clip: on ? everywhere : undefined }));
    /** @type {(axis: number, side: number) => HTMLElement} */
    const wall = (axis, side) => {
      const scale = () => new Scale([source.bounds[0][axis], source.bounds[1][axis]]);
      const place = () => (layer.clip ?? everywhere)[side][axis];
      const move = (/** @type {number} */ to) => {
        const clip = structuredClone(layer.clip ?? everywhere);
        clip[side][axis] = to === source.bounds[side][axis] ? everywhere[side][axis] : side ? Math.max(to, clip[0][axis]) : Math.min(to, clip[1][axis]);
        this.#set({ clip }, true);
      };
      const control = slider(scale, () => clamp(place(), scale().low, scale().high), move);
      control.ariaLabel = `${side ? "Greatest" : "Least"} ${"xyz"[axis]}`;
      // Where the two thumbs meet, the one on top is the one with more room to move.
      return bound(el("span", {}, control), () => control.classList.toggle("raised", side === 0 && scale().position(place()) > 0.5));
    };
    return [toggle, ...(layer.clip ? [0, 1, 2].map((axis) => row("xyz"[axis], el("div", { className: "interval" }, wall(axis, 0), wall(axis, 1)))) : [])];
  }

  #threshold() {
    const [layer, session] = [this.#layer, this.#session];
    const fields = scalarsOf(session.sourceOf(layer)).flatMap(([, group]) => group);
    const keepAll = (/** @type {string} */ field) => this.#set({ threshold: [-unlimited, unlimited], threshold_field: field });
    const toggle = checkBox("Outside a range of values", () => Boolean(layer.threshold), (on) =>
      on ? keepAll(layer.color_by ?? layer.field ?? fields[0].field) : this.#set({ threshold: undefined, threshold_field: undefined }),
    );
    const { threshold } = layer;
    if (!threshold) return [toggle];
    const tested = layer.threshold_field ?? layer.field ?? "";
    const names = new Map([[tested, tested], ...fields.map((f) => /** @type {[string, string]} */ ([f.field, f.label]))]);
    const extent = el("p", { className: "hint" });
    const measure = paced(async () => {
      const h = await session.histogram(layer, tested).catch(() => undefined); // the stage says what is wrong with a step
      extent.textContent = h?.counts.length ? `Its values run from ${[h.min, h.max].map((end) => format(end, Math.min(Math.abs(end), h.max - h.min))).join(" to ")}.` : "";
    }, 700);
    session.on(["data"], measure, this.#signal);
    measure();
    const ends = rangeBoxes(() => layer.threshold ?? threshold, (threshold) => this.#set({ threshold }), true);
    return [toggle, row("Of", menu([...names], () => tested, keepAll)), row("Keep", ...ends), extent];
  }
}
