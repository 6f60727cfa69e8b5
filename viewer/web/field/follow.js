// Keeping the layers' colours true to data that changes.

import { Refusal, paced } from "./api.js";
import { passedEnds, rangeOf, refitted } from "./colors.js";

/** @import {Session} from "./session.js" */
/** @import {Layer, Pair} from "./types.js" */

const mostCategories = 16;

/** @param {Session} session */
export function followData(session) {
  /** @param {Layer} layer */
  const follow = async (layer) => {
    const before = JSON.stringify(layer);
    // The stage says what is wrong with a step.
    const changes = await changesFor(session, layer).catch(() => ({}));
    const untouched = JSON.stringify(layer) === before;
    if (untouched && JSON.stringify({ ...layer, ...changes }) !== before) session.adapt(() => Object.assign(layer, changes));
  };
  const followAll = paced(() => Promise.all(session.view.layers.filter((layer) => !layer.hidden).map(follow)), 500);
  session.on(["data"], followAll);
  // A layer that is shown again has missed the steps in between.
  let hidden = 0;
  session.on(["look"], () => {
    const before = hidden;
    hidden = session.view.layers.filter((layer) => layer.hidden).length;
    if (hidden < before) followAll();
  });
}

/**
 * @param {Session} session
 * @param {Layer} layer
 * @returns {Promise<Partial<Layer>>} what must change for the layer to suit the step on show
 */
async function changesFor(session, layer) {
  if (layer.follow) {
    // The server fits each picture by itself; this is for the controls.
    const { range, extend, extinction } = await session.complete({ ...layer, ...refitted(layer) });
    return { range, extend, extinction };
  }
  if (session.surveyed && !layer.held) return {};
  return layer.categories ? admitCategories(session, layer) : keepUp(session, layer);
}

/**
 * Values may outgrow those that a range was chosen for. A range that nobody has set widens with them,
 * and the colour bar marks the ends that they pass.
 * @param {Session} session
 * @param {Layer} layer
 */
async function keepUp(session, layer) {
  const [held, field] = [rangeOf(layer), layer.color_by ?? layer.field];
  if (!held || !field) return {};
  const { min, max, counts } = await session.histogram(layer, field);
  if (!counts.length) return {};
  /** @type {Partial<Layer>} */
  const changes = {};
  if (!layer.held && (min < held[0] || max > held[1])) {
    const { range = held, extinction } = await session.complete({ ...layer, ...refitted(layer) }, false);
    if (range[0] < held[0] || range[1] > held[1]) Object.assign(changes, { range: widened(held, range), extinction });
  }
  // The other steps of a series are still there, so an end that one of them passes stays marked.
  const marked = session.steps > 1 && !changes.range ? layer.extend : undefined;
  const [low, high] = [marked === "min" || marked === "both" ? -Infinity : min, marked === "max" || marked === "both" ? Infinity : max];
  return { ...changes, extend: passedEnds(changes.range ?? held, [low, high], layer.log) };
}

/**
 * A category that first occurs at this step gets a colour of its own. If there are too many, a map takes their place.
 * @param {Session} session
 * @param {Layer} layer
 * @returns {Promise<Partial<Layer>>}
 */
async function admitCategories(session, layer) {
  if (layer.held) return {};
  const { min, max, counts } = await session.histogram(layer, layer.color_by ?? layer.field ?? "");
  if (!counts.length) return {};
  const present = await session.complete({ ...layer, categories: undefined }, false).then(
    (chosen) => chosen.categories,
    (error) => (error instanceof Refusal ? undefined : layer.categories),
  );
  const categories = [...new Set([...(layer.categories ?? []), ...(present ?? [min, max])])].sort((a, b) => a - b);
  if (present && categories.length <= mostCategories) return { categories };
  return { categories: undefined, preset: undefined, colormap: "viridis", range: [categories[0], Math.max(...categories)] };
}

/**
 * A range with zero in its middle keeps it there.
 * @param {Pair} held
 * @param {Pair} wanted
 * @returns {Pair}
 */
function widened(held, wanted) {
  const [low, high] = [Math.min(held[0], wanted[0]), Math.max(held[1], wanted[1])];
  return held[0] === -held[1] ? [Math.min(low, -high), Math.max(high, -low)] : [low, high];
}
