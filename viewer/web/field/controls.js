// Controls that are bound to a value: they read it through get whenever refresh is called, and change it through set.

import { el, fill, toast } from "../dom.js";
import { parse, spell } from "./numbers.js";

/** @import {Child} from "../dom.js" */
/** @import {Scale} from "./numbers.js" */
/** @import {Pair} from "./types.js" */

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
 * A box for text, which counts when Enter is pressed or the box is left. Text that is refused stays there, marked,
 * until it is corrected, Esc is pressed, or the value changes in another way.
 * @param {() => string} get
 * @param {(text: string) => string | void} set returns what is wrong with the text, if anything is
 */
export function textBox(get, set) {
  const box = el("input", { type: "text", spellcheck: false, autocomplete: "off" });
  let typing = false;
  /** @type {string | undefined} the value when the box last showed it */
  let shown;
  /** @type {HTMLElement | undefined} */
  let complaint;
  const restore = () => {
    [typing, shown] = [false, get()];
    complaint?.remove();
    Object.assign(box, { value: shown, ariaInvalid: null, title: "" }).style.setProperty("--length", `${shown.length}ch`);
  };
  const commit = () => {
    if (!typing) return;
    typing = false;
    const problem = set(box.value);
    if (!problem) return restore();
    Object.assign(box, { ariaInvalid: "true", title: problem });
    complaint?.remove();
    complaint = toast(`${box.ariaLabel}: "${box.value}" is not applied. ${problem}`);
  };
  box.oninput = () => (typing = true);
  box.onblur = commit;
  box.onkeydown = ({ key }) => {
    if (key === "Enter") commit();
    if (key === "Escape") restore();
  };
  return Object.assign(bound(box, () => typing || shown === get() || restore()), { restore });
}

/**
 * @param {() => number} get
 * @param {(value: number) => string | void} set returns what is wrong with the value, if anything is
 * @param {() => number} [span] see format
 * @param {boolean} [open] see parse
 */
export function numberBox(get, set, span = get, open = false) {
  const box = textBox(
    () => spell(get(), span()),
    (text) => (Number.isNaN(parse(text, open)) ? "Type a number, such as 0.25 or 1e-3." : set(parse(text, open))),
  );
  box.className = "number";
  return box;
}

/**
 * Two boxes for the ends of a range. An end that was refused for passing the other counts as soon as that makes room.
 * @param {() => Pair} get
 * @param {(ends: Pair) => string | void} set returns what is wrong with them, if anything is
 * @param {boolean} [open] see parse
 */
export function rangeBoxes(get, set, open = false) {
  /** @type {(side: number, value: number) => string | void} */
  const type = (side, value) => {
    const other = boxes[1 - side];
    const waiting = other.ariaInvalid ? parse(other.value, open) : NaN;
    const [low, high] = get().with(side, value).with(1 - side, Number.isNaN(waiting) ? get()[1 - side] : waiting);
    const problem = low <= high ? set([low, high]) : "The low end must be below the high end.";
    if (!problem && !Number.isNaN(waiting)) other.restore();
    return problem;
  };
  const boxes = ["Low end", "High end"].map((ariaLabel, side) => {
    const box = numberBox(() => get()[side], (value) => type(side, value), () => get()[1] - get()[0], open);
    return Object.assign(box, { ariaLabel, className: "number wide" });
  });
  return boxes;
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
    input.ariaValueText = spell(get());
  });
}

/**
 * A slider, and a box for what the slider cannot reach.
 * @param {string} label
 * @param {() => Scale} scale
 * @param {() => number} get
 * @param {(value: number, moving: boolean) => void} set
 */
export function dial(label, scale, get, set) {
  const type = (/** @type {number} */ value) => (value > 0 || !scale().log ? set(value, false) : "It must be above 0.");
  return row(label, slider(scale, get, (value) => set(value, true)), numberBox(get, type, () => scale().high - scale().low));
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

/**
 * A menu that only starts something, with its choices in groups. A single group needs no heading.
 * @param {Partial<HTMLSelectElement>} properties
 * @param {() => [heading: string, choices: [label: string, action: () => void][]][]} list is asked at each refresh
 */
export function adder(properties, list) {
  const select = el("select", properties);
  let listed = "";
  select.onchange = () => {
    const [, action] = list().flatMap(([, choices]) => choices)[select.selectedIndex - 1];
    select.selectedIndex = 0;
    action();
  };
  return bound(select, () => {
    const groups = list();
    if (listed === (listed = JSON.stringify(groups))) return;
    const parts = groups.flatMap(([label, choices]) => {
      const options = choices.map(([text]) => el("option", {}, text));
      return groups.length > 1 ? [el("optgroup", { label }, ...options)] : /** @type {Node[]} */ (options);
    });
    fill(select, el("option", { hidden: true }, "Add"), ...parts);
    select.selectedIndex = 0;
  });
}

/** Builds some controls again only when it must, so that a control keeps the focus and a drag goes on. */
export class Rebuilder {
  /** @type {unknown[] | undefined} */
  #built;
  #life = new AbortController();
  #parts;

  /** @param {...HTMLElement} parts which hold the controls */
  constructor(...parts) {
    this.#parts = parts;
  }

  /**
   * @param {unknown[]} wanted all that decides which controls there are
   * @param {(signal: AbortSignal) => void} build whose signal says that its controls are gone
   */
  update(wanted, build) {
    if (wanted.length === this.#built?.length && wanted.every((part, i) => part === this.#built?.[i])) return;
    this.#built = wanted;
    const controls = () => this.#parts.flatMap((part) => [...part.querySelectorAll("button, input, select")]);
    const focused = controls().findIndex((control) => control === document.activeElement);
    this.#life.abort();
    this.#life = new AbortController();
    build(this.#life.signal);
    /** @type {HTMLElement | undefined} */ (controls()[focused])?.focus();
  }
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
