// A layer's colors: reading them, and the controls that choose them.

import { el, iconButton } from "../dom.js";
import { bound, row } from "./controls.js";
import { Scale } from "./numbers.js";

/** @import {Session} from "./session.js" */
/** @import {ColorPoint, Layer, Pair, Vec} from "./types.js" */

/** @param {number[]} rgb each from 0 to 1 */
export const css = (rgb) => "#" + rgb.map((c) => Math.round(255 * c).toString(16).padStart(2, "0")).join("");

/**
 * @param {() => Vec} get
 * @param {(rgb: Vec) => void} set
 */
export function colorWell(get, set) {
  const well = el("input", { type: "color" });
  const channel = (/** @type {number} */ at) => Number((parseInt(well.value.slice(at, at + 2), 16) / 255).toFixed(3));
  well.oninput = () => set([channel(1), channel(3), channel(5)]);
  return bound(well, () => (well.value = css(get())));
}

/**
 * The values at the ends of a layer's colours, if they run along a scale.
 * @param {Layer} layer
 * @returns {Pair | undefined}
 */
export function rangeOf({ colors, range, color, categories }) {
  if (colors) return colors.length > 1 ? [colors[0][0], colors[colors.length - 1][0]] : undefined;
  return color || categories ? undefined : range;
}

/** The keys that suit one field's values and no other's. */
export const openRange = { range: undefined, extend: undefined, colors: undefined, categories: undefined };

/**
 * What to have chosen afresh so that a layer suits the data as it is now.
 * @param {Layer} layer
 * @returns {Partial<Layer>}
 */
export const refitted = (layer) => ({ ...openRange, colors: layer.colors, extinction: undefined, log: layer.log ?? false });

/**
 * Stretches a layer's colours over a range.
 * @param {Layer} layer
 * @param {Pair} range
 */
export function setRange(layer, range) {
  const [from, to] = [new Scale(rangeOf(layer) ?? range, layer.log), new Scale(range, layer.log)];
  for (const point of layer.colors ?? []) point[0] = to.value(from.position(point[0]));
  layer.range = layer.colors ? undefined : range;
  hold(layer);
}

/**
 * Notes that the user has set a layer's colours or opacity, which the data then changes no more.
 * @param {Layer} layer
 */
export function hold(layer) {
  Object.assign(layer, { held: true, follow: undefined });
}

/**
 * The layer's key extend, for values that span an extent.
 * @param {Pair} range
 * @param {Pair} extent
 * @param {boolean} [log]
 */
export function passedEnds(range, [low, high], log) {
  const slack = log ? 0 : (range[1] - range[0]) * 1e-3;
  return [undefined, "min", "max", "both"][Number(low < range[0] - slack) + 2 * Number(high > range[1] + slack)];
}

/** @type {(points: ColorPoint[]) => ColorPoint[]} */
const reversed = (points) => points.map(([position, ...rgb]) => /** @type {ColorPoint} */ ([1 - position, ...rgb])).reverse();

/**
 * A layer's colours, at positions from 0 to 1.
 * @param {Session} session
 * @param {Layer} layer
 * @returns {ColorPoint[]}
 */
export function rampOf(session, layer) {
  if (layer.colors) {
    const scale = new Scale(rangeOf(layer) ?? [0, 1], layer.log);
    return layer.colors.map(([value, ...rgb]) => [scale.position(value), ...rgb]);
  }
  const name = layer.colormap?.toLowerCase() ?? "";
  const map = session.startup.colormaps.find((map) => map.name.toLowerCase() === name.replace(/_r$/, ""));
  if (!map) return [[0, ...(layer.color ?? /** @type {Vec} */ ([0.55, 0.58, 0.65]))]];
  return name.endsWith("_r") ? reversed(map.points) : map.points;
}

/** @param {ColorPoint[]} ramp */
export const gradient = (ramp) => `linear-gradient(90deg, ${[ramp[0], ...ramp].map(([at, ...rgb]) => `${css(rgb)} ${100 * at}%`).join(", ")})`;

/** @param {string} name of a map, or the path of a preset */
const shortName = (name) => name.replace(/^.*\/|_r$/g, "");

/** The keys that each say how a layer is coloured, and rule the others out. */
const noColors = { color: undefined, colors: undefined, colormap: undefined, categories: undefined };

/**
 * The row that picks a colour map or one colour.
 * @param {Session} session
 * @param {Layer} layer
 */
export function colorRow(session, layer) {
  const list = el("div", { className: "maps", popover: "auto" });
  /** @type {(name: string, ramp: ColorPoint[] | undefined, changes: Partial<Layer>) => HTMLElement} */
  const choice = (name, ramp, changes) => {
    const swatch = el("i");
    swatch.style.background = ramp ? gradient(ramp) : "linear-gradient(90deg, #4e79a7 25%, #f28e2b 0 50%, #59a14f 0 75%, #e15759 0)";
    const onclick = () => {
      list.hidePopover();
      session.rechoose(layer, { ...noColors, range: rangeOf(layer), preset: name.endsWith(".json") ? layer.preset : undefined, ...changes });
    };
    return el("button", { className: "quiet", value: name, onclick }, swatch, name);
  };
  list.append(
    ...session.startup.colormaps.map(({ name, points }) => choice(shortName(name), points, { colormap: name })),
    choice("categories", undefined, { colormap: "categories", range: undefined, log: undefined, follow: undefined, held: undefined }),
    choice("one colour", [[0, 0.93, 0.87, 0.76]], { color: [0.93, 0.87, 0.76], color_by: undefined }),
  );

  const [swatch, name] = [el("i"), el("span")];
  const opener = el("button", { className: "map", popoverTargetElement: list, ariaLabel: "Choose the colours" }, !layer.color && !layer.categories && swatch, name);
  opener.onclick = () => {
    const box = opener.getBoundingClientRect();
    const top = Math.max(8, Math.min(box.bottom + 4, innerHeight - 440));
    Object.assign(list.style, { top: `${top}px`, right: `${innerWidth - box.right}px`, maxHeight: `${innerHeight - top - 8}px` });
  };
  bound(opener, () => {
    swatch.style.background = gradient(rampOf(session, layer));
    name.textContent = layer.colormap ? shortName(layer.colormap) : layer.color ? "one colour" : "custom";
  });

  const { color, colormap } = layer;
  const well = color && colorWell(() => layer.color ?? color, (rgb) => session.edit(() => (layer.color = rgb), true));
  const reversible = colormap && !layer.categories && !colormap.endsWith(".json");
  const reverse = () => session.edit(() => (layer.colormap = layer.colormap?.endsWith("_r") ? layer.colormap.slice(0, -2) : `${layer.colormap}_r`));
  return row("Colours", opener, well, reversible && iconButton("reverse", "Reverse the colours", reverse), list);
}
