// The sidebar of a running simulation: its state, its parameters and the plots of its scalars.

import { el, fill, icon } from "../dom.js";
import { complain, paced } from "./api.js";
import { bound, numberBox, refresh, segments, slider } from "./controls.js";
import { Scale, format, spell } from "./numbers.js";
import { Plot } from "./plot.js";

/** @import {Api} from "./api.js" */
/** @import {Parameter, Report, Status} from "./types.js" */

const stateNames = { waiting: "Waiting", running: "Running", pausing: "Pausing…", paused: "Paused", ended: "Finished", lost: "Disconnected" };

export class Steering {
  element = el("aside", { className: "simulation", hidden: true, ariaLabel: "Simulation" });
  /** @type {Status} */
  status = { name: "", id: "", state: "waiting", step: 0, time: 0, ranks: 0, clients: 0, one_way: false, replaying: false, pausing: false, steps_owed: 0, parameters: [], steered: [] };

  #state = el("span", { className: "state" });
  #clock = el("dl", { className: "clock" });
  #remark = el("p", { className: "remark", role: "status" });
  #pause = el("button", { name: "pause", onclick: () => this.toggle() });
  #step = el("button", { name: "step", title: "Run one step, and pause (.)", onclick: () => this.advance(1) }, icon("next"), "Step");
  #parameters = el("fieldset", { className: "stack" });
  #plotList = el("div", { className: "stack" });
  #plotHeading;
  /** @type {Map<string, Plot>} */
  #plots = new Map();
  /** @type {"recent" | "all"} */
  #span = "recent";
  #built = "";
  #api;

  /** @param {Api} api */
  constructor(api) {
    this.#api = api;
    const choose = (/** @type {string} */ span) => {
      this.#span = span === "all" ? "all" : "recent";
      this.#draw();
    };
    this.#plotHeading = el("div", { className: "heading" }, el("h2", {}, "Scalars"), segments([["recent", "Recent"], ["all", "All"]], () => this.#span, choose));
    const controls = el("div", { className: "stack" }, this.#clock, el("div", { className: "transport" }, this.#pause, this.#step), this.#remark);
    fill(this.element, el("div", { className: "heading" }, el("h2", {}, "Simulation"), this.#state), controls, this.#parameters, this.#plotHeading, this.#plotList);
  }

  toggle() {
    this.#api.post(this.status.state === "paused" || this.status.pausing ? "resume" : "pause", {}).catch(complain);
  }

  /** @param {number} by only forwards */
  advance(by) {
    if (by > 0) this.#api.post("step", {}).catch(complain);
  }

  /** @param {Report} report */
  update({ status, scalars }) {
    this.status = status;
    for (const scalar of scalars ?? []) {
      const plot = this.#plots.get(scalar.name) ?? new Plot(scalar.name);
      if (!this.#plots.has(scalar.name)) this.#plotList.append(plot.element);
      this.#plots.set(scalar.name, plot);
      plot.add(scalar);
    }
    this.#draw();
  }

  #draw() {
    const { step, time, ranks, clients, one_way, replaying, pausing, steps_owed, problem, log_problem, parameters, steered } = this.status;
    const state = pausing ? "pausing" : this.status.state;
    const held = state === "paused" || pausing;
    this.#state.textContent = stateNames[state];
    const facts = [["Step", step.toLocaleString("en")], ["Time", format(time, time / 1000)]];
    if (!one_way) facts.push(["Ranks", String(ranks)]);
    if (clients > 1) facts.push(["Clients", String(clients)]);
    fill(this.#clock, ...facts.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, state === "waiting" ? "–" : value))));
    if (this.#state.dataset.state !== state) fill(this.#pause, icon(held ? "play" : "pause"), held ? "Resume" : "Pause");
    this.#state.dataset.state = state;
    this.#pause.disabled = this.#step.disabled = one_way || (state !== "running" && !held);
    this.#parameters.disabled = this.#pause.disabled || replaying;
    const remark = [
      problem,
      log_problem && `Steering is applied but not recorded: ${log_problem}`,
      replaying && "A steering log is being replayed, so the parameters follow it.",
      held && steps_owed > 1 && `${steps_owed} steps to go.`,
    ].filter(Boolean).join("\n");
    if (this.#remark.textContent !== remark) this.#remark.textContent = remark;

    const declared = JSON.stringify(parameters.map(({ name, min, max, locked }) => [name, min, max, locked]));
    if (declared !== this.#built) fill(this.#parameters, ...parameters.map((parameter) => this.#control(parameter)));
    this.#built = declared;
    this.#parameters.hidden = parameters.length === 0;
    this.#plotHeading.hidden = this.#plots.size === 0;
    for (const plot of this.#plots.values()) plot.draw(this.#span, steered);
    refresh(this.element);
  }

  /** @param {Parameter} declared */
  #control(declared) {
    const { name, min, max, integer, locked } = declared;
    const current = () => this.status.parameters.find((parameter) => parameter.name === name) ?? declared;
    if (locked) {
      const value = el("span");
      bound(value, () => (value.textContent = spell(current().value)));
      const summary = el("summary", { title: locked }, el("span", {}, name), value, el("span", {}, "fixed"));
      return el("details", { className: "locked" }, summary, el("p", {}, locked));
    }
    /** @type {number | undefined} what the user chose here, until the server has had time to report it */
    let chosen;
    let [latest, timer] = [declared.value, 0];
    const send = paced(() => this.#api.post("set", { name, value: latest }).catch(complain), 100);
    const get = () => chosen ?? current().pending ?? current().value;
    const set = (/** @type {number} */ value) => {
      chosen = latest = integer ? Math.round(value) : value;
      send();
      clearTimeout(timer);
      timer = setTimeout(() => ((chosen = undefined), refresh(this.element)), 1500);
      refresh(this.element);
    };
    const type = (/** @type {number} */ value) => {
      if (integer && !Number.isInteger(value)) return "It must be a whole number.";
      return value >= min && value <= max ? set(value) : `It must be from ${min} to ${max}.`;
    };
    const scale = new Scale([min, max], !integer && min > 0 && max >= 1000 * min);
    const stops = integer ? Math.min(max - min, 1000) : undefined;
    const note = el("span", { className: "pending" });
    return el(
      "div",
      { className: "parameter" },
      el("span", { title: name }, name),
      bound(note, () => (note.textContent = get() === current().value ? "" : `now ${spell(current().value)}`)),
      Object.assign(numberBox(get, type, () => max - min), { ariaLabel: name }),
      Object.assign(slider(() => scale, get, set, stops), { ariaLabel: name, name, title: `${format(min)} to ${format(max)}` }),
    );
  }
}
