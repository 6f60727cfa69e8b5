// The list of filters, with the controls of the selected one.

import { el, fill, iconButton } from "../dom.js";
import { complain } from "./api.js";
import { Rebuilder, adder, refresh } from "./controls.js";
import { filterHandles, filterRows, shapeOfFilter } from "./filter-keys.js";
import { addFilter, changeFilter, inputOf, removeFilter, titleOf } from "./filters.js";

/** @import {Changes} from "./filters.js" */
/** @import {Handles} from "./handles.js" */
/** @import {Session} from "./session.js" */
/** @import {Filter, Source} from "./types.js" */

export class FilterList {
  #list = el("ul", { className: "filters" });
  #controls = el("div", { className: "stack" });
  #rebuilder = new Rebuilder(this.#list, this.#controls);
  /** @type {string | undefined} */
  #selected;
  /** Changes wait for each other, since each is checked against the filters as they then are. */
  #queue = Promise.resolve();
  #session;
  #onselect;
  #placeHandles;

  /**
   * @param {Session} session
   * @param {Handles} handles
   * @param {(name: string) => void} onselect
   */
  constructor(session, handles, onselect) {
    this.#session = session;
    this.#onselect = onselect;
    this.#selected = session.view.filters.findLast(({ keys }) => keys.seeds)?.name;
    this.#placeHandles = handles.show("of-filter", () => {
      const filter = session.filterNamed(this.#selected);
      return filter ? filterHandles(session, filter) : [];
    });
    /** @type {(source: Source) => (kind: string) => [string, () => void]} */
    const choice = (source) => (kind) => [
      titleOf(kind) + (session.sources.length > 1 ? ` of ${source.name}` : ""),
      () => this.#attempt(async () => this.#select(await addFilter(session, kind, source))),
    ];
    const menu = adder({ name: "add-filter", ariaLabel: "Add a filter" }, () => session.sources.map((source) => [source.name, source.filters.map(choice(source))]));
    this.element = el("div", { className: "filtering" }, el("div", { className: "heading" }, el("h2", {}, "Filters"), menu), this.#list, this.#controls);
    session.on(["look"], () => this.#update());
    this.#update();
  }

  /** @param {() => Promise<void>} task */
  #attempt(task) {
    this.element.ariaBusy = "true";
    const mine = (this.#queue = this.#queue.then(task).catch(complain).then(() => {
      this.element.ariaBusy = String(this.#queue !== mine);
      refresh(this.element); // the controls may show a choice that was refused
    }));
  }

  /** @param {string | undefined} name */
  #select(name) {
    this.#selected = name;
    this.#update();
    this.#placeHandles();
    if (name) this.#onselect(name);
  }

  #update() {
    const session = this.#session;
    const { filters } = session.view;
    const selected = session.filterNamed(this.#selected);
    this.#rebuilder.update([selected, ...filters.flatMap((filter) => [filter, filter.output, shapeOfFilter(filter.keys)])], (signal) => {
      fill(this.#list, ...filters.map((filter) => this.#item(filter)));
      fill(this.#controls, ...(selected ? this.#rows(selected, signal) : []));
    });
  }

  /**
   * @param {Filter} filter
   * @param {AbortSignal} signal
   */
  #rows(filter, signal) {
    const session = this.#session;
    /** @type {(changes: Changes, moving?: boolean) => void} */
    const set = (changes, moving) => (moving ? session.edit(() => Object.assign(filter.keys, changes), true) : this.#attempt(() => changeFilter(session, filter, changes)));
    const refit = (/** @type {Changes} */ changes) => this.#attempt(() => changeFilter(session, filter, changes, true));
    return filterRows({ session, filter, set, refit }, this.#controls, signal);
  }

  /** @param {Filter} filter */
  #item(filter) {
    const session = this.#session;
    const isSelected = filter.name === this.#selected;
    const detail = [`of ${inputOf(session, filter.keys).name}`, filter.keys.field].filter(Boolean).join(" · ");
    const toggle = () => this.#select(isSelected ? undefined : filter.name);
    return el(
      "li",
      { ariaCurrent: String(isSelected) },
      el("button", { className: "name", title: titleOf(filter.keys.filter), ariaExpanded: String(isSelected), onclick: toggle }, filter.name, el("span", {}, detail)),
      // The next filter's button may have moved under the pointer by the second click of a double-click.
      iconButton("close", "Remove the filter", (click) => click.detail < 2 && this.#attempt(() => removeFilter(session, filter))),
    );
  }
}
