// The controls of points and planes.

import { add, along, diagonal, dot, frame, unit } from "./camera.js";
import { dial, numberBox, row, segments } from "./controls.js";
import { Scale, format } from "./numbers.js";

/** @import {Session} from "./session.js" */
/** @import {Box, Vec} from "./types.js" */

/** @typedef {{origin: Vec, normal: Vec}} Plane */

/**
 * Returns the nearest point of a box, without the digits that a mouse cannot mean.
 * @param {Vec} point
 * @param {Box} box
 */
export const within = (point, [low, high]) => /** @type {Vec} */ (point.map((x, axis) => Math.min(Math.max(Number(format(x, high[axis] - low[axis])), low[axis]), high[axis])));

/**
 * @param {string} label
 * @param {() => Vec} get
 * @param {(point: Vec) => string | void} set returns what is wrong with the point, if anything is
 * @param {Box} [bounds] say how many digits matter
 * @param {boolean} [open] whether inf and -inf are allowed
 */
export function pointRow(label, get, set, bounds, open) {
  const boxes = [..."xyz"].map((name, axis) => {
    const box = numberBox(() => get()[axis], (value) => set(/** @type {Vec} */ (get().with(axis, value))), bounds && (() => diagonal(bounds)), open);
    return Object.assign(box, { ariaLabel: `${label} ${name}`, className: "number coordinate" });
  });
  return row(label, ...boxes);
}

/**
 * @param {Session} session
 * @param {() => Vec} get
 * @param {(normal: Vec) => void} set
 */
export function normalRow(session, get, set) {
  const axis = () => String(unit(get()).findIndex((n) => Math.abs(n) === 1));
  const turn = (/** @type {string} */ to) => set(to === "-1" ? frame(session.view.camera).back : along(Number(to)));
  return row("Across", segments([["0", "x"], ["1", "y"], ["2", "z"], ["-1", "Facing me"]], axis, turn));
}

/**
 * @param {Session} session
 * @param {() => Box} bounds
 * @param {() => Plane} get
 * @param {(changes: Partial<Plane>, moving?: boolean) => void} set
 */
export function planeRows(session, bounds, get, set) {
  const normal = () => unit(get().normal);
  const offset = () => dot(get().origin, normal());
  const end = (/** @type {typeof Math.min} */ pick) => normal().reduce((sum, n, axis) => sum + pick(...bounds().map((corner) => n * corner[axis])), 0);
  return [
    normalRow(session, normal, (normal) => set({ normal })),
    dial("Position", () => new Scale([end(Math.min), end(Math.max)]), offset, (to, moving) => set({ origin: add(add(get().origin, normal(), -offset()), normal(), to) }, moving)),
  ];
}
