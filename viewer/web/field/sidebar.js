// The filters, the list of layers, the controls of the selected one, and those of the whole picture.

import { el, fill, iconButton } from "../dom.js";
import { complain } from "./api.js";
import { keyLight } from "./camera.js";
import { colorWell, gradient, rampOf } from "./colors.js";
import { contentsSection } from "./contents.js";
import { Rebuilder, adder, bound, checkBox, refresh, row, section, segments, textBox } from "./controls.js";
import { FilterList } from "./filter-list.js";
import { keyframeSection } from "./keyframes.js";
import { lineSection } from "./line.js";
import { parse } from "./numbers.js";
import { panelSection } from "./panels.js";
import { Properties, shapeOf } from "./properties.js";

/** @import {Handles} from "./handles.js" */
/** @import {Session} from "./session.js" */
/** @import {Image, Kind, Layer, Source} from "./types.js" */

/** @param {Kind} kind */
const nameOf = (kind) => kind[0].toUpperCase() + kind.slice(1).replaceAll("_", " ");

/**
 * @param {HTMLElement} sidebar
 * @param {Session} session
 * @param {Handles} handles
 */
export function fillSidebar(sidebar, session, handles) {
  const layers = new Layers(session);
  const filters = new FilterList(session, handles, (name) => layers.selectOf(name));
  fill(sidebar, contentsSection(session), filters.element, ...layers.elements, lineSection(session), pictureSection(session), keyframeSection(session), panelSection(session), about(session));
  session.on(["look", "line", "step", "data"], () => refresh(sidebar));
}

class Layers {
  #list = el("ul", { className: "layers" });
  #properties = el("div");
  #selected = 0;
  #rebuilder = new Rebuilder(this.#list, this.#properties);
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.elements = [el("div", { className: "heading" }, el("h2", {}, "Layers"), this.#adder()), this.#list, this.#properties];
    session.on(["look"], () => this.#update());
    this.#update();
  }

  #adder() {
    const session = this.#session;
    /** @type {(source: Source) => (kind: Kind) => [string, () => void]} */
    const choice = (source) => (kind) => [nameOf(kind) + (session.sources.length > 1 ? ` of ${source.name}` : ""), () => this.#add(kind, source).catch(complain)];
    return adder({ name: "add", ariaLabel: "Add a layer" }, () => session.sources.map((source) => [source.name, source.layers.map(choice(source))]));
  }

  /**
   * @param {Kind} kind
   * @param {Source} source
   */
  async #add(kind, source) {
    const session = this.#session;
    const sibling = session.view.layers.find((layer) => session.sourceOf(layer) === source && layer.field);
    const showsField = session.startup.kinds[kind].shows_field;
    // A volume may be chosen opaque. Stating its opacity keeps a new one clear, and an earlier one must make way.
    const opacity = kind === "volume" && sibling ? 1 : undefined;
    const isOpaque = (/** @type {Layer} */ { extinction }) => extinction?.length === 2 && extinction[0][1] === extinction[1][1];
    const layer = await session.complete({ kind, opacity, source: source === session.startup.sources[0] ? undefined : source.name, field: showsField ? sibling?.field : undefined });
    session.edit(() => {
      if (showsField) for (const other of session.view.layers.filter(isOpaque)) other.hidden = true;
      this.#selected = session.view.layers.push(layer) - 1;
    });
  }

  /** @param {string} source whose last layer is to be selected, if it has one */
  selectOf(source) {
    const index = this.#session.view.layers.findLastIndex((layer) => layer.source === source);
    if (index >= 0) this.#selected = index;
    this.#update();
  }

  #update() {
    const { layers } = this.#session.view;
    this.#selected = Math.max(0, Math.min(this.#selected, layers.length - 1));
    const layer = layers.at(this.#selected);
    const wanted = [this.#selected, layer && this.#session.sourceOf(layer), ...layers.flatMap((layer) => [layer, layer.hidden, shapeOf(layer)])];
    this.#rebuilder.update(wanted, (signal) => {
      fill(this.#list, ...layers.map((layer, i) => this.#item(layer, i)));
      fill(this.#properties, layer ? new Properties(this.#session, layer, signal).element : el("p", { className: "hint stack" }, "Add a layer to see the data."));
    });
  }

  /**
   * @param {Layer} layer
   * @param {number} index
   */
  #item(layer, index) {
    const session = this.#session;
    const swatch = el("i");
    const select = () => {
      this.#selected = index;
      this.#update();
    };
    // The next layer's button has moved under the pointer by the second click of a double-click.
    const remove = iconButton("close", "Remove the layer", (click) => click.detail < 2 && session.edit(() => session.view.layers.splice(index, 1)));
    // What a filter makes is nearly always drawn as a surface, even if it is lines, so its own name tells more.
    const madeName = layer.kind === "surface" && session.filterNamed(layer.source)?.name;
    const detail = [!madeName && layer.source, layer.field].filter(Boolean).join(" · ");
    return el(
      "li",
      { ariaCurrent: String(index === this.#selected), className: layer.hidden ? "off" : "" },
      iconButton(layer.hidden ? "hidden" : "shown", layer.hidden ? "Show the layer" : "Hide the layer", () => session.edit(() => (layer.hidden = !layer.hidden))),
      el("button", { className: "name", onclick: select }, bound(swatch, () => (swatch.style.background = gradient(rampOf(session, layer)))), madeName || nameOf(layer.kind), el("span", {}, detail)),
      remove,
    );
  }
}

/** @param {Session} session */
function pictureSection(session) {
  const image = () => session.view.image;
  /** @type {(changes: Partial<Image>, moving?: boolean) => void} */
  const set = (changes, moving) => session.edit(() => Object.assign(image(), changes), moving);
  const background = () => (image().transparent ? "clear" : String(image().background ?? [0, 0, 0]));
  const setBackground = (/** @type {string} */ choice) => set({ transparent: choice === "clear", background: choice === "1,1,1" ? [1, 1, 1] : undefined });
  /** @param {string} text */
  const setFontSize = (text) => (text.trim() === "" || (parse(text) >= 1 && parse(text) <= 200) ? set({ font_size: parse(text) || undefined }) : "Type a size from 1 to 200, or nothing.");
  return section(
    "Picture",
    false,
    row(
      "Behind",
      segments([["0,0,0", "Black"], ["1,1,1", "White"], ["clear", "None"]], background, setBackground),
      colorWell(() => image().background ?? [0, 0, 0], (background) => set({ background, transparent: false }, true)),
    ),
    row("Axes", segments([["box", "Box"], ["corner", "Corner"], ["none", "None"]], () => image().axes ?? "corner", (axes) => set({ axes, annotate: true }))),
    row("Title", textBox(() => image().title ?? "", (title) => set({ title, annotate: true }))),
    row("Text size", Object.assign(textBox(() => String(image().font_size ?? ""), setFontSize), { placeholder: image().dpi ? "points" : "pixels, at the job's size" })),
    row(
      "Show",
      checkBox("Labels", () => image().annotate ?? true, (annotate) => set({ annotate })),
      checkBox("Smooth edges", () => session.antialias > 1, (on) => set({ antialias: on ? 2 : 1 })),
    ),
    row(
      "Depth",
      checkBox("Occlusion", () => image().ambient_occlusion ?? false, (on) => set({ ambient_occlusion: on || undefined })),
      checkBox("Shadows", () => image().shadows ?? false, (on) => set({ shadows: on || undefined })),
    ),
    row("Light", segments([["camera", "Follows"], ["fixed", "Stays here"]], () => (image().light ? "fixed" : "camera"), (choice) => set({ light: choice === "fixed" ? keyLight(session.view.camera) : undefined }))),
  );
}

/**
 * What the data is, and what draws it.
 * @param {Session} session
 */
function about(session) {
  const { sources, backend, executors } = session.startup;
  const counted = { amr: "adaptive cells", mesh: "mesh points", particles: "particles" };
  const sizes = () => sources.map(({ kind, dims, points }) => (kind === "volume" ? `${dims.join(" × ")} grid` : `${points.toLocaleString("en")} ${counted[kind]}`));
  const [size, speed] = [el("span"), el("span")];
  session.on(["picture"], () => session.picture?.draft === false && (speed.textContent = ` · ${Math.round(session.picture.ms)} ms`));
  return el("footer", {}, bound(size, () => (size.textContent = sizes().join(", "))), el("br"), `${executors} ${executors === 1 ? "rank" : "ranks"} · ${backend}`, speed);
}
