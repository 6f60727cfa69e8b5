// The trace panel's findings, legend and filters.

import { el, fill } from "./dom.js";
import { formatTime } from "./trace-model.js";
import { trafficMatrix } from "./trace-traffic.js";

/** @typedef {import("./trace-model.js").Model} Model */

const mostLate = 5;

/** @param {Model} model */
function findings(model) {
  const [phase, late, problems] = ["trace-finding", "trace-late", "trace-problems"].map((className) => el("div", { className }));
  /** @type {import("./trace-model.js").Phase | undefined | null} */
  let shown = null;
  model.on(["report", "time", "view"], () => {
    if (shown === model.phase) return;
    shown = model.phase;
    fill(phase, shown ? el("span", { className: `trace-tag ${shown.pattern}` }, shown.pattern) : "Looking for patterns…", " ", shown?.reason);
  });
  model.on(["report"], () => {
    const all = model.report.late;
    const buttons = all.slice(0, mostLate).map(({ rank, lost_s }) => {
      const onclick = () => model.zoomOnRank(rank);
      return el("button", { onclick, title: "Zoom on it" }, `rank ${rank}`, el("small", {}, `${formatTime(lost_s * 1e9)} lost`));
    });
    const { headline, verdict } = model.report;
    const heading = all.length > 0 && "In the whole run, others wait for";
    const more = all.length > mostLate && `and ${all.length - mostLate} more`;
    const [before, after] = [[headline, heading], [more, verdict]].map((lines) => lines.map((line) => line && el("p", {}, line)));
    fill(late, ...before, ...buttons, ...after);
  });
  model.on(["info"], () => fill(problems, ...model.info.problems.map((problem) => el("p", {}, problem))));
  return [phase, late, problems];
}

/** @param {Model} model */
function legend(model) {
  const list = el("div", { className: "trace-legend" });
  /** @type {Map<string, {box: HTMLInputElement, count: HTMLElement, row: HTMLElement}>} */
  const rows = new Map();
  const apply = () => model.change({ hidden: [...rows].filter(([, { box }]) => !box.checked).map(([name]) => name) });
  /** @param {string} name */
  const addRow = (name) => {
    const box = el("input", { type: "checkbox", checked: !model.view.hidden.includes(name), value: name, onchange: apply });
    const count = el("small");
    const row = el("label", {}, box, el("span", {}, name), count);
    row.ondblclick = () => {
      const alone = [...rows.values()].every((other) => other.box === box || !other.box.checked);
      rows.forEach((other) => (other.box.checked = alone || other.box === box));
      apply();
    };
    rows.set(name, { box, count, row });
    return { box, count, row };
  };
  model.on(["run"], () => {
    rows.clear();
    fill(list);
  });
  // Rows are kept, so that a growing recording does not replace one under the pointer.
  model.on(["info"], () => {
    const before = rows.size;
    const ordered = model.info.functions.map(({ name, family, colour, calls }) => {
      const { box, count, row } = rows.get(name) ?? addRow(name);
      box.style.accentColor = colour;
      row.title = `${name} (${family}). Double-click to show only this one, or all again.`;
      fill(count, calls.toLocaleString());
      return row;
    });
    if (rows.size !== before) fill(list, ...ordered);
  });
  return list;
}

/**
 * @param {string} name
 * @param {...HTMLElement} controls
 */
function field(name, ...controls) {
  return el("label", { className: "trace-field" }, el("span", {}, name), ...controls);
}

/**
 * @param {Model} model
 * @param {"shortest" | "longest" | "split"} key
 * @param {string} none
 */
function durationMenu(model, key, none) {
  const menu = el("select", { name: key, onchange: () => model.change({ [key]: Number(menu.value) }) });
  const durations = Array.from({ length: 8 }, (_, i) => 10 ** (i + 3));
  fill(menu, new Option(none, "0"), ...durations.map((ns) => new Option(formatTime(ns), String(ns))));
  menu.value = String(model.view[key]);
  return menu;
}

/** @param {Model} model */
function commMenu(model) {
  const menu = el("select", { name: "comm", onchange: () => model.change({ comms: menu.value ? [Number(menu.value)] : [] }) }, new Option("all", ""));
  model.on(["run"], () => (menu.length = 1));
  model.on(["info"], () => {
    for (const { name, members } of model.info.comms.slice(menu.length - 1)) menu.add(new Option(`${name} (${members})`, String(menu.length - 1)));
  });
  menu.value = String(model.view.comms[0] ?? "");
  return menu;
}

/**
 * Two numbers that follow the model, except while one is being typed.
 * @param {Model} model
 * @param {string} name
 * @param {() => number[]} get
 * @param {(low: number, high: number) => void} set
 */
function range(model, name, get, set) {
  const inputs = ["from", "to"].map((end) => el("input", { type: "number", step: "any", min: "0", ariaLabel: `${name} ${end}` }));
  inputs.forEach((input, i) => {
    const show = () => (input.valueAsNumber = get()[i]);
    input.onchange = () => {
      if (inputs.every(({ value }) => value !== "")) set(inputs[0].valueAsNumber, inputs[1].valueAsNumber);
      show(); // the model may have moved the number into range
    };
    input.onblur = show;
  });
  model.on(["view", "info"], () => get().forEach((value, i) => inputs[i] !== document.activeElement && (inputs[i].valueAsNumber = value)));
  return field(name, ...inputs);
}

/**
 * @param {Model} model
 * @param {URL} url
 */
export function sidebar(model, url) {
  const seconds = () => [model.from, model.to].map((ns) => Math.round(ns / 1e3) / 1e6);
  return el(
    "aside",
    { className: "trace-sidebar" },
    el("h2", {}, "Findings"),
    ...findings(model),
    el("h2", {}, "Functions"),
    legend(model),
    el("h2", {}, "Show"),
    range(model, "Ranks", () => [model.view.firstRank, model.endRank - 1], (first, last) => model.zoomRanks(first, last + 1)),
    range(model, "Seconds", seconds, (from, to) => model.zoomTime(from * 1e9, to * 1e9)),
    field("Communicator", commMenu(model)),
    field("Duration", durationMenu(model, "shortest", "any"), el("small", {}, "to"), durationMenu(model, "longest", "any")),
    field("Short and long", durationMenu(model, "split", "together")),
    el("h2", {}, "Traffic"),
    trafficMatrix(model, url),
  );
}
