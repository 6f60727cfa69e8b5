// The trace panel's tables of waits and the profile. Package tables defines them; a chosen row is shown in the pictures.

import { el, fill } from "./dom.js";
import { keepAnswered } from "./trace-ask.js";
import { makeSortable } from "./trace-sort.js";

/** @typedef {import("./trace-model.js").Model} Model */
/** @typedef {import("./trace-model.js").Choice} Choice */
/** @typedef {{text: string, value?: number, bar?: number}} Cell */
/** @typedef {{title: string, help: string, numeric: boolean}} Column */
/** @typedef {{title: string, note: string, columns: Column[], rows: {cells: Cell[], choice?: Choice}[]}} Table */

/**
 * @param {Cell} cell
 * @param {Column} column
 */
function cellElement({ text, value = 0, bar }, { numeric }) {
  const cell = el("td", numeric ? { className: "number" } : { title: text }, text);
  cell.dataset.value = String(value);
  if (bar) cell.style.setProperty("--bar", `${bar}%`);
  return cell;
}

/**
 * @param {Model} model
 * @param {Table} table
 */
function tableElement(model, { columns, rows }) {
  const headings = columns.map(({ title, help, numeric }) => el("th", { className: numeric ? "number" : "", title: help }, el("button", {}, title)));
  const lines = rows.map(({ cells, choice }) => {
    const line = el("tr", { tabIndex: 0 }, ...cells.map((cell, i) => cellElement(cell, columns[i])));
    line.dataset.choice = JSON.stringify(choice);
    line.onclick = () => model.choose(line.ariaSelected === "true" ? undefined : choice);
    line.onkeydown = (event) => {
      if (event.key === "Enter") line.click();
    };
    return line;
  });
  const table = el("table", { className: "trace-table" }, el("thead", {}, el("tr", {}, ...headings)), el("tbody", {}, ...lines));
  makeSortable(table);
  return table;
}

/**
 * @param {Model} model
 * @param {URL} url
 */
export function tables(model, url) {
  const tabs = el("div", { className: "trace-tabs" });
  const note = el("small");
  const closer = el("button", { className: "trace-closer", onclick: () => model.zoomOnChoice() });
  const release = el("button", { className: "trace-release", onclick: () => model.choose(undefined) }, "Show all calls");
  const body = el("div", { className: "trace-rows" });
  const pane = el("div", { className: "trace-tables" }, el("header", {}, tabs, note, closer, release), body);

  /** @type {Table | undefined} the ranks at the chosen site */
  let byRank;
  let [title, shown] = ["", ""];

  const markChoice = () => {
    const choice = JSON.stringify(model.choice ?? null);
    for (const line of body.querySelectorAll("tr")) line.ariaSelected = String(line.dataset.choice === choice);
    release.hidden = !model.choice;
    closer.hidden = !model.choice?.moment;
    fill(closer, `Zoom on ${model.choice?.moment?.name}`);
  };
  const show = () => {
    const all = [...(model.report.tables ?? []), ...(byRank ? [byRank] : [])];
    const table = all.find((other) => other.title === title) ?? all.at(0);
    /** @param {Table} other */
    const tab = (other) => {
      const onclick = () => {
        title = other.title;
        show();
      };
      return el("button", { className: "quiet", ariaPressed: String(other === table), onclick }, other.title);
    };
    fill(tabs, ...all.map(tab));
    note.title = table?.note ?? (model.reports ? "There are no calls to list." : "Looking for waits…");
    fill(note, note.title);
    if (JSON.stringify(table ?? null) !== shown) replaceTable(table);
    markChoice();
  };
  /**
   * A growing recording brings new rows all the time, so the same table keeps its order and its place.
   * @param {Table | undefined} table
   */
  const replaceTable = (table) => {
    const same = body.dataset.title === table?.title;
    const [sorted, top] = [same ? body.querySelector("th[aria-sort]") : null, same ? body.scrollTop : 0];
    fill(body, table && tableElement(model, table));
    const heading = sorted instanceof HTMLTableCellElement && body.querySelectorAll("th")[sorted.cellIndex];
    for (let clicks = 0; heading && heading.ariaSort !== sorted.ariaSort && clicks < 2; clicks++) heading.click();
    [shown, body.dataset.title, body.scrollTop] = [JSON.stringify(table ?? null), table?.title, top];
  };

  model.on(["report"], show);
  model.on(["view"], markChoice);
  model.on(["panes"], () => (pane.hidden = !model.panes.tables));
  const question = () => ({ function: model.view.function, sites: model.view.sites, report: model.reports });
  keepAnswered(model, new URL("ranks", url), question, (/** @type {Table | null | undefined} */ table) => {
    byRank = table ?? undefined;
    show();
  });
  return pane;
}
