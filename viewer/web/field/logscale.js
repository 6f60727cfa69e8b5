// Taking a layer to a logarithmic scale and back, without losing what the user has shaped.

import { complain } from "./api.js";
import { refitted } from "./colors.js";

/** @import {Session} from "./session.js" */
/** @import {Layer} from "./types.js" */

const mostDecades = 6;

/**
 * @param {Session} session
 * @param {Layer} layer
 * @param {boolean} log
 */
export async function setLog(session, layer, log) {
  if (!layer.held) return session.rechoose(layer, { ...refitted(layer), colors: undefined, log });
  if (!log) return session.edit(() => (layer.log = false));
  try {
    const { min, max } = await session.histogram(layer, layer.color_by ?? layer.field ?? "", true);
    const least = Number((10 ** Math.max(min, max - mostDecades)).toPrecision(4));
    const { range, colors, extinction } = layer;
    const ends = range && aboveZero(range.map((end) => [end]), least).flat();
    return session.rechoose(layer, {
      log,
      range: ends?.length === 2 ? [ends[0], ends[1]] : undefined,
      colors: colors && aboveZero(colors, least),
      extinction: extinction && aboveZero(extinction, least),
    });
  } catch (error) {
    complain(error);
    return session.adapt(() => undefined); // the box shows the refused choice
  }
}

/**
 * Cuts a curve off where a log scale must start. Its points above zero keep their values.
 * @template {number[]} Point
 * @param {Point[]} points each a value, and then what the curve has there
 * @param {number} least the least value of the data that is worth showing
 * @returns {Point[]}
 */
function aboveZero(points, least) {
  const kept = points.filter(([value]) => value > 0);
  const cut = points.findLast(([value]) => value <= 0);
  if (!cut) return kept;
  const next = kept.at(0) ?? cut;
  const start = kept.length && least >= next[0] ? next[0] / 10 : least;
  const share = kept.length ? (start - cut[0]) / (next[0] - cut[0]) : 0;
  return [/** @type {Point} */ (cut.map((x, i) => (i ? Number((x + share * (next[i] - x)).toPrecision(4)) : start))), ...kept];
}
