// The trace panel's picture: asks for frames, shows them, and turns the pointer into details and zoom.

import { Connection } from "./connection.js";
import { el, fill } from "./dom.js";
import { Details } from "./trace-details.js";
import { clamp, pictureOf, selectAcross, wheelFactor } from "./trace-model.js";

/** @typedef {import("./trace-ask.js").Point} Point */
/** @typedef {import("./trace-ask.js").Area} Area */
/** @typedef {{error?: string, now: number, size: Point, plot: Area, details: string[] | null, tiles: {area: Area, bytes: number}[] | null}} Reply */

// While playing, the server draws one frame, another travels and a third is shown. Otherwise a third would only delay the answer to the pointer.
const inFlight = { playing: 3, paused: 2 };

export class Stage {
  #picture = el("div", { className: "trace-picture", role: "img", ariaLabel: "MPI calls by rank and age" });
  #message = el("p", { className: "trace-message", hidden: true });
  #band = el("div", { className: "trace-band", hidden: true });
  element = el("div", { className: "trace-stage" }, this.#picture, this.#band, this.#message);
  #details = new Details(this.element);

  #model;
  #connection;
  #waiting = 0;
  #lastAsked = "";
  #shown = Promise.resolve();
  #plot = { left: 0, right: 1 }; // in shares of the width

  /**
   * @param {import("./trace-model.js").Model} model
   * @param {URL} url
   */
  constructor(model, url) {
    this.#model = model;
    this.#connection = new Connection(new URL("socket", url), {
      open: () => ([this.#waiting, this.#lastAsked] = [0, ""]),
      message: (data) => data instanceof ArrayBuffer && this.#receive(data),
    });
    this.element.ondblclick = () => model.resetZoom();
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    selectAcross(this.element, this.#band, (left, right) => left < right && model.zoomRanks(this.#rankAt(left), this.#rankAt(right)));
  }

  /** Whether the server is behind. */
  get busy() {
    return this.#waiting >= (this.#model.playing ? inFlight.playing : inFlight.paused);
  }

  /** Asks for a frame, if anything has changed. */
  refresh() {
    const size = pictureOf(this.element);
    const { view, now, fade, edition, reports, panes } = this.#model;
    const request = {
      view: { ...view, ...size, noLegend: panes.sidebar },
      now: Math.round(now),
      fade,
      pointer: this.#details.inPicture(size.width / this.element.clientWidth),
    };
    const asked = JSON.stringify([request, edition, reports]);
    if (asked !== this.#lastAsked && this.#connection.send(request)) {
      this.#lastAsked = asked;
      this.#waiting++;
    }
  }

  /** @param {ArrayBuffer} data */
  #receive(data) {
    const length = new DataView(data).getUint32(0);
    /** @type {Reply} */
    const reply = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    let at = 4 + length;
    const bitmaps = (reply.tiles ?? []).map(({ bytes }) => createImageBitmap(new Blob([new Uint8Array(data, (at += bytes) - bytes, bytes)])));
    this.#shown = this.#shown
      .then(async () => this.#show(reply, await Promise.all(bitmaps)))
      .catch(reportError)
      .finally(() => (this.#waiting = Math.max(0, this.#waiting - 1)));
  }

  /**
   * @param {Reply} reply
   * @param {ImageBitmap[]} bitmaps
   */
  #show(reply, bitmaps) {
    this.#message.hidden = !reply.error;
    fill(this.#message, reply.error);
    if (reply.error) return;
    reply.tiles?.forEach(({ area }, i) => this.#place(bitmaps[i], area, reply.size));
    this.#plot = { left: reply.plot.Min.X / reply.size.X, right: reply.plot.Max.X / reply.size.X };
    this.#picture.dataset.now = String(reply.now);
    this.#details.show(reply.details ?? []);
  }

  /**
   * Hands a tile to the canvas for its area, which costs no copy.
   * @param {ImageBitmap} bitmap
   * @param {Area} area
   * @param {Point} size
   */
  #place(bitmap, { Min, Max }, size) {
    const shares = [Min.X / size.X, Min.Y / size.Y, (Max.X - Min.X) / size.X, (Max.Y - Min.Y) / size.Y];
    if (shares[2] === 1 && shares[3] === 1) fill(this.#picture);
    const area = shares.join();
    let canvas = [...this.#picture.querySelectorAll("canvas")].find((other) => other.dataset.area === area);
    if (!canvas) {
      const [left, top, width, height] = shares.map((share) => `${100 * share}%`);
      canvas = this.#picture.appendChild(el("canvas", { width: bitmap.width, height: bitmap.height }));
      Object.assign(canvas.style, { left, top, width, height, imageRendering: bitmap.height < Max.Y - Min.Y ? "pixelated" : "auto" });
      canvas.dataset.area = area;
    }
    canvas.getContext("bitmaprenderer", { alpha: false })?.transferFromImageBitmap(bitmap);
  }

  /** @param {number} x */
  #rankAt(x) {
    const share = clamp((x / this.element.clientWidth - this.#plot.left) / (this.#plot.right - this.#plot.left), 0, 1);
    return this.#model.view.firstRank + share * (this.#model.endRank - this.#model.view.firstRank);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { view, endRank } = this.#model;
    const [centre, factor] = [this.#rankAt(event.offsetX), wheelFactor(event)];
    const [first, end] = [view.firstRank, endRank].map((rank) => centre + (rank - centre) * factor);
    // Rounding outwards would undo a small step inwards.
    if (factor < 1) this.#model.zoomRanks(Math.min(Math.ceil(first), centre), Math.max(Math.floor(end), centre));
    else this.#model.zoomRanks(first, end);
  }
}
