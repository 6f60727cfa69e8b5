// The plot along a line: its panel, the handles at its ends, and its controls in the sidebar.

import { el, fill, icon, iconButton } from "../dom.js";
import { complain, explain, paced } from "./api.js";
import { add, middle, sides } from "./camera.js";
import { Chart, inkOf } from "./chart.js";
import { Rebuilder, bound, menu, refresh, row, section } from "./controls.js";
import { download } from "./downloads.js";
import { fieldOptions, fieldRows, scalarsOf } from "./fields.js";
import { referenceTo, usualField } from "./filters.js";
import { pointRow, within } from "./places.js";
import { countRow } from "./seeds.js";

/** @import {Handle, Handles} from "./handles.js" */
/** @import {Session} from "./session.js" */
/** @import {Line, Profile, SentView, Source, Vec} from "./types.js" */

const usualSamples = 101; // as in a job
const firstSamples = 401;

/**
 * A line through the middle of a source, along its longest side.
 * @param {Session} session
 * @param {Source} source
 * @returns {Line}
 */
function lineThrough(session, source) {
  const size = sides(source.bounds);
  const longest = size.indexOf(Math.max(...size));
  const [start, end] = source.bounds.map((corner) => /** @type {Vec} */ (within(middle(source.bounds), source.bounds).with(longest, corner[longest])));
  return { kind: "line", source: referenceTo(session, source), fields: [usualField(session, source)], start, end, samples: firstSamples };
}

/** @param {Session} session */
export function toggleLine(session) {
  const shown = session.view.layers.find((layer) => !layer.hidden && layer.field);
  // A line seldom meets a surface or a streamline, so it samples what those are made from.
  const solid = session.lineage(shown?.source).find(({ output }) => output.kind === "volume")?.output;
  const root = session.sourceOf({ source: session.lineage(shown?.source).at(-1)?.keys.from ?? (session.filterNamed(shown?.source) ? undefined : shown?.source) });
  session.setLine(session.view.line ? undefined : lineThrough(session, solid ?? root));
}

export class LinePanel {
  #legend = el("div", { className: "legend" });
  #remark = el("span", { className: "remark", role: "status" });
  #rebuilder = new Rebuilder(this.#legend);
  /** The view that the chart shows. @type {SentView | undefined} */
  #plotted;
  #asked = "";
  #chart;
  #session;

  /**
   * @param {Session} session
   * @param {Handles} handles
   */
  constructor(session, handles) {
    this.#session = session;
    const placeHandles = handles.show("of-line", () => this.#handles());
    this.#chart = new Chart(() => {
      placeHandles();
      refresh(this.#legend);
    });
    const csv = el("button", { name: "download-line", title: "Download these values", onclick: () => this.#download().catch(complain) }, icon("save"), "CSV");
    const close = iconButton("close", "Remove the line (L)", () => session.setLine(undefined));
    this.element = el("section", { className: "along", ariaLabel: "Plot along a line" }, el("header", {}, this.#legend, this.#remark, csv, close), this.#chart.element);
    const measure = paced(() => this.#measure(), 30);
    const update = () => {
      this.#update();
      measure();
    };
    session.on(["line", "look"], update);
    session.on(["data"], () => ((this.#asked = ""), measure()));
    update();
  }

  /** @returns {Handle[]} */
  #handles() {
    const session = this.#session;
    const { line } = session.view;
    if (!line) return [];
    const { start, end } = line;
    const { bounds } = session.sourceOf(line);
    const { pointer } = this.#chart;
    /** @type {(key: "start" | "end", other: Vec) => (to: Vec) => void} */
    const move = (key, other) => (to) => String(to) !== String(other) && session.setLine({ ...line, [key]: to }, true);
    return [
      { label: "Start of the line", letter: "A", at: start, bounds, move: move("start", end), lineTo: end, mark: pointer === undefined ? undefined : add(start, add(end, start, -1), pointer) },
      { label: "End of the line", letter: "B", at: end, bounds, move: move("end", start) },
    ];
  }

  #update() {
    const session = this.#session;
    const { line } = session.view;
    this.element.hidden = !line;
    this.#rebuilder.update([line && session.sourceOf(line), ...(line?.fields ?? [])], () => {
      if (!line) return fill(this.#legend);
      const set = (/** @type {string[]} */ fields) => session.setLine({ ...(session.view.line ?? line), fields });
      const entries = line.fields.map((field, i) => {
        const [swatch, reading] = [el("i"), el("output")];
        swatch.style.background = inkOf(i);
        const remove = line.fields.length > 1 && iconButton("close", `Remove ${field}`, () => set(line.fields.toSpliced(i, 1)));
        return el("div", {}, swatch, el("span", { title: field }, field), bound(reading, () => (reading.textContent = this.#chart.readingOf(field))), remove);
      });
      const select = el("select", { name: "add-curve", ariaLabel: "Add a field" }, el("option", { hidden: true }, "Add"), ...fieldOptions(scalarsOf(session.sourceOf(line))));
      select.onchange = () => {
        const field = select.value;
        select.selectedIndex = 0;
        if (!line.fields.includes(field)) set([...line.fields, field]);
      };
      fill(this.#legend, ...entries, select);
    });
  }

  async #measure() {
    const session = this.#session;
    const view = structuredClone(session.shown());
    const { line } = view;
    const asked = JSON.stringify([line, view.step, session.lineage(line?.source).map(({ keys }) => keys)]);
    if (asked === this.#asked) return;
    this.#asked = asked;
    /** @type {Profile | undefined} */
    let profile;
    let remark = "";
    this.element.ariaBusy = "true";
    try {
      profile = line && (await session.api.ask("line", view));
      remark = profile?.notes?.join(" ") ?? (session.steps === 1 ? "" : `step ${profile?.step}`);
    } catch (error) {
      [remark, this.#asked] = [explain(error), ""]; // old values must not pass for new ones
    }
    this.#plotted = profile && view;
    Object.assign(this.#remark, { textContent: remark, title: remark });
    this.#chart.show(profile, line ? Math.hypot(...add(line.end, line.start, -1)) : 1);
    this.element.ariaBusy = "false";
    refresh(this.#legend);
  }

  async #download() {
    const view = this.#plotted;
    if (!view) return;
    const response = await this.#session.api.post("table", { view, table: view.line });
    download(await response.blob(), `${this.#session.startup.name}-line.csv`);
  }
}

/** @param {Session} session */
export function lineSection(session) {
  const element = el("div");
  const rebuilder = new Rebuilder(element);
  const update = () => {
    const first = session.view.line;
    rebuilder.update([Boolean(first), first?.source, first?.fields[0], ...session.sources], () => fill(element, first && section("Line", true, ...lineRows(session, first))));
  };
  session.on(["line", "look"], update);
  update();
  return element;
}

/**
 * @param {Session} session
 * @param {Line} first the line as it now is
 */
function lineRows(session, first) {
  const line = () => session.view.line ?? first;
  const source = session.sourceOf(first);
  /** @type {(changes: Partial<Line>, moving?: boolean) => void} */
  const set = (changes, moving) => session.setLine({ ...line(), ...changes }, moving);
  /** @type {(label: string, key: "start" | "end", other: "start" | "end") => HTMLElement} */
  const end = (label, key, other) => pointRow(label, () => line()[key], (to) => (String(to) === String(line()[other]) ? "The two ends must differ." : set({ [key]: to })), source.bounds);
  const choose = (/** @type {string} */ name) => {
    const { source, fields } = lineThrough(session, session.sourceOf({ source: name }));
    set({ source, fields });
  };
  return [
    session.sources.length > 1 && row("Through", menu(session.sources.map(({ name }) => [name, name]), () => source.name, choose)),
    ...fieldRows("Plot", scalarsOf(source), () => line().fields[0], (field) => field && set({ fields: [...new Set(line().fields.with(0, field))] })),
    end("A", "start", "end"),
    end("B", "end", "start"),
    countRow("Samples", [2, 4000], () => line().samples ?? usualSamples, (samples, moving) => set({ samples: Math.max(samples, 2) }, moving)),
  ];
}
