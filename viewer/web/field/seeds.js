// Where streamlines start and arrows stand: the shapes of seeds, their controls and their handles.

import { el, iconButton } from "../dom.js";
import { add, along, diagonal, middle, sides } from "./camera.js";
import { dial, menu, row } from "./controls.js";
import { Scale, format } from "./numbers.js";
import { normalRow, pointRow, within } from "./places.js";

/** @import {Child} from "../dom.js" */
/** @import {Handle} from "./handles.js" */
/** @import {Seeds} from "./keys.js" */
/** @import {Session} from "./session.js" */
/** @import {Box, Vec} from "./types.js" */

/** @type {[shape: string, label: string][]} */
const shapes = [["sphere", "In a sphere"], ["line", "Along a line"], ["plane", "On a plane"], ["points", "At points"], ["spread", "All through the data"]];

const usualCount = 100;
const mostPoints = 16; // that get boxes and handles; a job may list millions

/** @param {Seeds} seeds */
export const shapeOfSeeds = ({ points, start, normal, radius }) => (points ? "points" : start ? "line" : normal ? "plane" : radius ? "sphere" : "spread");

/**
 * @param {string} shape
 * @param {Box} bounds
 * @returns {Seeds}
 */
export function startSeeds(shape, bounds) {
  const size = sides(bounds);
  const [longest, second] = [0, 1, 2].sort((a, b) => size[b] - size[a]);
  // A flow mostly runs along the longest side, so seeds lie across that.
  const aside = (/** @type {number} */ share) => within(add(middle(bounds), along(second, size[second]), share), bounds);
  const reach = Number(format((size[second] || diagonal(bounds)) / 4));
  if (shape === "sphere") return { center: aside(0), radius: reach, count: 50 };
  if (shape === "line") return { start: aside(-0.4), end: aside(0.4), count: 30 };
  if (shape === "plane") return { origin: aside(0), normal: along(longest), width: 2 * reach, count: usualCount };
  return shape === "points" ? { points: [aside(0.2)] } : { count: usualCount };
}

/**
 * @param {string} label
 * @param {[number, number]} ends of the slider
 * @param {() => number} get
 * @param {(count: number, moving: boolean) => void} set
 */
export const countRow = (label, ends, get, set) => dial(label, () => new Scale(ends, true), get, (count, moving) => set(Math.max(1, Math.round(count)), moving));

/**
 * @param {Session} session
 * @param {() => Box} bounds
 * @param {() => Seeds} get
 * @param {(seeds: Seeds, moving?: boolean) => void} replace
 * @returns {Child[]}
 */
export function seedRows(session, bounds, get, replace) {
  /** @type {(changes: Seeds, moving?: boolean) => void} */
  const set = (changes, moving) => replace({ ...get(), ...changes }, moving);
  /** @type {(label: string, key: "center" | "origin" | "start" | "end") => Child} */
  const point = (label, key) => pointRow(label, () => get()[key] ?? middle(bounds()), (to) => set({ [key]: to }), bounds());
  /** @type {(label: string, key: "radius" | "width") => Child} */
  const length = (label, key) => dial(label, () => new Scale([diagonal(bounds()) / 300, diagonal(bounds())], true), () => get()[key] ?? diagonal(bounds()), (to, moving) => set({ [key]: to }, moving));
  const count = () => countRow("Count", [1, 2000], () => get().count ?? usualCount, (count, moving) => set({ count }, moving));
  /** @type {Record<string, () => Child[]>} */
  const rows = {
    sphere: () => [point("Centre", "center"), length("Radius", "radius"), count()],
    line: () => [point("From", "start"), point("To", "end"), count()],
    plane: () => [point("Centre", "origin"), normalRow(session, () => get().normal ?? along(0), (normal) => set({ normal })), length("Width", "width"), count()],
    points: () => pointRows(bounds(), () => get().points ?? [], (points) => set({ points })),
    spread: () => [count()],
  };
  return [row("Seeds", menu(shapes, () => shapeOfSeeds(get()), (shape) => replace(startSeeds(shape, bounds())))), ...rows[shapeOfSeeds(get())]()];
}

/**
 * @param {Box} bounds
 * @param {() => Vec[]} get
 * @param {(points: Vec[]) => void} set
 */
function pointRows(bounds, get, set) {
  const all = get();
  if (all.length > mostPoints) return [el("p", { className: "hint" }, `The job lists ${all.length.toLocaleString("en")} points.`)];
  const rows = all.map((first, i) => {
    const line = pointRow(`Seed ${i + 1}`, () => get()[i] ?? first, (to) => set(get().with(i, to)), bounds);
    if (all.length > 1) line.append(iconButton("close", `Remove seed ${i + 1}`, () => set(get().toSpliced(i, 1))));
    return line;
  });
  const another = () => set([...get(), within(add(get()[all.length - 1], sides(bounds), 0.05), bounds)]);
  return [...rows, all.length < mostPoints && el("div", { className: "buttons" }, el("button", { name: "add-seed", onclick: another }, "Add a seed"))];
}

/**
 * @param {Seeds} seeds
 * @param {Box} bounds
 * @param {(seeds: Seeds) => void} replace
 * @returns {Handle[]}
 */
export function seedHandles(seeds, bounds, replace) {
  /** @type {(label: string, key: "center" | "origin" | "start" | "end") => Handle} */
  const handle = (label, key) => ({ label, bounds, at: seeds[key] ?? middle(bounds), move: (to) => replace({ ...seeds, [key]: to }) });
  const { points, start, end, normal, radius, width } = seeds;
  if (points) return points.length > mostPoints ? [] : points.map((at, i) => ({ label: `Seed ${i + 1}`, at, bounds, move: (to) => replace({ points: points.with(i, to) }) }));
  if (start) return [{ ...handle("First seed", "start"), lineTo: end }, handle("Last seed", "end")];
  if (normal) return [{ ...handle("Seeds", "origin"), radius: width && width / 2 }];
  return radius ? [{ ...handle("Seeds", "center"), radius }] : [];
}
