// Mounts the page's panels, with a divider between each two.

import { el, fill } from "./dom.js";

/**
 * @typedef {object} PanelModule
 * @property {(element: HTMLElement, url: URL) => void} mount url ends in a slash, and leads to the panel's handler
 */

/**
 * A bar that shares out the width of two panels.
 * @param {HTMLElement} left
 * @param {HTMLElement} right
 */
function divider(left, right) {
  const bar = el("div", { className: "divider", role: "separator", tabIndex: 0, ariaLabel: "Resize the panels" });
  /** @param {number} x */
  const moveTo = (x) => {
    const start = left.getBoundingClientRect().left;
    const share = Math.min(0.85, Math.max(0.15, (x - start) / (right.getBoundingClientRect().right - start)));
    left.style.flexGrow = String(share);
    right.style.flexGrow = String(1 - share);
  };
  bar.onpointerdown = (event) => bar.setPointerCapture(event.pointerId);
  bar.onpointermove = (event) => {
    if (bar.hasPointerCapture(event.pointerId)) moveTo(event.clientX);
  };
  bar.onkeydown = (event) => {
    const pixels = { ArrowLeft: -40, ArrowRight: 40 }[event.key];
    if (pixels) moveTo(bar.getBoundingClientRect().left + pixels);
  };
  return bar;
}

/** @param {HTMLElement} panel */
async function mount(panel) {
  const name = panel.dataset.panel;
  try {
    /** @type {PanelModule} */
    const module = await import(`./${name}.js`);
    module.mount(panel, new URL(`../${name}/`, import.meta.url));
  } catch (error) {
    fill(panel, el("p", { className: "failure" }, `This panel could not start; try reloading the page. ${error}`));
    throw error;
  }
}

const panels = [...document.querySelectorAll("section")];
panels.slice(1).forEach((panel, i) => panel.before(divider(panels[i], panel)));
panels.forEach(mount);
