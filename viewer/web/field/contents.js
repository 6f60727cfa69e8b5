// Choosing among the grids, species, blocks and patches of a file; contents.go has the other end.
// Other items may be other kinds of data, so the page starts again with them, and takes along the layers that still apply.

import { el } from "../dom.js";
import { complain } from "./api.js";
import { section } from "./controls.js";

/** @import {Session} from "./session.js" */
/** @import {Source, Startup, View} from "./types.js" */

const [itemsKey, carriedKey] = ["items", "carried"].map((name) => location.search + name);

/** The indexes of the items that this tab shows, such as "0,2", or null for those that oriel started with. */
export const chosenItems = sessionStorage.getItem(itemsKey);

/** Goes back to the items that oriel started with. */
export function forgetChoice() {
  sessionStorage.removeItem(itemsKey);
  location.reload();
}

/**
 * What a source must still be, for its layers to apply.
 * @param {Source} source
 */
export const identityOf = ({ kind, dims, fields, set }) => [kind, dims, fields.map(({ field }) => field), ...(set ? [set] : [])];

/**
 * Returns the first view with what can be kept of the view before a choice, or null if none has just been made.
 * @param {Startup} startup
 * @returns {View | null}
 */
export function carriedView({ sources, view: first }) {
  /** @type {{view: View, sources: Source[]} | null} */
  const before = JSON.parse(sessionStorage.getItem(carriedKey) ?? "null");
  sessionStorage.removeItem(carriedKey);
  if (!before) return null;
  /** @type {(view: View, all: Source[], source: Source) => View["layers"]} */
  const layersOf = (view, all, source) => view.layers.filter((layer) => (layer.source ?? all[0].name) === source.name);
  const earlier = sources.map((source) => before.sources.find((old) => JSON.stringify(identityOf(old)) === JSON.stringify(identityOf(source))));
  const layers = sources.flatMap((source, i) => {
    const kept = earlier[i] && layersOf(before.view, before.sources, earlier[i]);
    return kept ? kept.map((layer) => ({ ...layer, source: i > 0 ? source.name : undefined })) : layersOf(first, sources, source);
  });
  // A filter stays if what it is made from does, under the same name.
  const staying = sources.filter((source, i) => earlier[i]?.name === source.name).map(({ name }) => name);
  const filters = before.view.filters.filter(({ name, keys }) => !sources.some((source) => source.name === name) && staying.includes(keys.from ?? sources[0].name) && staying.push(name));
  layers.push(...before.view.layers.filter((layer) => filters.some(({ name }) => name === layer.source)));
  const line = staying.includes(before.view.line?.source ?? sources[0].name) ? before.view.line : undefined;
  return structuredClone({ ...(earlier.some(Boolean) ? before.view : first), layers, filters, line, figure: undefined, step: before.view.step });
}

/**
 * The list of items, or null if there is no choice.
 * @param {Session} session
 */
export function contentsSection(session) {
  const { contents = [], sources } = session.startup;
  if (contents.length < 2) return null;
  const boxes = contents.map(({ chosen }) => el("input", { type: "checkbox", checked: chosen, onchange: () => show(ticked()) }));
  const ticked = () => boxes.flatMap((box, i) => (box.checked ? [i] : []));
  /** @param {number[]} indexes */
  const show = async (indexes) => {
    list.inert = true;
    try {
      await session.api.ask("choose", String(indexes));
      sessionStorage.setItem(itemsKey, String(indexes));
      sessionStorage.setItem(carriedKey, JSON.stringify({ view: session.view, sources }));
      location.reload();
    } catch (error) {
      complain(error);
      list.inert = false;
      boxes.forEach((box, i) => (box.checked = contents[i].chosen));
    }
  };
  const last = ticked().length === 1 ? ticked()[0] : -1;
  const rows = contents.map(({ name, about, kind, arrays }, i) => {
    boxes[i].disabled = i === last;
    const title = [name, about ?? kind, arrays?.join(", ")].filter(Boolean).join("\n");
    const only = el("button", { className: "quiet", ariaLabel: `Show only ${name}`, disabled: i === last, onclick: () => show([i]) }, "Only");
    return el("li", { title }, el("label", { className: "check" }, boxes[i], el("b", {}, name), el("span", {}, about ?? kind)), only);
  });
  const list = el("ul", { className: "contents" }, ...rows);
  requestAnimationFrame(() => rows[ticked()[0]].scrollIntoView({ block: "nearest" }));
  return section("Contents", true, list);
}
