// The panels of a figure. The view is that of one of them, and the others wait in view.figure; figure.go has the other end.

import { el, fill } from "../dom.js";
import { explain } from "./api.js";
import { Rebuilder, checkBox, menu, numberBox, refresh, row, section, textBox } from "./controls.js";
import { showDialog } from "./save.js";

/** @import {Session} from "./session.js" */
/** @import {Figure, Panel, View} from "./types.js" */

/**
 * Returns the panels, with the one on show as it is now.
 * @param {View} view
 * @returns {Panel[]}
 */
export function panelsOf({ figure = { layout: {}, panels: [{}], shown: 0 }, camera, layers, keyframes, image: { axes, box } }) {
  return figure.panels.map((panel, i) => (i === figure.shown ? { ...panel, camera, layers, keyframes, axes, box } : panel));
}

/**
 * Replaces the panels, and puts one of them on show.
 * @param {Session} session
 * @param {Panel[]} panels
 * @param {number} shown
 */
function show(session, panels, shown) {
  const { view } = session;
  const { camera = view.camera, layers = view.layers, keyframes, axes, box, step } = structuredClone(panels[shown]);
  session.edit(() => {
    const layout = panels.length === view.figure?.panels.length ? view.figure.layout : { ...view.figure?.layout, widths: undefined, heights: undefined };
    Object.assign(view, { camera, layers, keyframes, figure: panels.length > 1 ? { layout, panels, shown } : undefined });
    Object.assign(view.image, { axes, box });
  });
  session.fly(camera, step === undefined ? view.step : (step + session.steps) % session.steps, "edit");
}

/** @param {Session} session */
export function panelSection(session) {
  const controls = el("div", { className: "stack panels" });
  const add = () => {
    const panels = panelsOf(session.view);
    const { camera, layers, keyframes, image: { axes, box } } = structuredClone(session.view);
    show(session, [...panels, { camera, layers, keyframes, axes, box }], panels.length);
  };
  const addButton = el("button", { name: "add-panel", title: "A copy of this view, to change", onclick: add }, "Add a panel");
  const element = section("Panels", Boolean(session.view.figure), controls);
  const rebuilder = new Rebuilder(controls);
  const update = () => {
    const { figure } = session.view;
    const hint = el("p", { className: "hint" }, "A figure has several views side by side, with shared colour bars.");
    rebuilder.update([figure], () => fill(controls, ...(figure ? figureControls(session, figure, element, addButton) : [hint, el("div", { className: "buttons" }, addButton)])));
    refresh(element);
  };
  session.on(["look"], update);
  // A panel that is held at a step is held at the one that is chosen while it is on show.
  session.on(["step"], () => {
    const panel = session.view.figure?.panels[session.view.figure.shown];
    if (panel?.step !== undefined && (panel.step + session.steps) % session.steps !== session.view.step) panel.step = session.view.step;
  });
  update();
  return element;
}

/**
 * @param {Session} session
 * @param {Figure} figure
 * @param {HTMLElement} parent of the dialog that shows the whole
 * @param {HTMLElement} addButton
 */
function figureControls(session, figure, parent, addButton) {
  const { panels, shown, layout } = figure;
  const panel = panels[shown] ?? {};
  const choices = panels.map(({ title, table }, i) => /** @type {[string, string]} */ ([String(i), `${i + 1}. ${title ?? (table ? "A plot" : "A picture")}`]));
  const chooser = Object.assign(menu(choices, () => String(shown), (i) => show(session, panelsOf(session.view), Number(i))), { name: "panel" });
  panels.forEach(({ table }, i) => (chooser.options[i].disabled = Boolean(table)));
  /** @type {(changes: Panel) => void} */
  const set = (changes) => session.edit(() => (session.view.figure = { ...figure, panels: panels.with(shown, { ...panel, ...changes }) }));
  /** @param {number} columns */
  const setColumns = (columns) => {
    if (!Number.isInteger(columns) || columns < 0 || columns > 64) return "Type a whole number up to 64, or 0 to leave it to oriel.";
    session.edit(() => Object.assign(layout, { columns: columns || undefined, widths: undefined, heights: undefined }));
  };
  const remove = () => {
    const rest = panelsOf(session.view).toSpliced(shown, 1);
    show(session, rest, rest.findIndex(({ table }) => !table));
  };
  const isPicture = shown >= 0;
  return [
    isPicture && row("Editing", chooser),
    isPicture && row("Its title", textBox(() => panel.title ?? "", (title) => set({ title: title || undefined }))),
    row(
      "Columns",
      numberBox(() => layout.columns ?? 0, setColumns, () => 1),
      isPicture && session.steps > 1 && checkBox("Hold at this step", () => panel.step !== undefined, (on) => set({ step: on ? session.view.step : undefined })),
    ),
    el(
      "div",
      { className: "buttons" },
      el("button", { name: "show-figure", onclick: () => showFigure(session, parent) }, "Show all"),
      el("button", { name: "remove-panel", disabled: panels.filter(({ table }) => !table).length < 2, onclick: remove }, "Remove"),
      addButton,
    ),
  ];
}

/**
 * @param {Session} session
 * @param {HTMLElement} parent
 */
async function showFigure(session, parent) {
  const holder = el("div", { className: "whole" }, el("p", { className: "hint" }, "Drawing…"));
  showDialog(/** @type {HTMLElement} */ (parent.closest(".field")), "The figure", holder);
  try {
    const view = session.shown();
    const bitmap = await createImageBitmap(await (await session.api.post("picture", { ...view, image: { ...view.image, size: session.startup.size } })).blob());
    const canvas = el("canvas", { role: "img", ariaLabel: "All panels", width: bitmap.width, height: bitmap.height });
    canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
    fill(holder, canvas);
  } catch (error) {
    fill(holder, el("p", { className: "outcome bad" }, explain(error)));
  }
}
