// The view, which the page alone holds: its edits, their history, and the choices that the server makes for it.

import { toast } from "../dom.js";
import { keep } from "../kept.js";
import { complain } from "./api.js";
import { diagonal, union } from "./camera.js";
import { carriedView, identityOf } from "./contents.js";
import { panelsOf } from "./panels.js";

/** @import {Api} from "./api.js" */
/** @import {Camera, Filter, Layer, Length, Line, Startup, Pair, Picture, SentView, Vec, View} from "./types.js" */

/**
 * camera, look (layers, filters or image), line and step are changes of the view. picture is any picture shown, and data
 * one of another time step than the last, or of files or filters that have changed.
 * @typedef {"camera" | "look" | "line" | "step" | "picture" | "data"} Change
 */

/** @typedef {"edit" | "drag" | "time"} Cause */

const gestureGap = 600; // ms between two edits that are undone separately
const mostUndos = 200;
const noticeable = 700; // ms that a choice may take before the page says what it is waiting for

/** @param {Pick<Filter, "name" | "keys">[]} filters */
export const sentFilters = (filters) => Object.fromEntries(filters.map(({ name, keys }) => [name, keys]));

/**
 * @param {Layer[]} layers
 * @returns {Layer[]} never none, for which the server would choose some
 */
const sentLayers = (layers) => (layers.length ? layers.map((layer) => ({ ...layer, hidden: undefined, held: undefined })) : [{ kind: "outline" }]);

export class Session {
  /** What made the last change; topics.go says what that does to its pictures. @type {Cause} */
  cause = "edit";
  playing = false;
  /** What the server said of the camera that it chose. It is shown until the user changes something. @type {string[]} */
  notes;
  /** @type {Picture | undefined} */
  picture;
  /** @type {View[]} */
  undos = [];
  /** @type {View[]} */
  redos = [];
  #lastEdit = -Infinity;
  /** When the pointer went down, or Infinity while it is up. */
  #pressedAt = Infinity;
  #edition;
  /** The viewer and the edition of its files at which the view was first chosen. @type {string} */
  #chosenAt;
  #dataChanged = false;
  /** The filters' keys when a change was last announced. */
  #filtering = "";
  #events = new EventTarget();

  /**
   * @param {Api} api
   * @param {Startup} startup
   * @param {Length} length
   */
  constructor(api, startup, { steps, edition }) {
    this.api = api;
    this.startup = startup;
    this.steps = steps;
    this.#edition = edition;
    addEventListener("pointerdown", () => (this.#pressedAt = performance.now()), true);
    // The last edit of a drag may come with its release.
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => (this.#pressedAt = Infinity)), true);
    startup.view.layers.forEach((layer, i) => (layer.held = startup.fixed?.[i]));
    startup.view.filters = startup.made;
    if (startup.view.figure) {
      const { figure } = startup.view;
      figure.shown = figure.panels.findIndex(({ table }) => !table);
      for (const layer of figure.panels.flatMap(({ layers }) => layers ?? [])) layer.held = true; // or they would stop sharing their colours
      startup.view.step = ((figure.panels[figure.shown]?.step ?? 0) + steps) % Math.max(1, steps);
    }
    // A job's line may leave its ends and its fields open, and its source may be gone with other contents.
    const { line } = startup.view;
    const sampled = [...startup.sources, ...startup.made.map(({ output }) => output)].find(({ name }) => name === (line?.source ?? name));
    startup.view.line = line && sampled && { ...line, start: line.start ?? sampled.bounds[0], end: line.end ?? sampled.bounds[1], fields: line.fields ?? [sampled.fields[0].field] };
    // A view is kept only for data of the same shape, which a restarted simulation may not have.
    const shape = JSON.stringify(startup.sources.map(identityOf));
    /** @type {{view: View, chosenAt: string} | null} */
    const kept = keep(shape, () => ({ view: this.view, chosenAt: this.#chosenAt }));
    const carried = carriedView(startup);
    /** @type {View} */
    this.view = carried ?? kept?.view ?? structuredClone(startup.view);
    this.view.filters ??= structuredClone(startup.made); // an older oriel's page kept none
    this.notes = (JSON.stringify(this.view.camera) === JSON.stringify(startup.view.camera) && startup.notes) || [];
    this.#chosenAt = carried ? "" : (kept?.chosenAt ?? location.search + edition);
    this.view.step = Math.max(0, Math.min(this.view.step, steps - 1));
    /** The data's diagonal. */
    this.size = Math.max(...startup.sources.map((source) => diagonal(source.bounds)));
  }

  /** Whether the choices that were made for a series suit every one of its steps, as its files now are. */
  get surveyed() {
    return this.startup.surveyed && this.#chosenAt === location.search + this.#edition;
  }

  /**
   * @param {Change[]} changes
   * @param {() => void} listener
   * @param {AbortSignal} [signal] ends the listening
   */
  on(changes, listener, signal) {
    for (const change of changes) this.#events.addEventListener(change, listener, { signal });
  }

  /** @param {Change} change */
  #announce(change) {
    if (change === "look") {
      const filtering = JSON.stringify(sentFilters(this.view.filters));
      this.#dataChanged ||= filtering !== this.#filtering && this.view.filters.length > 0;
      this.#filtering = filtering;
    }
    this.#events.dispatchEvent(new Event(change));
  }

  /**
   * Changes the layers, the filters or the image, in a way that can be undone.
   * @param {() => void} change
   * @param {boolean} [moving]
   */
  edit(change, moving = false) {
    this.#remember(moving);
    change();
    this.#announce("look");
  }

  /**
   * Replaces or removes the line that is plotted, in a way that can be undone. The picture stays as it is.
   * @param {Line | undefined} line
   * @param {boolean} [moving]
   */
  setLine(line, moving = false) {
    this.#remember(moving);
    this.view.line = line;
    this.#announce("line");
  }

  /**
   * Changes the layers because the data has, which is nothing to undo.
   * @param {() => void} change
   */
  adapt(change) {
    this.#blame("time");
    change();
    this.#announce("look");
  }

  /**
   * @param {Camera} camera
   * @param {boolean} [moving]
   */
  move(camera, moving = true) {
    this.#remember(moving);
    this.view.camera = camera;
    this.#announce("camera");
  }

  /**
   * @param {number} step
   * @param {Cause} cause
   */
  goTo(step, cause) {
    this.view.step = step;
    this.#blame(cause);
    this.#announce("step");
  }

  /**
   * Shows another camera and step, which is nothing to undo.
   * @param {Camera} camera
   * @param {number} step
   * @param {Cause} cause
   */
  fly(camera, step, cause) {
    Object.assign(this, { playing: false, cause }).view.camera = camera;
    if (step !== this.view.step) this.goTo(step, cause);
    this.#announce("camera");
  }

  /**
   * Ends playback.
   * @param {number} step
   */
  stopAt(step) {
    this.playing = false;
    this.goTo(step, "edit");
  }

  /**
   * Takes the new length of a series that is being written. A view of its last step moves on with it.
   * @param {Length} length
   */
  setLength({ steps, edition }) {
    this.#dataChanged ||= edition !== this.#edition;
    this.#edition = edition;
    const atEnd = this.view.step === this.steps - 1 && !this.playing;
    this.steps = steps;
    this.goTo(atEnd ? steps - 1 : Math.min(this.view.step, steps - 1), "time");
  }

  /** @param {Cause} cause which, if it is time, does not interrupt a drag */
  #blame(cause) {
    if (cause !== "time" || !this.#inDrag()) this.cause = cause;
  }

  #inDrag() {
    return this.cause === "drag" && performance.now() - this.#lastEdit < gestureGap;
  }

  /** @param {Picture} picture which is now on the screen */
  show(picture) {
    const isNew = picture.step !== this.picture?.step || this.#dataChanged;
    [this.picture, this.#dataChanged] = [picture, false];
    for (const { name, points, bounds } of picture.extents) {
      const source = this.sources.find((source) => source.name === name);
      if (!source) continue; // its filter has just been removed
      source.points = points;
      // Sliders reach wherever the data that is read has been seen.
      if (points > 0) source.bounds = this.filterNamed(name) ? bounds : union(source.bounds, bounds);
    }
    if (isNew) this.#announce("data");
    this.#announce("picture");
  }

  /** @param {boolean} moving */
  #remember(moving) {
    const stillHeld = this.cause === "drag" && this.#lastEdit >= this.#pressedAt; // a drag is one change, however long it rests
    if (!moving || !(stillHeld || this.#inDrag())) {
      this.undos = [...this.undos.slice(1 - mostUndos), structuredClone(this.view)];
      this.redos = [];
    }
    this.#lastEdit = performance.now();
    this.notes = [];
    this.cause = moving ? "drag" : "edit";
  }

  undo() {
    this.#travel(this.undos, this.redos);
  }

  redo() {
    this.#travel(this.redos, this.undos);
  }

  /**
   * @param {View[]} from
   * @param {View[]} to
   */
  #travel(from, to) {
    const view = from.pop();
    if (!view) return;
    to.push(this.view);
    this.notes = [];
    this.view = { ...view, step: this.view.step, image: { ...view.image, size: this.view.image.size } };
    this.cause = "edit";
    this.#announce("look");
    this.#announce("camera");
  }

  /**
   * The view as the server takes it.
   * @param {Pair} [size]
   * @param {Layer[]} [layers]
   * @returns {SentView}
   */
  wire(size = this.view.image.size, layers = this.view.layers.filter((layer) => !layer.hidden)) {
    const text = this.view.figure && { font_size: undefined, dpi: undefined }; // they suit the whole, and not one panel alone
    return { ...this.view, filters: sentFilters(this.view.filters), image: { ...this.view.image, size, ...text }, layers: sentLayers(layers), figure: undefined };
  }

  /**
   * The view with all panels, at the step on the screen, which is behind the one asked for while a series plays.
   * @returns {SentView}
   */
  shown() {
    const panels = panelsOf(this.view).map((panel) => ({ ...panel, layers: panel.layers && sentLayers(panel.layers.filter((layer) => !layer.hidden)) }));
    return { ...this.wire(), image: this.view.image, step: this.picture?.index ?? this.view.step, figure: this.view.figure && { layout: this.view.figure.layout, panels } };
  }

  /** The rays to a pixel along each axis. Unless they are set, only a volume alone has no edges to smooth, as in a job. */
  get antialias() {
    const shown = this.view.layers.filter((layer) => !layer.hidden);
    return this.view.image.antialias ?? (shown.length === 1 && shown[0].kind === "volume" ? 1 : 2);
  }

  /** The data sets that are read, and then those that filters make. */
  get sources() {
    return [...this.startup.sources, ...this.view.filters.map(({ output }) => output)];
  }

  /** @param {{source?: string}} user such as a layer */
  sourceOf(user) {
    return this.sources.find((source) => source.name === user.source) ?? this.startup.sources[0];
  }

  /** @param {string | undefined} name */
  filterNamed(name) {
    return this.view.filters.find((filter) => filter.name === name);
  }

  /**
   * The filters that a source comes from, beginning with its own.
   * @param {string | undefined} name
   * @returns {Filter[]}
   */
  lineage(name) {
    const filter = this.filterNamed(name);
    return filter ? [filter, ...this.lineage(filter.keys.from)] : [];
  }

  /**
   * @param {{source?: string}} layer which says of what data set
   * @param {string} field
   * @param {boolean} [log]
   * @returns {Promise<import("./types.js").Histogram>}
   */
  histogram(layer, field, log = false) {
    return this.api.ask("histogram", { step: this.view.step, filters: sentFilters(this.view.filters), source: layer.source, field, log });
  }

  /**
   * Has the server make the choices that a layer leaves open.
   * @param {Layer} layer
   * @param {boolean} [allSteps] whether they must suit the whole series, and not only this step
   * @param {Filter[]} [filters]
   */
  async complete(layer, allSteps = !layer.follow, filters = this.view.filters) {
    /** @type {HTMLElement | undefined} */
    let notice;
    const timer = setTimeout(() => allSteps && this.steps > 1 && (notice = toast("Reading the series, to suit all of its steps…")), noticeable);
    try {
      /** @type {View} */
      const view = await this.api.ask("complete", { view: { ...this.wire(undefined, [layer]), filters: sentFilters(filters) }, all_steps: allSteps });
      return view.layers[0];
    } finally {
      clearTimeout(timer);
      notice?.remove();
    }
  }

  /**
   * Changes some keys of a layer, and has those that are set to undefined chosen afresh.
   * If the server refuses, the layer stays as it was.
   * @param {Layer} layer
   * @param {Partial<Layer>} changes
   * @param {boolean} [allSteps] see complete
   */
  async rechoose(layer, changes, allSteps) {
    try {
      const chosen = await this.complete({ ...layer, ...changes }, allSteps);
      this.edit(() => {
        Object.assign(layer, changes);
        for (const [key, value] of Object.entries(chosen)) Object.assign(layer, { [key]: Reflect.get(layer, key) ?? value });
      });
    } catch (error) {
      complain(error);
      this.#announce("look"); // the controls show the refused choice
    }
  }

  /**
   * Brings all of the data into view.
   * @param {Vec} from the direction of the eye
   * @param {Vec} up
   */
  fit(from, up) {
    const { orthographic, fov } = this.view.camera;
    const view = { ...this.wire(), camera: { from, up, orthographic, fov: orthographic ? undefined : fov } };
    this.api.ask("complete", { view }).then((/** @type {View & {notes?: string[]}} */ fitted) => {
      this.move(fitted.camera, false);
      this.notes = fitted.notes ?? [];
    }, complain);
  }
}
