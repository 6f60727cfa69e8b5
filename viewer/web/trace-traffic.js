// The trace panel's matrix of who sends how much to whom, for the ranks, times and calls shown.

import { el, fill } from "./dom.js";
import { keepAnswered, showPicture } from "./trace-ask.js";
import { inUnits, pictureOf } from "./trace-model.js";

/**
 * @typedef {object} Traffic
 * @property {number} first
 * @property {number} end
 * @property {number} group
 * @property {number} side
 * @property {number[]} bytes
 * @property {number[]} messages
 * @property {string} png
 * @property {import("./trace-ask.js").Area} cells
 */

/**
 * Says what is in a row, a column, a cell or the whole.
 * @param {Traffic} traffic
 * @param {number | undefined} row
 * @param {number | undefined} column
 */
function describe({ first, end, group, side, bytes, messages }, row, column) {
  /** @param {number[]} cells */
  const sum = (cells) => cells.reduce((total, amount, i) => ((row ?? Math.floor(i / side)) * side + (column ?? i % side) === i ? total + amount : total), 0);
  const [from, to] = [row, column].map((i) => {
    if (i === undefined) return "all";
    return group === 1 ? first + i : `${first + i * group}–${Math.min(first + (i + 1) * group, end) - 1}`;
  });
  return `${from} → ${to}: ${inUnits(sum(bytes), 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"])} in ${sum(messages).toLocaleString()} messages`;
}

/**
 * @param {import("./trace-model.js").Model} model
 * @param {URL} url
 */
export function trafficMatrix(model, url) {
  const canvas = el("canvas", { role: "img", ariaLabel: "Bytes from each rank, down, to each rank, across" });
  const caption = el("figcaption", {}, "Counting…");
  /** @type {Traffic | undefined} */
  let traffic;

  const summarize = () => fill(caption, traffic?.messages.some(Boolean) ? describe(traffic, undefined, undefined) : "No point-to-point or one-sided traffic here.");
  canvas.onpointerleave = summarize;
  canvas.onpointermove = (event) => {
    if (!traffic) return;
    const { side, cells } = traffic;
    // In a margin the pointer is past one of the sides, and gets the total along it.
    const [row, column] = [[event.offsetY, cells.Min.Y], [event.offsetX, cells.Min.X]].map(([at, start]) => {
      const i = Math.floor((((at * canvas.width) / canvas.clientWidth - start) / (cells.Max.X - cells.Min.X)) * side);
      return i >= 0 && i < side ? i : undefined;
    });
    fill(caption, describe(traffic, row, column));
  };

  // The ranks that are pointed out change no count.
  const question = () => (canvas.offsetParent ? { ...model.view, marked: [], causes: [], ...pictureOf(canvas) } : undefined);
  keepAnswered(model, new URL("traffic", url), question, async (/** @type {Traffic | undefined} */ answer) => {
    if (answer) await showPicture(canvas, answer.png);
    traffic = answer;
    canvas.dataset.side = String(answer?.side);
    summarize();
  });
  return el("figure", { className: "trace-traffic" }, caption, canvas);
}
