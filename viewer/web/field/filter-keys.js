// The controls and the handles of one filter. Each key has its rows here, and a filter gets those of the keys that it takes.

import { paced } from "./api.js";
import { add, along, diagonal, middle, sides } from "./camera.js";
import { checkBox, dial, menu, rangeBoxes, refresh, row, segments, textBox } from "./controls.js";
import { fieldRows, scalarsOf } from "./fields.js";
import { cuttingPlane, inputOf, middlePlane, needsVector, referenceTo, tidy, usualField } from "./filters.js";
import { Scale, parse, spell } from "./numbers.js";
import { normalRow, planeRows, pointRow, within } from "./places.js";
import { countRow, seedHandles, seedRows, shapeOfSeeds, startSeeds } from "./seeds.js";

/** @import {Child} from "../dom.js" */
/** @import {Changes} from "./filters.js" */
/** @import {Handle} from "./handles.js" */
/** @import {Session} from "./session.js" */
/** @import {Box, Filter, FilterKeys, Pair, Vec} from "./types.js" */

/** @typedef {keyof FilterKeys} Key */

/**
 * @typedef {object} Editing
 * @property {Session} session
 * @property {Filter} filter
 * @property {FilterKeys} keys
 * @property {() => Box} bounds of the input
 * @property {(changes: Changes, moving?: boolean) => void} set
 * @property {(changes: Changes) => void} refit also chooses again what suits the field's values
 * @property {() => Pair} values the least and greatest of the field
 */

/**
 * A choice between keys that exclude each other. A way is in use if the first of its keys is set, and otherwise the last way is.
 * @typedef {{label: string, ways: [label: string, keys: Key[], start: (editing: Editing) => Changes][]}} Choice
 */

/** @type {(editing: Editing) => Box} */
const innerBox = ({ bounds }) => /** @type {Box} */ ([-0.25, 0.25].map((share) => within(add(middle(bounds()), sides(bounds()), share), bounds())));

/** @type {Choice} */
const levels = { label: "At", ways: [["A value", ["value"], () => ({ value: 0 })], ["A list", ["values"], () => ({ values: [0, 0, 0] })], ["Even levels", ["levels", "range"], () => ({ levels: 5 })]] };
/** @type {Choice} */
const gridSize = { label: "Samples", ways: [["By axis", ["dims"], ({ filter }) => ({ dims: filter.output.dims })], ["Longest side", ["resolution"], () => ({})]] };
/** @type {Choice} */
const gridBox = { label: "Fills", ways: [["A box", ["box"], (editing) => ({ box: innerBox(editing) })], ["The input", [], () => ({})]] };

/** @type {Record<string, Choice[] | undefined>} */
const choices = {
  isosurface: [levels],
  contour: [levels, { label: "On", ways: [["A plane", ["normal", "origin"], ({ bounds }) => middlePlane(bounds())], ["The input", [], () => ({})]] }],
  clip: [
    {
      label: "By",
      ways: [
        ["Plane", ["normal", "origin"], ({ bounds }) => cuttingPlane(bounds())],
        ["Box", ["box"], (editing) => ({ box: innerBox(editing) })],
        ["Sphere", ["radius", "center"], ({ bounds }) => ({ center: middlePlane(bounds()).origin, radius: tidy(diagonal(bounds()) / 4) })],
        ["Field", ["value", "field"], ({ session, keys }) => ({ value: 0, field: usualField(session, inputOf(session, keys)) })],
      ],
    },
  ],
  warp: [
    {
      label: "By",
      ways: [
        ["A scalar", ["normal"], ({ session, keys, bounds }) => ({ normal: middlePlane(bounds()).normal, scale: 1, field: usualField(session, inputOf(session, keys)) })],
        ["A vector", [], ({ session, keys }) => ({ scale: 1, field: inputOf(session, keys).vectors[0]?.field })],
      ],
    },
  ],
  glyphs: [
    { label: "Place", ways: [["At seeds", ["seeds"], ({ bounds }) => ({ seeds: startSeeds("sphere", bounds()) })], ["Evenly", ["count"], () => ({ count: 1000 })]] },
    {
      label: "Size",
      ways: [
        ["Scaled", ["scale"], ({ bounds, values }) => ({ scale: tidy(diagonal(bounds()) / 20 / (values()[1] || 1)) })],
        ["All alike", ["length"], ({ bounds }) => ({ length: tidy(diagonal(bounds()) / 30) })],
        ["Auto", [], () => ({})],
      ],
    },
  ],
  resample: [gridBox, gridSize],
  deposit: [gridBox, gridSize],
};

/** @type {(choice: Choice, keys: FilterKeys) => Choice["ways"][number]} */
const wayOf = ({ ways }, keys) => ways.find(([, [first]]) => keys[first] !== undefined) ?? ways[ways.length - 1];

/** @type {(label: string, key: "radius" | "length", most: number) => (editing: Editing) => Child[]} most is in diagonals */
const lengthRows = (label, key, most) => ({ keys, bounds, set }) => [
  dial(label, () => new Scale([diagonal(bounds()) / 300, most * diagonal(bounds())], true), () => keys[key] ?? tidy(diagonal(bounds())), (to, moving) => set({ [key]: to }, moving)),
];

/** @type {Record<Key, (editing: Editing) => Child[]>} */
const rowsOfKey = {
  filter: () => [],
  from({ session, filter, keys, set }) {
    const inputs = session.sources.filter((source) => source === inputOf(session, keys) || (source.filters.includes(keys.filter) && !session.lineage(source.name).includes(filter)));
    const choose = (/** @type {string} */ source) => set({ from: referenceTo(session, session.sourceOf({ source })) });
    return inputs.length > 1 ? [row("Input", menu(inputs.map(({ name }) => [name, name]), () => inputOf(session, keys).name, choose))] : [];
  },
  field({ session, keys, refit }) {
    const [input, isWeight] = [inputOf(session, keys), keys.filter === "deposit"];
    const choose = (/** @type {string} */ field) => refit({ field: field || undefined });
    if (needsVector(keys)) return fieldRows("Vector", [["", input.vectors]], () => keys.field ?? "", choose);
    return fieldRows(isWeight ? "Weight" : "Field", scalarsOf(input), () => keys.field ?? "", choose, isWeight ? "None" : undefined);
  },
  value: ({ keys, values, set }) => [dial("Value", () => new Scale(values()), () => keys.value ?? 0, (value, moving) => set({ value }, moving))],
  values({ keys, set }) {
    const type = (/** @type {string} */ text) => {
      const values = text.trim().split(/[,;]?\s+|;/).map((word) => parse(word));
      return values.some(Number.isNaN) ? "Type numbers with spaces between them, such as 0.25 0.5." : set({ values });
    };
    return [row("Values", textBox(() => (keys.values ?? []).map((value) => spell(value)).join(" "), type))];
  },
  levels: ({ keys, set }) => [countRow("Levels", [1, 50], () => keys.levels ?? (keys.filter === "contour" ? 10 : 1), (levels, moving) => set({ levels }, moving))],
  range({ keys, values, set }) {
    const keeps = keys.filter === "threshold";
    return [row(keeps ? "Keep" : "Between", ...rangeBoxes(() => keys.range ?? values(), (range) => set({ range }), keeps))];
  },
  origin: () => [], // the rows of normal move it
  normal({ session, keys, bounds, set }) {
    const plane = () => ({ origin: keys.origin ?? middle(bounds()), normal: keys.normal ?? middlePlane(bounds()).normal });
    if (keys.filter === "warp") return [normalRow(session, () => keys.normal ?? along(2), (normal) => set({ normal }))];
    return planeRows(session, bounds, plane, (changes, moving) => set({ ...plane(), ...changes }, moving));
  },
  center: ({ keys, bounds, set }) => [pointRow("Centre", () => keys.center ?? middle(bounds()), (center) => set({ center }), bounds())],
  radius: lengthRows("Radius", "radius", 1),
  box({ keys, bounds, set }) {
    const box = () => keys.box ?? bounds();
    return ["Low", "High"].map((label, side) => pointRow(label, () => box()[side], (to) => set({ box: /** @type {Box} */ (box().with(side, to)) }), bounds(), keys.filter === "clip"));
  },
  invert: ({ keys, set }) => [row("Keep", checkBox("The other side", () => keys.invert ?? false, (on) => set({ invert: on || undefined })))],
  scale({ keys, set }) {
    const first = Math.abs(keys.scale || 1);
    const scale = keys.filter === "warp" ? new Scale([-2 * first, 5 * first]) : new Scale([first / 10, first * 10], true);
    return [dial("Scale", () => scale, () => keys.scale ?? 1, (scale, moving) => set({ scale }, moving))];
  },
  seeds: ({ session, keys, bounds, set }) => seedRows(session, bounds, () => keys.seeds ?? {}, (seeds, moving) => set({ seeds }, moving)),
  length: (editing) => lengthRows("Length", "length", editing.keys.filter === "glyphs" ? 0.3 : 10)(editing),
  direction: ({ keys, set }) => [row("Follow", segments([["backward", "Back"], ["both", "Both"], ["forward", "Forward"]], () => keys.direction ?? "both", (direction) => set({ direction })))],
  step: ({ keys, set }) => [dial("Step", () => new Scale([0.05, 1], true), () => keys.step ?? 1, (step, moving) => set({ step }, moving))],
  count: ({ keys, set }) => [countRow("Count", [10, 20000], () => keys.count ?? 1000, (count, moving) => set({ count }, moving))],
  dims: ({ filter, keys, set }) => [pointRow("Counts", () => keys.dims ?? filter.output.dims, (dims) => (dims.every(Number.isInteger) ? set({ dims }) : "It must be a whole number."))],
  resolution: ({ filter, keys, set }) => [
    countRow("Count", [8, 512], () => keys.resolution ?? Math.max(...filter.output.dims) - Number(keys.filter === "deposit"), (resolution, moving) => set({ resolution }, moving)),
  ],
  fields({ keys, set }) {
    const type = (/** @type {string} */ text) => set({ fields: text.trim() ? text.split(";").map((field) => field.trim()) : undefined });
    return [row("Fields", Object.assign(textBox(() => keys.fields?.join("; ") ?? "", type), { placeholder: "all arrays, or: u; curl(v)" }))];
  },
  method: ({ keys, set }) => [row("Share", segments([["cloud", "Among eight cells"], ["nearest", "Nearest"]], () => keys.method ?? "cloud", (method) => set({ method })))],
};

/**
 * What decides which controls a filter has. While it stays the same they need only be refreshed.
 * @param {FilterKeys} keys
 */
export function shapeOfFilter(keys) {
  const ways = choices[keys.filter]?.map((choice) => wayOf(choice, keys)[0]);
  return JSON.stringify([keys.from, keys.field, ways, keys.seeds && shapeOfSeeds(keys.seeds), keys.seeds?.points?.length]);
}

/**
 * @param {Omit<Editing, "keys" | "bounds" | "values">} given
 * @param {HTMLElement} parent which will hold the rows
 * @param {AbortSignal} signal says that they are gone
 * @returns {Child[]}
 */
export function filterRows(given, parent, signal) {
  const { session, filter: { keys } } = given;
  /** @type {Pair} */
  let values = [0, 1];
  /** @type {Editing} */
  const editing = { ...given, keys, bounds: () => inputOf(session, keys).bounds, values: () => values };
  const taken = session.startup.filters.find(({ name }) => name === keys.filter)?.keys ?? [];
  if (keys.field && taken.some((key) => ["value", "range", "scale"].includes(key))) {
    const measure = paced(async () => {
      const h = signal.aborted ? undefined : await session.histogram({ source: keys.from }, keys.field ?? "").catch(() => undefined); // the stage says what is wrong
      if (h?.counts.length) values = [h.min, h.max];
      refresh(parent);
    }, 700);
    session.on(["data"], measure, signal);
    measure();
  }

  const own = choices[keys.filter] ?? [];
  const keysOf = (/** @type {Choice} */ choice) => choice.ways.flatMap(([, keys]) => keys);
  const rowsOf = (/** @type {Key[]} */ some) => some.flatMap((key) => rowsOfKey[key](editing));
  const always = taken.filter((key) => !own.some((choice) => keysOf(choice).includes(key)));
  const choiceRows = own.flatMap((choice) => {
    const choose = (/** @type {string} */ label) => {
      const way = choice.ways.find(([other]) => other === label);
      if (!way || way === wayOf(choice, keys)) return;
      const start = way[2](editing);
      const fits = start.value !== undefined || start.values || keys.filter === "warp";
      (fits ? editing.refit : editing.set)({ ...Object.fromEntries(keysOf(choice).map((key) => [key, undefined])), ...start });
    };
    return [row(choice.label, segments(choice.ways.map(([label]) => [label, label]), () => wayOf(choice, keys)[0], choose)), ...rowsOf(wayOf(choice, keys)[1])];
  });
  return [...rowsOf(["from", ...always.filter((key) => key === "field")]), ...choiceRows, ...rowsOf(always.filter((key) => key !== "field"))];
}

/**
 * @param {Session} session
 * @param {Filter} filter
 * @returns {Handle[]}
 */
export function filterHandles(session, { keys }) {
  const { bounds } = inputOf(session, keys);
  const move = (/** @type {Changes} */ changes) => session.edit(() => Object.assign(keys, changes), true);
  const { seeds, radius, center, origin, box } = keys;
  if (seeds) return seedHandles(seeds, bounds, (seeds) => move({ seeds }));
  if (radius) return [{ label: "Centre", at: center ?? middle(bounds), radius, bounds, move: (center) => move({ center }) }];
  if (origin) return [{ label: "Plane", at: origin, bounds, move: (origin) => move({ origin }) }];
  if (!box) return [];
  return box.map((corner, side) => {
    const limited = (/** @type {Vec} */ to) => to.map((x, axis) => (side ? Math.max : Math.min)(x, box[1 - side][axis]));
    const moveCorner = (/** @type {Vec} */ to) => move({ box: /** @type {Box} */ (box.with(side, /** @type {Vec} */ (limited(to)))) });
    return { label: side ? "High corner" : "Low corner", at: within(corner, bounds), bounds, move: moveCorner };
  });
}
