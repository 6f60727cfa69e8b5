// Building elements. A string is always text here, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element with the given properties and children. Children that are false or missing are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  fill(element, ...children);
  return Object.assign(element, properties);
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/**
 * Finds an element that index.html has.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes an SVG element with the given attributes and children.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  fill(element, ...children);
  return element;
}

/** Outlines on a grid of 16. */
const icons = {
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5 3v10M11 3v10",
  next: "M3.5 3.5v9L10 8zM13 3v10",
  previous: "M12.5 3.5v9L6 8zM3 3v10",
  close: "M4 4l8 8M12 4l-8 8",
  shown: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.2a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6z",
  hidden: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM3 14L13 2",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  home: "M2 8l6-5.5L14 8M4 7v6.5h8V7",
  parallel: "M2 5.5h8.5V14H2zM2 5.5L5.5 2H14v8.5L10.5 14M10.5 5.5L14 2",
  plot: "M2 2v12h12M4.5 11l3-5 2.5 3 3.5-5.5",
  save: "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  undo: "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 000 7H9",
  reverse: "M5 2.5l-3 3 3 3M2 5.5h10M11 7.5l3 3-3 3M14 10.5H4",
  sidebar: "M2 3h12v10H2zM10 3v10",
  timeline: "M2 4h6M6 8h8M3 12h7",
  tables: "M2 3h12v10H2zM2 6.5h12M2 10h12M6 3v10",
  help: "M5.5 6a2.5 2.5 0 114 2c-.9.6-1.5 1-1.5 2M8 13v.01",
};

/** @typedef {keyof typeof icons} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { viewBox: "0 0 16 16", class: "icon" }, svg("path", { d: icons[name] }));
}

/**
 * A button that shows only an icon. Its label is for the tooltip and for screen readers.
 * @param {IconName} name
 * @param {string} label
 * @param {(click: MouseEvent) => void} onclick
 */
export function iconButton(name, label, onclick) {
  return el("button", { className: "quiet", title: label, ariaLabel: label, onclick }, icon(name));
}

/**
 * Shows a short message at the bottom of the page for a while, and returns it.
 * @param {string} text
 */
export function toast(text) {
  const toasts = byId("toasts");
  [...toasts.children].find((other) => other.textContent === text)?.remove();
  const note = toasts.appendChild(el("div", { onclick: () => note.remove() }, text));
  setTimeout(() => note.remove(), 4000 + 40 * text.length);
  return note;
}
