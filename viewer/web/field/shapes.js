// The controls of a layer's radii, bonds, periodic images and edges.

import { colorWell } from "./colors.js";
import { checkBox, dial, menu, numberBox, row, segments, textBox } from "./controls.js";
import { Scale } from "./numbers.js";

/** @import {Child} from "../dom.js" */
/** @import {Session} from "./session.js" */
/** @import {Layer, Vec} from "./types.js" */

/**
 * What decides which of these controls a layer has.
 * @param {Layer} layer
 */
export const shapesOf = (layer) => [typeof layer.radius, layer.bonds && typeof layer.bonds, layer.edges];

/** @param {Record<string, number>} table as a flag of oriel render spells it */
const spelled = (table) => Object.entries(table).map(([name, length]) => `${name}=${length}`).join(", ");

const byTable = "\0";

export class Shapes {
  #session;
  #layer;

  /**
   * @param {Session} session
   * @param {Layer} layer
   */
  constructor(session, layer) {
    this.#session = session;
    this.#layer = layer;
  }

  /**
   * @param {Partial<Layer>} changes
   * @param {boolean} [moving]
   */
  #set(changes, moving = false) {
    this.#session.edit(() => Object.assign(this.#layer, changes), moving);
  }

  /** @param {Partial<Layer>} changes which the server checks, completes and spells in its own way */
  async #choose(changes) {
    await this.#session.rechoose(this.#layer, changes);
    const chosen = await this.#session.complete(this.#layer).catch(() => undefined); // rechoose has said what is wrong
    if (chosen) this.#set({ radius: chosen.radius, bonds: chosen.bonds });
  }

  /**
   * A dial round the value that a key has now.
   * @param {string} label
   * @param {"radius" | "radius_scale" | "bonds" | "bond_radius"} key
   * @param {[number, number]} factors of the least and the greatest value
   */
  #dial(label, key, factors) {
    const now = () => Number(this.#layer[key] ?? 1);
    const scale = new Scale([now() * factors[0], now() * factors[1]], true);
    return dial(label, () => scale, now, (value, moving) => this.#set({ [key]: value }, moving));
  }

  /**
   * A box for a table such as H=0.3, O=0.7.
   * @param {string} label
   * @param {"radius" | "bonds"} key
   */
  #table(label, key) {
    const text = () => (typeof this.#layer[key] === "object" ? spelled(this.#layer[key]) : "");
    return row(label, textBox(text, (typed) => void this.#choose({ [key]: typed })));
  }

  /** @returns {Child[]} */
  radius() {
    const layer = this.#layer;
    const source = this.#session.sourceOf(layer);
    const now = () => (typeof layer.radius === "string" ? layer.radius : typeof layer.radius === "object" ? byTable : "");
    const options = new Map([["", "One radius"], ...source.fields.map((f) => /** @type {[string, string]} */ ([f.field, f.label]))]);
    if (source.kinds) options.set(byTable, "A table");
    if (!options.has(now())) options.set(now(), now());
    const choose = (/** @type {string} */ by) => {
      const { bounds, points } = source;
      const usual = Number((Math.hypot(...bounds[1].map((high, axis) => high - bounds[0][axis])) / Math.cbrt(points) / 5 || 1).toPrecision(2));
      void this.#choose({ radius: by === byTable ? Object.fromEntries((source.kinds ?? []).map((kind) => [kind, usual])) : by || usual, radius_scale: undefined });
    };
    return [
      row("Size by", menu([...options], now, choose)),
      typeof layer.radius === "object" && this.#table("Radii", "radius"),
      typeof layer.radius === "number" ? this.#dial("Radius", "radius", [0.1, 5]) : this.#dial("Radius ×", "radius_scale", [0.1, 5]),
    ];
  }

  /** @returns {Child[]} */
  atoms() {
    const layer = this.#layer;
    // Balls are smaller between sticks, so a radius that is a number is chosen again.
    const radius = () => (typeof layer.radius === "number" ? undefined : layer.radius);
    const toggle = checkBox("Bonds", () => Boolean(layer.bonds), (bonds) => void this.#choose({ bonds, bond_radius: undefined, bond_color: undefined, radius: radius() }));
    const found = () => (typeof layer.bonds === "object" ? spelled(layer.bonds) : String(layer.bonds));
    const find = textBox(found, (typed) => void this.#choose({ bonds: Number(typed) || typed }));
    find.title = "file, covalent, a cut-off, or cut-offs such as O-H=1.2, C-C=1.7";
    return [
      row("Draw", toggle),
      ...(layer.bonds ? [row("Found by", find), this.#dial("Thickness", "bond_radius", [0.2, 4])] : []),
      this.#session.sourceOf(layer).periodic && row("Replicate", ...[0, 1, 2].map((axis) => this.#images(axis))),
    ];
  }

  /** @param {number} axis */
  #images(axis) {
    const counts = () => this.#layer.replicate ?? [1, 1, 1];
    const set = (/** @type {number} */ count) =>
      Number.isInteger(count) && count >= 1 ? void this.#choose({ replicate: /** @type {Vec} */ (counts().with(axis, count)) }) : "Type a whole number, from 1.";
    return Object.assign(numberBox(() => counts()[axis], set), { className: "number coordinate", ariaLabel: `Images along ${"abc"[axis]}` });
  }

  /** @returns {Child[]} */
  edges() {
    const layer = this.#layer;
    const choose = (/** @type {string} */ way) => this.#set({ edges: way === "feature" ? way : way === "true" || undefined, feature_angle: undefined, edge_color: way === "false" ? undefined : layer.edge_color });
    const well = colorWell(() => layer.edge_color ?? [0.1, 0.1, 0.12], (edge_color) => this.#set({ edge_color }, true));
    return [
      row("Edges", segments([["false", "None"], ["true", "All"], ["feature", "Feature"]], () => String(layer.edges ?? false), choose), Boolean(layer.edges) && well),
      layer.edges === "feature" && dial("Angle", () => new Scale([1, 90]), () => layer.feature_angle ?? 30, (feature_angle, moving) => this.#set({ feature_angle }, moving)),
    ];
  }
}
