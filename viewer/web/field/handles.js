// Points that are dragged in the picture, with the lines and spheres that they define.

import { el, fill, svg } from "../dom.js";
import { add, along, frame, project, sides, unproject } from "./camera.js";
import { placeIn } from "./gestures.js";
import { within } from "./places.js";

/** @import {Session} from "./session.js" */
/** @import {Box, Pair, Vec} from "./types.js" */

/**
 * @typedef {object} Handle
 * @property {string} label
 * @property {string} [letter] is written on it
 * @property {Vec} at
 * @property {Box} bounds which it cannot be dragged out of
 * @property {(to: Vec) => void} move
 * @property {Vec} [mark] a point to draw a dot at
 * @property {Vec} [lineTo] the other end of a line from it
 * @property {number} [radius] of a sphere round it
 */

/** @type {Record<string, Pair>} */
const nudges = { ArrowLeft: [-0.01, 0], ArrowRight: [0.01, 0], ArrowUp: [0, 0.01], ArrowDown: [0, -0.01] };

export class Handles {
  element = el("div", { className: "handles" });
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
  }

  /**
   * Shows the handles that a function lists, from now on.
   * @param {string} className
   * @param {() => Handle[]} list
   * @returns {() => void} places them again, for a change that is none of the view's
   */
  show(className, list) {
    const guides = svg("svg", {});
    const group = this.element.appendChild(el("div", { className }, guides));
    /** @type {HTMLButtonElement[]} they stay, since a drag ends with its element */
    const buttons = [];
    const update = () => {
      const handles = list();
      for (const button of buttons.splice(handles.length)) button.remove();
      for (let i = buttons.length; i < handles.length; i++) buttons.push(group.appendChild(this.#button(() => list()[i])));
      handles.forEach(({ label, letter = "", at }, i) => {
        const pixel = this.#pixelOf(at);
        Object.assign(buttons[i], { hidden: !pixel, ariaLabel: label, title: `${label}: drag it; with Shift, along one axis`, textContent: letter });
        if (pixel) Object.assign(buttons[i].style, { left: `${pixel[0]}px`, top: `${pixel[1]}px` });
      });
      fill(guides, ...handles.flatMap((handle) => [this.#guide(handle), this.#dot(handle)]));
    };
    this.#session.on(["picture", "look", "line"], update);
    return update;
  }

  /**
   * @param {Vec} point
   * @returns {Pair | undefined} in CSS pixels
   */
  #pixelOf(point) {
    const camera = this.#session.picture?.camera;
    const place = camera && project(camera, point);
    const { clientWidth: width, clientHeight: height } = this.element;
    return place && [width / 2 + place[0] * height, height / 2 - place[1] * height];
  }

  /** @param {Handle} handle */
  #guide({ at, lineTo, radius }) {
    const camera = this.#session.picture?.camera;
    const reach = lineTo ?? (radius && camera && add(at, frame(camera).right, radius));
    const [from, to] = [this.#pixelOf(at), reach && this.#pixelOf(reach)];
    if (!from || !to) return null;
    return lineTo ? svg("path", { d: `M${from}L${to}` }) : svg("circle", { cx: from[0], cy: from[1], r: Math.abs(to[0] - from[0]), "stroke-dasharray": "4 4" });
  }

  /** @param {Handle} handle */
  #dot({ mark }) {
    const pixel = mark && this.#pixelOf(mark);
    return pixel && svg("circle", { cx: pixel[0], cy: pixel[1], r: 4, fill: "#fff" });
  }

  /** @param {() => Handle} handle */
  #button(handle) {
    const button = el("button");
    /** @type {{pointer: Pair, at: Vec} | undefined} where a drag began */
    let grip;
    button.onpointerdown = (event) => {
      button.setPointerCapture(event.pointerId);
      grip = { pointer: placeIn(this.element, event), at: handle().at };
    };
    button.onpointermove = (event) => {
      const [x, y] = placeIn(this.element, event);
      if (grip) this.#move(handle(), grip.at, [x - grip.pointer[0], y - grip.pointer[1]], event.shiftKey);
    };
    button.onlostpointercapture = () => (grip = undefined);
    button.onkeydown = (event) => {
      if (!nudges[event.key]) return;
      event.preventDefault();
      this.#move(handle(), handle().at, nudges[event.key], event.shiftKey);
    };
    return button;
  }

  /**
   * Moves a handle across the line of sight, or on flat data within that.
   * @param {Handle} handle
   * @param {Vec} from
   * @param {Pair} by in the picture
   * @param {boolean} alongAxis keeps it on the axis that runs most nearly that way in the picture
   */
  #move({ bounds, move, at }, from, by, alongAxis) {
    const camera = this.#session.picture?.camera;
    const start = camera && project(camera, from);
    if (!start) return;
    const flat = sides(bounds).indexOf(0);
    const free = unproject(camera, [start[0] + by[0], start[1] + by[1]], from, flat < 0 ? frame(camera).back : along(flat));
    const small = frame(camera).height / 100;
    const onAxes = [0, 1, 2].map((axis) => {
      const [x, y] = project(camera, add(from, along(axis, small))) ?? start;
      const length = Math.hypot(x - start[0], y - start[1]);
      const gain = length > 1e-3 && axis !== flat ? ((x - start[0]) * by[0] + (y - start[1]) * by[1]) / length : 0;
      return { gain: Math.abs(gain), to: add(from, along(axis, small), gain && gain / length) };
    });
    const to = alongAxis ? onAxes.sort((a, b) => b.gain - a.gain)[0].to : free;
    if (to && String(within(to, bounds)) !== String(at)) move(within(to, bounds));
  }
}
