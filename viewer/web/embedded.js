// Runs first in a page that is embedded in a notebook. That page has no network, so its requests and its web sockets
// go to the frame's parent as messages; viewer/relay.go has the other end.

const [status, bytes, text, end] = [0, 1, 2, 3]; // any other kind is a failure

/** @type {Map<number, (kind: number, content: ArrayBuffer) => void>} */
const exchanges = new Map();
// Answers for the page before a reload may still be on their way.
let lastId = 1 + Math.floor(Math.random() * 2 ** 31);

/** @param {{do: string, id: number, path?: string, body?: unknown}} message */
const tell = (message) => parent.postMessage(message, "*");

/** @param {ArrayBuffer} content */
const decode = (content) => new TextDecoder().decode(content);

/**
 * @param {string} method
 * @param {string | URL} url
 * @param {unknown} body
 * @param {(kind: number, content: ArrayBuffer) => void} hear
 */
function begin(method, url, body, hear) {
  const { pathname, search, protocol } = new URL(url);
  exchanges.set(++lastId, hear);
  tell({ do: method, id: lastId, path: protocol === "about:" ? "embedded" : pathname.slice(1) + search, body });
  return lastId;
}

/**
 * @param {number} id
 * @param {number} kind
 * @param {ArrayBuffer} content
 */
function deliver(id, kind, content) {
  const hear = exchanges.get(id);
  if (kind >= end) exchanges.delete(id);
  hear?.(kind, content);
}

/** @param {number} id */
function abandon(id) {
  if (exchanges.has(id)) tell({ do: "close", id });
  deliver(id, end + 1, new ArrayBuffer(0));
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (data instanceof ArrayBuffer) deliver(new DataView(data).getUint32(1, true), new DataView(data).getUint8(0), data.slice(5));
  else for (const id of [...exchanges.keys()]) deliver(id, end + 1, new ArrayBuffer(0)); // the notebook's connection has dropped
});

/**
 * @param {string | URL} url
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
function relayedFetch(url, { method = "GET", body, signal } = {}) {
  return new Promise((resolve, reject) => {
    /** @type {ReadableStreamDefaultController<Uint8Array> | undefined} */
    let answer;
    const id = begin(method, url, body, (kind, content) => {
      if (kind === status) {
        const stream = new ReadableStream({ start: (controller) => void (answer = controller), cancel: () => abandon(id) });
        resolve(new Response(decode(content) === "204" ? null : stream, { status: Number(decode(content)) }));
      } else if (kind === bytes) answer?.enqueue(new Uint8Array(content));
      else if (kind === end) answer?.close();
      else (answer ? answer.error.bind(answer) : reject)(new TypeError("oriel cannot be reached"));
    });
    signal?.addEventListener("abort", () => abandon(id));
  });
}

/** As much of a WebSocket as connection.js uses. */
class RelayedSocket {
  static OPEN = 1;
  readyState = 0;
  /** @type {(() => void) | null} */
  onopen = null;
  /** @type {(() => void) | null} */
  onclose = null;
  /** @type {((event: {data: string | ArrayBuffer}) => void) | null} */
  onmessage = null;
  #id;

  /** @param {string} url */
  constructor(url) {
    this.#id = begin("open", url, undefined, (kind, content) => {
      this.readyState = kind < end ? RelayedSocket.OPEN : 3;
      if (kind === status) this.onopen?.();
      else if (kind < end) this.onmessage?.({ data: kind === text ? decode(content) : content });
      else this.onclose?.();
    });
  }

  /** @param {string} body */
  send(body) {
    tell({ do: "send", id: this.#id, body });
  }

  close() {
    abandon(this.#id);
  }
}

/** A frame in a sandbox has no storage, but its name outlasts a reload. */
const storage = {
  /** @returns {Record<string, string | undefined>} */
  all: () => JSON.parse(window.name || "{}"),
  getItem: (/** @type {string} */ key) => storage.all()[key] ?? null,
  setItem: (/** @type {string} */ key, /** @type {string | undefined} */ value) => (window.name = JSON.stringify({ ...storage.all(), [key]: value })),
  removeItem: (/** @type {string} */ key) => storage.setItem(key, undefined),
};

for (const [name, value] of Object.entries({ fetch: relayedFetch, WebSocket: RelayedSocket, sessionStorage: storage })) {
  Object.defineProperty(window, name, { value });
}
tell({ do: "close", id: 0 });

export {};
