// The trace panel's timeline of a few ranks. The server draws it; here it gets a moving line, details and zoom.

import { el } from "./dom.js";
import { keepAnswered, showPicture } from "./trace-ask.js";
import { Details } from "./trace-details.js";
import { clamp, pictureOf, selectAcross, wheelFactor } from "./trace-model.js";

/** @typedef {{png: string, plot: import("./trace-ask.js").Area, from: number, to: number}} Drawn */

const [rowHeight, margins] = [20, 76];

/**
 * @param {import("./trace-model.js").Model} model
 * @param {URL} url
 */
export function timeline(model, url) {
  const canvas = el("canvas", { role: "img", ariaLabel: "Work, calls, waits and messages of each rank, along time" });
  const head = el("div", { className: "trace-now" });
  const band = el("div", { className: "trace-band", hidden: true });
  const pane = el("div", { className: "trace-timeline" }, canvas, head, band);
  const details = new Details(pane);
  /** What the picture shows, with its plot's sides in shares of its width. */
  let drawn = { left: 0, right: 1, from: 0, to: 1 };

  model.on(["view", "info", "panes"], () => {
    pane.hidden = !model.panes.timeline || model.timelineRanks === 0;
    pane.style.flexBasis = `${margins + rowHeight * model.timelineRanks}px`;
  });
  const moveHead = () => {
    const share = clamp((model.now - drawn.from) / (drawn.to - drawn.from), 0, 1);
    head.style.translate = `${pane.clientWidth * (drawn.left + share * (drawn.right - drawn.left))}px`;
  };
  model.on(["time", "view"], () => pane.hidden || moveHead());

  /** @param {number} x */
  const timeAt = (x) => drawn.from + (drawn.to - drawn.from) * clamp((x / pane.clientWidth - drawn.left) / (drawn.right - drawn.left), 0, 1);
  selectAcross(pane, band, (left, right) => (left < right ? model.zoomTime(timeAt(left), timeAt(right)) : model.scrub(timeAt(left))));
  pane.ondblclick = () => model.change({ from: 0, to: 0 });
  /** @param {WheelEvent} event */
  const turnWheel = (event) => {
    event.preventDefault();
    // The picture may be a step behind, so only the pointer's share of it counts.
    const share = (timeAt(event.offsetX) - drawn.from) / (drawn.to - drawn.from);
    const length = model.to - model.from;
    const [sideways, next] = [(length * event.deltaX) / pane.clientWidth, Math.max(length * wheelFactor(event), 100)];
    const from = clamp(model.from + share * (length - next) + sideways, 0, Math.max(model.info.duration - next, 0));
    model.zoomTime(from, from + next);
  };
  pane.addEventListener("wheel", turnWheel, { passive: false });

  const question = () => (pane.offsetParent ? { view: { ...model.view, ...pictureOf(pane), noLegend: true }, report: model.reports } : undefined);
  keepAnswered(model, new URL("timeline", url), question, async (/** @type {Drawn | undefined} */ answer) => {
    if (!answer) return;
    await showPicture(canvas, answer.png);
    drawn = { left: answer.plot.Min.X / canvas.width, right: answer.plot.Max.X / canvas.width, from: answer.from, to: answer.to };
    Object.assign(head.style, { top: `${(100 * answer.plot.Min.Y) / canvas.height}%`, bottom: `${100 - (100 * answer.plot.Max.Y) / canvas.height}%` });
    Object.assign(pane.dataset, { from: answer.from, to: answer.to });
    moveHead();
  });
  const pointed = () => details.pointer && { ...question(), pointer: details.inPicture(canvas.width / pane.clientWidth) };
  keepAnswered(model, new URL("timeline/details", url), pointed, (/** @type {string[] | undefined} */ lines) => details.show(lines ?? []));
  return pane;
}
