// Keeping the layers' colours true to data that changes.

import { paced } from "./api.js";
import { refitted } from "./colors.js";

/** @import {Session} from "./session.js" */
/** @import {Layer} from "./types.js" */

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
  if (session.surveyed && !layer.held && !session.filterNamed(layer.source)) return {};
  // Values may outgrow those that the colours were chosen for.
  /** @type {Layer[]} */
  const [widened] = await session.api.ask("widen", { view: session.wire(undefined, [layer]), fixed: Boolean(layer.held) });
  const { range, extend, extinction, categories, colormap, preset, field, color_by, label } = widened;
  return { range, extend, extinction, categories, colormap, preset, field, color_by, label };
}
