// A web socket that comes back after a drop, and the part of the page that says how it stands.

import { byId, el, fill, toast } from "./dom.js";
import { moveTo } from "./kept.js";

/** @typedef {"open" | "connecting" | "lost" | "refused"} State */

const silenceLimit = 15000; // ms; the server sends an empty message every three seconds
const longestPause = 3000; // ms between attempts

/** @type {Connection[]} */
const connections = [];

export class Connection {
  /** @type {State} */
  state = "connecting";
  /** @type {WebSocket | undefined} */
  #socket;
  #failures = 0;
  #timer = 0;
  #url;
  #listener;

  /**
   * @param {URL} url where viewer.Accept answers
   * @param {object} listener
   * @param {() => void} listener.open called on every connection, the first too: send what the server must know
   * @param {(data: string | ArrayBuffer) => void} listener.message
   */
  constructor(url, listener) {
    this.#url = url.href.replace(/^http/, "ws");
    this.#listener = listener;
    connections.push(this);
    addEventListener("online", () => this.retry());
    this.#connect();
  }

  /**
   * Sends a value as JSON, and reports whether there was a connection to send it on.
   * @param {unknown} value
   */
  send(value) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket?.send(JSON.stringify(value));
    return open;
  }

  /** Tries now, instead of after the pause. */
  retry() {
    if (!this.#socket) this.#connect();
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#failures = 0;
      this.#enter("open");
      this.#listener.open();
    };
    socket.onmessage = ({ data }) => {
      this.#after(silenceLimit, () => this.#drop());
      if (data !== "") this.#listener.message(data);
    };
    socket.onclose = () => this.#drop();
    this.#after(silenceLimit, () => this.#drop());
  }

  async #drop() {
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = undefined;
    }
    if (this.state !== "refused") this.#enter("lost");
    this.#after(Math.min(longestPause, 200 * 2 ** this.#failures++), () => this.#connect());
    // A socket does not say why it failed, but a plain request does.
    const answer = await fetch(location.href, { method: "HEAD", signal: AbortSignal.timeout(longestPause) }).catch(() => undefined);
    if (this.state !== "open") this.#enter(answer?.status === 403 ? "refused" : "lost");
  }

  /**
   * @param {number} ms
   * @param {() => void} action
   */
  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  /** @param {State} state */
  #enter(state) {
    if (this.state === state) return;
    this.state = state;
    showWorst();
  }
}

const labels = { refused: "Link expired", lost: "Reconnecting", connecting: "Connecting", open: "Connected" };

const newLink = el("input", { type: "text", name: "link", placeholder: "New link, then Enter", ariaLabel: "The new link", autocomplete: "off" });
newLink.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" && !moveTo(newLink.value.trim())) toast("Paste the whole link that oriel printed, with its token.");
});

function showWorst() {
  const states = /** @type {State[]} */ (Object.keys(labels));
  const state = states.find((candidate) => connections.some((c) => c.state === candidate)) ?? "open";
  const badge = byId("connection");
  badge.dataset.state = document.body.dataset.connection = state;
  badge.textContent = labels[state];

  const banner = byId("banner");
  banner.hidden = state === "open" || state === "connecting";
  if (state === "refused") {
    fill(banner, "A new viewer has taken this one's place. To take your view along, paste the link that it printed.", newLink);
  } else {
    const retry = el("button", { onclick: () => connections.forEach((c) => c.retry()) }, "Try now");
    fill(banner, "The connection is lost, and the page keeps trying. Check the ssh tunnel. If oriel was restarted, paste its new link to take your view along.", newLink, retry);
  }
}
