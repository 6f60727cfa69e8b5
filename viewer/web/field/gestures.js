// Turning mouse, touchpad and fingers into moves of the camera.

import { orbit, pan, zoom } from "./camera.js";
import { clamp } from "./numbers.js";

/** @import {Session} from "./session.js" */
/** @import {Pair} from "./types.js" */

const clickSlack = 4; // CSS pixels that a click may wander

/**
 * Returns where the pointer is in the picture, as camera.js counts it.
 * @param {Element} surface
 * @param {MouseEvent} event
 * @returns {Pair}
 */
export function placeIn(surface, event) {
  const box = surface.getBoundingClientRect();
  return [(event.clientX - box.x - box.width / 2) / box.height, (box.y + box.height / 2 - event.clientY) / box.height];
}

/**
 * @param {HTMLElement} surface
 * @param {Session} session
 * @param {(event: MouseEvent) => void} onclick a press that did not become a drag
 */
export function handleGestures(surface, session, onclick) {
  /** @type {Map<number, Pair>} where each pressed pointer is */
  const pointers = new Map();
  let dragging = false;
  // Flat data is seen face on, where sliding is wanted far more than turning.
  const flat = session.startup.sources.every(({ bounds: [low, high] }) => low.some((x, axis) => x === high[axis]));

  const place = (/** @type {MouseEvent} */ event) => placeIn(surface, event);
  /** @type {(factor: number, about: Pair) => void} */
  const magnify = (factor, about) => session.move(zoom(session.view.camera, factor, about, session.size));

  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    dragging = pointers.size > 0;
    pointers.set(event.pointerId, place(event));
  };

  /** @param {PointerEvent} event */
  const onmove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), place(event)];
    if (!from) return;
    /** @type {Pair} */
    const by = [to[0] - from[0], to[1] - from[1]];
    dragging ||= Math.hypot(...by) * surface.clientHeight > clickSlack;
    if (!dragging) return;
    pointers.set(event.pointerId, to);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    const { camera } = session.view;
    if (other) {
      const spread = (/** @type {Pair} */ p) => Math.hypot(p[0] - other[0], p[1] - other[1]) || 1e-3;
      session.move(pan(camera, [by[0] / 2, by[1] / 2]));
      magnify(spread(to) / spread(from), [(to[0] + other[0]) / 2, (to[1] + other[1]) / 2]);
    } else if (event.ctrlKey || event.metaKey) {
      magnify(Math.exp(3 * by[1]), [0, 0]);
    } else {
      const otherWay = event.shiftKey || (event.buttons & 6) !== 0;
      session.move(otherWay === flat ? orbit(camera, by) : pan(camera, by));
    }
  };

  // pointermove waits for the screen's next refresh, and a picture can be half made by then.
  surface.addEventListener(/** @type {"pointermove"} */ ("onpointerrawupdate" in surface ? "pointerrawupdate" : "pointermove"), onmove);
  surface.onpointerup = surface.onpointercancel = (event) => pointers.delete(event.pointerId);
  surface.onclick = (event) => {
    if (!dragging) onclick(event);
  };
  surface.oncontextmenu = (event) => event.preventDefault();

  /** @param {WheelEvent} event */
  const onwheel = (event) => {
    event.preventDefault();
    const pixels = [1, 16, surface.clientHeight][event.deltaMode];
    const [dx, dy] = [event.deltaX * pixels, event.deltaY * pixels];
    if (event.shiftKey) session.move(pan(session.view.camera, [-dx / surface.clientHeight, dy / surface.clientHeight]));
    // A touchpad's pinch comes as a wheel with Ctrl, in smaller steps.
    else if (dy) magnify(Math.exp(clamp(-dy * (event.ctrlKey ? 0.01 : 0.0015), -0.4, 0.4)), place(event));
  };
  surface.addEventListener("wheel", onwheel, { passive: false });

  // Safari has events of its own for that pinch.
  let pinched = 1;
  for (const type of ["gesturestart", "gesturechange"]) {
    surface.addEventListener(type, (event) => {
      event.preventDefault();
      const pinch = /** @type {MouseEvent & {scale: number}} */ (event);
      if (type === "gesturechange" && pointers.size === 0) magnify(pinch.scale / pinched, place(pinch));
      pinched = pinch.scale;
    });
  }
}
