// The picture: asking for it, showing it, and saying when it is late or has failed.

import { el, fill } from "../dom.js";
import { css } from "./colors.js";
import { drawShape } from "./sketch.js";

/** @import {Connection} from "../connection.js" */
/** @import {Session} from "./session.js" */
/** @import {Pair, Picture} from "./types.js" */

const mostDensity = 2; // picture pixels to a CSS pixel
const longestSide = 4096;
const requestGap = 4; // ms; a mouse may report a thousand times a second

export class Stage {
  canvas = el("canvas", { role: "img", ariaLabel: "The data" });
  #notice = el("div", { className: "notice", hidden: true });
  #notes = el("div", { className: "notes", role: "status" });
  element = el("div", { className: "stage", tabIndex: 0 }, this.canvas, el("div", { className: "progress" }), this.#notes, this.#notice);

  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d", { alpha: false }));
  #serial = 0;
  #queued = false;
  #requested = 0;
  #showing = Promise.resolve();
  #owed = 0; // acknowledgements that a hidden page holds back
  /** @type {Session | undefined} */
  #session;
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
    document.addEventListener("visibilitychange", () => this.#acknowledge());
  }

  #density() {
    const { clientWidth, clientHeight } = this.element;
    return Math.min(devicePixelRatio, mostDensity, longestSide / Math.max(clientWidth, clientHeight));
  }

  /** @returns {Pair} in picture pixels */
  size() {
    const pixels = (/** @type {number} */ length) => Math.max(16, Math.round(length * this.#density()));
    return [pixels(this.element.clientWidth), pixels(this.element.clientHeight)];
  }

  /** @param {Session} session */
  attach(session) {
    this.#session = session;
    session.on(["camera", "look", "step"], () => this.#requestSoon());
    new ResizeObserver(() => {
      session.cause = session.picture ? "drag" : "edit";
      this.#requestSoon();
    }).observe(this.element);
  }

  /** Starts over on a new connection, which knows nothing of the view. */
  resume() {
    this.#owed = 0;
    this.#requestSoon();
  }

  /**
   * Puts a message in the middle of the stage, or with no parts removes it.
   * @param {"waiting" | "error"} [kind]
   * @param {...import("../dom.js").Child} parts
   */
  say(kind, ...parts) {
    Object.assign(this.#notice, { hidden: !kind, className: `notice ${kind}`, role: kind === "error" ? "alert" : "status" });
    fill(this.#notice, ...parts);
  }

  #requestSoon() {
    const wait = this.#requested + requestGap - performance.now();
    if (!this.#queued && wait > 0) setTimeout(() => this.#request(), wait);
    else if (!this.#queued) queueMicrotask(() => this.#request());
    this.canvas.dataset.asked = String(this.#serial + 1);
    this.#queued = true;
  }

  #request() {
    this.#queued = false;
    this.#requested = performance.now();
    const session = this.#session;
    if (!session) return;
    session.view.image.size = this.size();
    const view = session.wire();
    // A dense screen smooths edges by itself.
    view.image.antialias = Math.ceil(session.antialias / Math.max(1, this.#density()));
    this.#connection.send({ render: { serial: ++this.#serial, view, cause: session.cause, playing: session.playing } });
    this.element.ariaBusy = "true";
    if (session.picture) this.element.style.background = css(view.image.transparent ? [1, 1, 1] : (view.image.background ?? [0, 0, 0]));
  }

  /** @param {ArrayBuffer} message the length of the JSON in four bytes, the JSON, and the picture's file */
  receive(message) {
    const length = new DataView(message).getUint32(0);
    /** @type {Picture} */
    const picture = JSON.parse(new TextDecoder().decode(new Uint8Array(message, 4, length)));
    const decoding = picture.error ? undefined : createImageBitmap(new Blob([new Uint8Array(message, 4 + length)])).catch(() => undefined);
    this.#showing = this.#showing.then(async () => {
      const bitmap = await decoding;
      this.#owed++;
      this.#acknowledge();
      this.element.ariaBusy = String(picture.serial !== this.#serial || (picture.draft && !picture.error));
      if (bitmap) this.#draw(picture, bitmap);
      else this.#fail(picture.error ?? "The browser could not decode it.");
    });
  }

  /**
   * @param {Picture} picture
   * @param {ImageBitmap} bitmap
   */
  #draw(picture, bitmap) {
    const [width, height] = picture.size;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.#context.drawImage(bitmap, 0, 0, width, height);
    bitmap.close();
    for (const shape of picture.sketch ?? []) drawShape(this.#context, shape);
    Object.assign(this.canvas.dataset, { shown: picture.serial, draft: picture.draft, step: picture.step });
    if (!this.#notice.hidden) this.say();
    const notes = [...new Set([...(picture.notes ?? []), ...(this.#session?.notes ?? [])])];
    if (notes.join("") !== this.#notes.textContent) fill(this.#notes, ...notes.map((note) => el("p", {}, note)));
    this.#session?.show(picture);
  }

  /** @param {string} reason */
  #fail(reason) {
    const session = this.#session;
    const undo = Boolean(session?.undos.length) && el("button", { onclick: () => session?.undo() }, "Undo the last change");
    const retry = el("button", { onclick: () => this.#requestSoon() }, "Try again");
    this.say("error", el("strong", {}, "This view cannot be drawn"), el("p", {}, reason), el("div", { className: "buttons" }, retry, undo));
  }

  /** The server sends nothing more until it hears of the last pictures, so a hidden page costs it nothing. */
  #acknowledge() {
    for (; this.#owed > 0 && !document.hidden; this.#owed--) this.#connection.send({ shown: true });
  }
}
