// Adding, changing and removing filters, and their layers with them. filters.go has the other end.

import { along, diagonal, middle, sides } from "./camera.js";
import { openRange } from "./colors.js";
import { format, unlimited } from "./numbers.js";
import { within } from "./places.js";
import { startSeeds } from "./seeds.js";
import { sentFilters } from "./session.js";

/** @import {Session} from "./session.js" */
/** @import {Box, Filter, FilterKeys, Layer, Source} from "./types.js" */

/** @typedef {Partial<FilterKeys>} Changes */

/** @type {Record<string, string>} where the page has a plainer word than the job file */
const words = { glyphs: "arrows", surface: "outer surface", contour: "contour lines" };

/** @param {string} kind */
export const titleOf = (kind) => (words[kind] ?? kind).replace(/^./, (first) => first.toUpperCase());

/** @param {FilterKeys} keys */
export const needsVector = ({ filter, normal }) => filter === "streamlines" || filter === "glyphs" || (filter === "warp" && !normal);

/** @type {(session: Session, keys: FilterKeys) => Source} */
export const inputOf = (session, keys) => session.sourceOf({ source: keys.from });

/** @type {(session: Session, source: Source) => string | undefined} */
export const referenceTo = (session, source) => (source === session.startup.sources[0] ? undefined : source.name);

/** @param {number} value */
export const tidy = (value) => Number(format(value, 10 * value));

/**
 * The plane through the middle of a box, across its thinnest side.
 * @param {Box} bounds
 */
export function middlePlane(bounds) {
  return { origin: within(middle(bounds), bounds), normal: along(sides(bounds).lastIndexOf(Math.min(...sides(bounds)))) };
}

/**
 * The plane through the middle that cuts a box, even a flat one.
 * @param {Box} bounds
 */
export const cuttingPlane = (bounds) => ({ ...middlePlane(bounds), normal: along(sides(bounds)[1] > 0 ? 1 : sides(bounds)[0] > 0 ? 0 : 2) });

/**
 * The field that a source is shown by, or else its first.
 * @param {Session} session
 * @param {Source} source
 */
export function usualField(session, source) {
  const shown = session.view.layers.filter((layer) => session.sourceOf(layer) === source && layer.field);
  return (shown.find((layer) => !layer.hidden) ?? shown[0])?.field ?? source.fields[0].field;
}

/**
 * Returns the keys that suit a field's values, for those that a filter has.
 * @param {Session} session
 * @param {FilterKeys} keys
 * @returns {Promise<Changes>}
 */
export async function fittedToField(session, { filter, from: source, field = "", value, values, range, scale }) {
  if (value === undefined && !values && !range && (filter !== "warp" || scale === undefined)) return {};
  const input = session.sourceOf({ source });
  const { min, max } = await session.histogram({ source }, field);
  if (filter === "warp") return { scale: tidy(diagonal(input.bounds) / 10 / (Math.max(-min, max) || 1)) };
  const between = (/** @type {number} */ share) => Number(format(min + share * (max - min), max - min));
  if (values) return { values: values.map((_, i) => between((i + 1) / (values.length + 1))) };
  const chosen = input.layers.includes("isosurface") ? (await session.complete({ kind: "isosurface", source, field }, false)).value : undefined;
  const level = chosen ?? between(0.5);
  return range ? { range: filter === "threshold" ? [level, unlimited] : undefined } : { value: level };
}

/**
 * Lists the keys that a new filter may start with, the best first. Whatever suits a field's values is fitted later.
 * @param {Session} session
 * @param {string} kind
 * @param {Source} input
 * @returns {Changes[]}
 */
function startsOf(session, kind, input) {
  const { bounds, vectors } = input;
  const [field, isFlat] = [usualField(session, input), sides(bounds).includes(0)];
  const vector = (vectors.find((v) => field === v.field || field.startsWith(`${v.field}.`)) ?? vectors[0])?.field;
  const hasOwnVector = input.fields.some((f) => f.field === vector) || vector?.startsWith("vector(");
  /** @type {Record<string, Changes[]>} */
  const starts = {
    isosurface: [{ field, value: 0 }],
    contour: [{ field, levels: 10, ...(isFlat || session.lineage(input.name).some(({ keys }) => ["slice", "isosurface", "surface"].includes(keys.filter)) ? {} : middlePlane(bounds)) }],
    slice: [isFlat ? cuttingPlane(bounds) : middlePlane(bounds)],
    clip: [cuttingPlane(bounds)],
    threshold: [{ field, range: [0, 0] }],
    warp: [{ scale: 1, ...(hasOwnVector ? { field: vector } : { field, normal: middlePlane(bounds).normal }) }],
    glyphs: [{ field: vector, count: 1000 }],
    // The middle of a mesh may be hollow.
    streamlines: [{ field: vector, seeds: startSeeds(isFlat ? "line" : "sphere", bounds) }, { field: vector, seeds: startSeeds("spread", bounds) }],
  };
  return starts[kind] ?? [{}];
}

/**
 * Has the server check some filters, and describe their outputs.
 * @param {Session} session
 * @param {Pick<Filter, "name" | "keys">[]} filters
 * @param {Layer[]} [layers] which will show them
 * @returns {Promise<Filter[]>}
 */
const described = (session, filters, layers) => session.api.ask("filters", { ...session.wire(undefined, layers), filters: sentFilters(filters) });

/**
 * Takes over what the server has described. Filters stay the same objects, which controls are bound to.
 * @param {Session} session
 * @param {Filter[]} filters
 */
function adopt(session, filters) {
  session.view.filters = filters.map((filter) => {
    const old = session.filterNamed(filter.name);
    const offers = (/** @type {Source} */ source) => JSON.stringify({ ...source, points: 0, bounds: 0 });
    return old ? Object.assign(old, { output: offers(old.output) === offers(filter.output) ? Object.assign(old.output, filter.output) : filter.output }) : filter;
  });
}

/**
 * Adds a filter with a layer of its own, and hides the layers of its input, which would hide that.
 * @param {Session} session
 * @param {string} kind
 * @param {Source} input
 * @returns {Promise<string>} its name
 */
export async function addFilter(session, kind, input) {
  const stem = kind === "glyphs" ? "arrows" : kind;
  let name = stem;
  for (let n = 2; session.sources.some((source) => source.name === name); n++) name = `${stem}${n}`;
  const made = session.filterNamed(input.name) && (await described(session, session.view.filters)).find((filter) => filter.name === input.name);
  if (made) input.bounds = made.output.bounds; // a drag may have moved it
  const ofInput = (/** @type {Layer} */ layer) => session.sourceOf(layer) === input && session.startup.kinds[layer.kind].shows_field;
  const inherited = session.view.layers.find((layer) => ofInput(layer) && !layer.color);

  let failure;
  for (const start of startsOf(session, kind, input)) {
    try {
      /** @type {FilterKeys} */
      const keys = { filter: kind, from: referenceTo(session, input), ...start };
      Object.assign(keys, await fittedToField(session, keys));
      const wanted = { kind: "", source: name, field: ["slice", "clip", "surface", "warp", "resample"].includes(kind) ? (inherited?.color_by ?? inherited?.field) : undefined };
      const filters = await described(session, [...session.view.filters, { name, keys }], [wanted]);
      const layer = await session.complete(wanted, true, filters);
      session.edit(() => {
        for (const other of session.view.layers.filter(ofInput)) other.hidden = true;
        adopt(session, filters);
        session.view.layers.push(layer);
      });
      return name;
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/**
 * Changes keys of a filter, if the server accepts them. Layers that showed its field go on to the new one.
 * @param {Session} session
 * @param {Filter} filter
 * @param {Changes} changes
 * @param {boolean} [refit] whether to choose again the keys that suit a field's values
 */
export async function changeFilter(session, filter, changes, refit) {
  const fitted = refit ? await fittedToField(session, { ...filter.keys, ...changes }) : {};
  const keys = { ...filter.keys, ...changes, ...fitted };
  const filters = await described(session, session.view.filters.map((other) => (other === filter ? { ...other, keys } : other)));
  const follows = (/** @type {Layer} */ layer) => keys.field && keys.field !== filter.keys.field && layer.source === filter.name && layer.field === filter.keys.field;
  const layers = session.view.layers.filter(follows);
  const reopened = { ...openRange, field: keys.field, log: undefined, label: undefined, held: undefined, value: undefined, extinction: undefined };
  const chosen = await Promise.all(layers.map((layer) => session.complete({ ...layer, ...reopened }, undefined, filters)));
  if (!session.view.filters.includes(filter)) return; // it was undone meanwhile
  session.edit(() => {
    adopt(session, filters);
    Object.assign(filter.keys, changes, fitted);
    layers.forEach((layer, i) => Object.assign(layer, reopened, chosen[i]));
  });
}

/**
 * Removes a filter and its layers. Those that took its output take its input, which is shown again if nothing else does.
 * @param {Session} session
 * @param {Filter} filter
 */
export async function removeFilter(session, filter) {
  const { from } = filter.keys;
  const rest = session.view.filters.filter((other) => other !== filter);
  const filters = rest.length ? await described(session, rest.map(({ name, keys }) => ({ name, keys: keys.from === filter.name ? { ...keys, from } : keys })), []) : [];
  const input = inputOf(session, filter.keys);
  session.edit(() => {
    const { view } = session;
    for (const { keys } of rest) if (keys.from === filter.name) keys.from = from;
    view.layers = view.layers.filter((layer) => layer.source !== filter.name);
    if (view.line?.source === filter.name) view.line = undefined;
    if (!rest.some(({ keys }) => inputOf(session, keys) === input)) for (const layer of view.layers) if (session.sourceOf(layer) === input) layer.hidden = false;
    adopt(session, filters);
  });
}
