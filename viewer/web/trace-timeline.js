// The trace panel's bar: play, speed, scrubbing, and the run's phases, on which time is zoomed.

import { el, fill, icon, iconButton } from "./dom.js";
import { formatTime, selectAcross } from "./trace-model.js";

/** @typedef {import("./trace-model.js").Model} Model */

const steps = 10000;

/**
 * @param {HTMLElement} element
 * @param {number} from
 * @param {number} to
 * @param {number} whole
 */
function span(element, from, to, whole) {
  element.style.left = `${(100 * from) / (whole || 1)}%`;
  element.style.width = `${(100 * (to - from)) / (whole || 1)}%`;
  return element;
}

/** @param {Model} model */
function overview(model) {
  const phases = el("div");
  const shown = el("div", { className: "trace-shown" });
  const head = el("div", { className: "trace-head" });
  const band = el("div", { className: "trace-band", hidden: true });
  const strip = el("div", { className: "trace-phases", title: "The whole run. Drag to zoom on time, or click a phase." }, phases, shown, head, band);

  selectAcross(strip, band, (left, right) => {
    const [from, to] = [left, right].map((x) => (x / strip.clientWidth) * model.info.duration);
    const phase = model.report.phases.findLast((p) => p.start_s * 1e9 <= from);
    if (from < to) model.zoomTime(from, to);
    else if (phase) model.zoomTime(phase.start_s * 1e9, phase.end_s * 1e9);
  });
  model.on(["report", "info"], () => {
    const blocks = model.report.phases.map((p) =>
      span(el("div", { className: `trace-phase ${p.pattern}` }, p.pattern), p.start_s * 1e9, p.end_s * 1e9, model.info.duration),
    );
    fill(phases, ...blocks);
  });
  model.on(["view", "info", "time"], () => {
    span(shown, model.view.from, model.to, model.info.duration);
    span(head, model.now, model.now, model.info.duration);
  });
  return strip;
}

/** @param {Model} model */
function speedMenu(model) {
  const menu = el("select", { className: "trace-speed", ariaLabel: "Speed", onchange: () => model.setSpeed(Number(menu.value)) });
  const speeds = [1 / 64, 1 / 16, 1 / 4, 1, 4, 16].map((speed) => new Option(speed < 1 ? `1/${1 / speed}×` : `${speed}×`, String(speed)));
  fill(menu, ...speeds, new Option("real time", "0"));
  menu.value = "1";
  return menu;
}

/**
 * @param {Model} model
 * @param {() => void} toggleSidebar
 */
export function timeline(model, toggleSidebar) {
  const play = iconButton("pause", "Play or pause (space)", () => model.togglePlay());
  play.classList.add("trace-play");
  const scrubber = el("input", { type: "range", max: String(steps), ariaLabel: "Time" });
  scrubber.oninput = () => model.scrub(model.view.from + (scrubber.valueAsNumber / steps) * (model.to - model.view.from));
  const clock = el("output");
  const live = el("button", { className: "trace-live", onclick: () => model.goLive() }, "Live");
  const reset = iconButton("fit", "Show all ranks and times", () => model.resetZoom());
  reset.classList.add("trace-reset");

  model.on(["time", "view", "info"], () => {
    if (play.dataset.playing !== String(model.playing)) fill(play, icon(model.playing ? "pause" : "play"));
    play.dataset.playing = String(model.playing);
    scrubber.valueAsNumber = (steps * (model.now - model.view.from)) / (model.to - model.view.from || 1);
    clock.value = `${formatTime(model.now)} / ${formatTime(model.to)}`;
    live.hidden = !model.info.growing;
    live.ariaPressed = String(model.live);
  });
  const sidebar = iconButton("sidebar", "Findings, filters and traffic", toggleSidebar);
  const controls = el("div", { className: "trace-controls" }, play, scrubber, clock, speedMenu(model), live, reset, sidebar);
  return el("div", { className: "trace-timeline" }, overview(model), controls);
}
