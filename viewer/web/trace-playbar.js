// The trace panel's bar: play, speed, scrubbing, and the run's phases, on which time is zoomed.

import { el, fill, icon, iconButton } from "./dom.js";
import { clamp, formatMoment, selectAcross } from "./trace-model.js";

/** @typedef {import("./trace-model.js").Model} Model */

const steps = 10000;

/** @param {Model} model */
function overview(model) {
  const phases = el("div");
  const shown = el("div", { className: "trace-shown" });
  const head = el("div", { className: "trace-head" });
  const band = el("div", { className: "trace-band", hidden: true });
  const strip = el("div", { className: "trace-phases", title: "The whole run. Drag to zoom on time, or click a phase." }, phases, shown, head, band);

  // The strip leaves out MPI_Init and MPI_Finalize, as playing does, unless the zoom reaches into them.
  const ends = () => [Math.min(model.info.playFrom, model.from), Math.max(model.info.playTo, model.to)];
  /** @type {(element: HTMLElement, from: number, to: number) => HTMLElement} */
  const span = (element, from, to) => {
    const [first, last] = ends();
    const [left, right] = [from, to].map((time) => 100 * clamp((time - first) / (last - first || 1), 0, 1));
    Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
    return element;
  };

  selectAcross(strip, band, (left, right) => {
    const [first, last] = ends();
    const [from, to] = [left, right].map((x) => first + (x / strip.clientWidth) * (last - first));
    const phase = model.report.phases.findLast((p) => p.start_s * 1e9 <= from);
    if (from < to) model.zoomTime(from, to);
    else if (phase) model.zoomTime(Math.max(phase.start_s * 1e9, first), Math.min(phase.end_s * 1e9, last));
  });
  model.on(["report", "info", "view"], () => {
    const blocks = model.report.phases.map((p) =>
      span(el("div", { className: `trace-phase ${p.pattern}` }, p.pattern), p.start_s * 1e9, p.end_s * 1e9),
    );
    fill(phases, ...blocks);
  });
  model.on(["view", "info", "time"], () => {
    span(shown, model.from, model.to);
    span(head, model.now, model.now);
  });
  return strip;
}

/** @param {Model} model */
function speedMenu(model) {
  const menu = el("select", { className: "trace-speed", ariaLabel: "Speed", onchange: () => model.setSpeed(Number(menu.value)) });
  const speeds = [1 / 64, 1 / 16, 1 / 4, 1, 4, 16].map((speed) => new Option(speed < 1 ? `1/${1 / speed}×` : `${speed}×`, String(speed)));
  fill(menu, ...speeds, new Option("real time", "0"));
  menu.value = String(model.speed);
  return menu;
}

/**
 * @param {Model} model
 * @param {keyof import("./trace-model.js").Panes} pane
 * @param {string} label
 */
function paneSwitch(model, pane, label) {
  const button = iconButton(pane, label, () => model.showPanes({ [pane]: !model.panes[pane] }));
  button.name = pane;
  model.on(["panes"], () => (button.ariaPressed = String(model.panes[pane])));
  return button;
}

/** @param {Model} model */
export function playbar(model) {
  const play = iconButton("pause", "Play or pause (space)", () => model.togglePlay());
  play.classList.add("trace-play");
  const scrubber = el("input", { type: "range", max: String(steps), ariaLabel: "Time" });
  scrubber.oninput = () => model.scrub(model.from + (scrubber.valueAsNumber / steps) * (model.to - model.from));
  const clock = el("output");
  const live = el("button", { className: "trace-live", onclick: () => model.goLive() }, "Live");
  const reset = iconButton("fit", "Show all ranks and times", () => model.resetZoom());
  reset.classList.add("trace-reset");

  model.on(["time", "view", "info"], () => {
    if (play.dataset.playing !== String(model.playing)) fill(play, icon(model.playing ? "pause" : "play"));
    play.dataset.playing = String(model.playing);
    scrubber.valueAsNumber = (steps * (model.now - model.from)) / (model.to - model.from || 1);
    clock.value = [model.now, model.to].map((time) => formatMoment(time, model.from, model.to)).join(" / ");
    live.hidden = !model.info.growing;
    live.ariaPressed = String(model.live);
  });
  const switches = [
    paneSwitch(model, "timeline", "Timeline, for up to 64 ranks or a chosen row"),
    paneSwitch(model, "tables", "Waits and profile"),
    paneSwitch(model, "sidebar", "Findings, filters and traffic"),
  ];
  const controls = el("div", { className: "trace-controls" }, play, scrubber, clock, speedMenu(model), live, reset, ...switches);
  return el("div", { className: "trace-playbar" }, overview(model), controls);
}
