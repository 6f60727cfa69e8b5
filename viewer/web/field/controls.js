// Controls that are bound to a value: they read it through get whenever refresh is called, and change it through set.

import { el } from "../dom.js";
import { format, parse } from "./numbers.js";

/** @import {Child} from "../dom.js" */
/** @import {Scale} from "./numbers.js" */

/** @type {WeakMap<Element, () => void>} */
const updates = new WeakMap();

/**
 * Calls update now, and at each refresh of something that holds the element.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {() => void} update
 */
export function bound(element, update) {
  element.dataset.bound = "";
  updates.set(element, update);
  update();
  return element;
}

/** @param {Element} root */
export function refresh(root) {
  for (const element of root.querySelectorAll("[data-bound]")) updates.get(element)?.();
}

/**
 * A line of controls with a label, which also names them for screen readers.
 * @param {string} label
 * @param {...Child} controls
 */
export function row(label, ...controls) {
  const line = el("div", { className: "row" }, el("span", { title: label }, label), ...controls);
  for (const control of line.querySelectorAll("input, select")) if (!control.closest("label")) control.ariaLabel ??= label;
  return line;
}

/**
 * A box for text, which counts when Enter is pressed or the box is left.
 * @param {() => string} get
 * @param {(text: string) => string | void} set returns what is wrong with the text, if anything is
 */
export function textBox(get, set) {
  const box = el("input", { type: "text", spellcheck: false, autocomplete: "off" });
  let typing = false;
  const restore = () => {
    typing = false;
    Object.assign(box, { value: get(), ariaInvalid: null }).setCustomValidity("");
  };
  box.oninput = () => {
    typing = true;
    box.setCustomValidity("");
  };
  box.onchange = () => {
    const problem = set(box.value);
    if (!problem) return restore();
    box.ariaInvalid = "true";
    box.setCustomValidity(problem);
    if (document.activeElement === box) box.reportValidity();
  };
  box.onblur = restore;
  box.onkeydown = (event) => {
    if (event.key === "Escape") restore();
  };
  return bound(box, () => typing || box.value === get() || restore());
}

/**
 * @param {() => number} get
 * @param {(value: number) => string | void} set returns what is wrong with the value, if anything is
 * @param {() => number} [span] see format
 */
export function numberBox(get, set, span = get) {
  const box = textBox(
    () => format(get(), Math.min(Math.abs(span()), Math.abs(get()))),
    (text) => (Number.isNaN(parse(text)) ? "Type a number, such as 0.25 or 1e-3." : set(parse(text))),
  );
  box.className = "number";
  return box;
}

/**
 * @param {() => Scale} scale
 * @param {() => number} get
 * @param {(value: number) => void} set
 * @param {number} [stops] how many steps lie between the ends
 */
export function slider(scale, get, set, stops = 200) {
  const input = el("input", { type: "range", min: "0", max: String(stops) });
  input.oninput = () => set(scale().rounded(input.valueAsNumber / stops));
  return bound(input, () => {
    input.valueAsNumber = Math.round(stops * Math.min(1, Math.max(0, scale().position(get()))));
    input.ariaValueText = format(get());
  });
}

/**
 * @param {string} label
 * @param {() => boolean} get
 * @param {(on: boolean) => void} set
 */
export function checkBox(label, get, set) {
  const box = el("input", { type: "checkbox", onchange: () => set(box.checked) });
  return el("label", { className: "check" }, bound(box, () => (box.checked = get())), label);
}

/**
 * @param {[value: string, label: string][]} options
 * @param {() => string} get
 * @param {(value: string) => void} set
 */
export function menu(options, get, set) {
  const select = el("select", { onchange: () => set(select.value) }, ...options.map(([value, label]) => el("option", { value }, label)));
  return bound(select, () => (select.value = get()));
}

/**
 * A few choices side by side.
 * @param {[value: string, label: string][]} options
 * @param {() => string} get
 * @param {(value: string) => void} set
 */
export function segments(options, get, set) {
  const buttons = options.map(([value, label]) => {
    const button = el("button", { value, onclick: () => set(value) }, label);
    return bound(button, () => (button.ariaPressed = String(get() === value)));
  });
  return el("div", { className: "segments", role: "group" }, ...buttons);
}

/** @type {Map<string, boolean>} so that a section stays open or shut when it is built again */
const opened = new Map();

/**
 * @param {string} title
 * @param {boolean} open at first
 * @param {...Child} content
 */
export function section(title, open, ...content) {
  const details = el("details", { open: opened.get(title) ?? open }, el("summary", {}, title), el("div", { className: "stack" }, ...content));
  details.ontoggle = () => opened.set(title, details.open);
  return details;
}
