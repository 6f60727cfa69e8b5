// Recording, editing and previewing the camera's keyframes; flight.go has the other end.

import { el, fill, icon, iconButton } from "../dom.js";
import { complain } from "./api.js";
import { Rebuilder, bound, numberBox, refresh, section } from "./controls.js";

/** @import {Session} from "./session.js" */
/** @import {Camera, Keyframe} from "./types.js" */

const secondsApart = 2;

/** @type {(camera: Camera) => Omit<Keyframe, "frame">} */
const viewOf = ({ eye, look_at, up, fov }) => ({ eye, look_at, up, fov });

/**
 * Adds the present view after the last keyframe.
 * @param {Session} session
 */
export function addKeyframe(session) {
  const { keyframes = [], camera } = session.view;
  const last = keyframes.at(-1);
  session.edit(() => (session.view.keyframes = [...keyframes, { ...viewOf(camera), frame: last ? last.frame + Math.ceil(secondsApart * session.startup.fps) : 0 }]));
}

/** @param {Session} session */
export function keyframeSection(session) {
  const keys = () => session.view.keyframes ?? [];
  const list = el("div", { className: "stack keyframes" });
  const preview = new Preview(session);
  const add = el("button", { name: "add-keyframe", title: "Add this view as a keyframe (K)", onclick: () => addKeyframe(session) }, "Add this view");
  const hint = el("p", { className: "hint" }, "Add two views or more. The saved job flies the camera through them.");
  const element = section("Keyframes", keys().length > 0, bound(hint, () => (hint.hidden = keys().length > 1)), list, el("div", { className: "buttons" }, preview.counter, preview.button, add));
  const rebuilder = new Rebuilder(list);
  let count = keys().length;
  const update = () => {
    element.open ||= keys().length > count;
    count = keys().length;
    preview.button.disabled = count < 2;
    const heading = count > 0 && el("div", { className: "row muted" }, el("span"), el("div", { className: "number" }, "frame"), el("div", { className: "number" }, "turn, °"));
    rebuilder.update(keys(), () => fill(list, heading, ...keys().map((key, i) => keyframeRow(session, key, i))));
    refresh(element);
  };
  session.on(["look"], update);
  update();
  return element;
}

/**
 * @param {Session} session
 * @param {Keyframe} key
 * @param {number} index
 */
function keyframeRow(session, key, index) {
  const keys = () => session.view.keyframes ?? [];
  /** @param {number} frame */
  const setFrame = (frame) => {
    if (!Number.isInteger(frame) || frame < 0 || frame >= 1e6) return "Type a whole number from 0 to 999999.";
    if (keys().some((other) => other !== key && other.frame === frame)) return "Another keyframe has that frame.";
    session.edit(() => {
      key.frame = frame;
      keys().sort((a, b) => a.frame - b.frame);
    });
  };
  /** @param {number} turn */
  const setTurn = (turn) => (Math.abs(turn) <= 1e6 ? session.edit(() => (key.turn = turn || undefined)) : "That is too many degrees.");
  const name = `keyframe ${index + 1}`;
  const go = () => session.move({ ...session.view.camera, ...viewOf(key) }, false);
  return el(
    "div",
    { className: "row" },
    el("span", {}, el("button", { className: "quiet", title: `Go to ${name}`, onclick: go }, `View ${index + 1}`)),
    Object.assign(numberBox(() => key.frame, setFrame, () => 1), { ariaLabel: `Frame of ${name}` }),
    Object.assign(numberBox(() => key.turn ?? 0, setTurn, () => 1), { ariaLabel: `Turn on the way to ${name}`, disabled: index === 0 }),
    iconButton("fit", `Set ${name} to this view`, () => session.edit(() => Object.assign(key, viewOf(session.view.camera)))),
    iconButton("close", `Remove ${name}`, (click) => click.detail < 2 && session.edit(() => keys().splice(index, 1))),
  );
}

/** Plays the movie at its own pace, in drafts, and then gives the view back as it was. Any other input ends it. */
class Preview {
  button = el("button", { name: "preview", onclick: () => (this.#stop ? this.#stop() : this.#play().catch(complain)) });
  counter = el("output", { className: "muted" });
  /** @type {(() => void) | undefined} */
  #stop;
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    fill(this.button, icon("play"), "Preview");
    for (const input of ["pointerdown", "wheel", "keydown"]) addEventListener(input, (event) => event.composedPath().includes(this.button) || this.#stop?.(), true);
  }

  async #play() {
    const session = this.#session;
    /** @type {{frame: number, step: number, camera: Camera}[]} */
    const frames = await session.api.ask("flight", session.wire());
    this.#stop?.();
    const [{ camera, step, figure }, began] = [session.view, performance.now()];
    const isHeld = figure?.panels[figure.shown]?.step !== undefined;
    let request = 0;
    this.#stop = () => {
      cancelAnimationFrame(request);
      this.#stop = undefined;
      this.counter.textContent = "";
      fill(this.button, icon("play"), "Preview");
      session.fly(camera, step, "edit");
    };
    const advance = () => {
      const now = frames.find(({ frame }) => frame >= Math.floor(((performance.now() - began) / 1000) * session.startup.fps));
      if (!now) return this.#stop?.();
      if (now.camera !== session.view.camera) session.fly(now.camera, isHeld ? step : now.step, "drag");
      this.counter.textContent = `frame ${now.frame}`;
      request = requestAnimationFrame(advance);
    };
    fill(this.button, icon("pause"), "Stop");
    advance();
  }
}
