// Shows a viewer in a notebook's output. It reaches the kernel through Jupyter's own port and login, on the control channel,
// which is served while a cell runs. notebook.py is the other end. The viewer's page is in a sandbox, and can only send it messages.

/**
 * @param {HTMLElement} root
 */
function show(root) {
  const { kernel, viewer } = root.dataset;
  const unanswered = 4; // batches of messages that may be on their way
  const firstAnswerLimit = 30000; // ms
  const config = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}");
  /** @type {string | undefined} */
  const base = config.baseUrl ?? document.body.dataset.baseUrl;
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts", "allow-downloads");
  frame.title = "oriel's viewer";
  frame.style.cssText = "width: 100%; height: 100%; border: 0";
  /** @type {{socket: WebSocket, send: (content: object) => void} | undefined} */
  let link;
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const pieces = []; // of the page itself

  const random = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

  /** @param {MessageEvent} event */
  function hearFrame({ source, data }) {
    if (source && source === frame.contentWindow) (link ??= connect()).send({ message: data });
  }

  /** @param {string} words */
  function giveUp(words) {
    removeEventListener("message", hearFrame);
    root.replaceChildren(words);
    root.style.height = "";
    drop();
  }

  function drop() {
    const old = link;
    link = undefined;
    if (!old) return;
    old.send({ ends: true });
    old.socket.onclose = old.socket.onmessage = null;
    old.socket.close();
    frame.contentWindow?.postMessage("dropped", "*");
  }

  function connect() {
    const page = random();
    const url = new URL(`api/kernels/${kernel}/channels?session_id=${page}`, config.wsUrl || new URL(base ?? "/", location.href));
    url.protocol = url.protocol.replace("http", "ws");
    if (config.token && url.host !== location.host) url.searchParams.set("token", config.token); // on its own host, the cookie does
    const socket = new WebSocket(url);
    /** @type {string[]} */
    const waiting = [];
    const send = (/** @type {object} */ content) => {
      const header = { msg_id: random(), msg_type: "oriel_request", session: page, username: "", version: "5.3", date: new Date().toISOString() };
      const text = JSON.stringify({ channel: "control", header, parent_header: {}, metadata: {}, content: { ...content, viewer, page } });
      if (socket.readyState === WebSocket.OPEN) socket.send(text);
      else waiting.push(text);
    };
    const ended = () => giveUp("This viewer has ended. Run the cell again for a new one.");
    let silence = 0;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      waiting.splice(0).forEach((text) => socket.send(text));
      silence = setTimeout(ended, firstAnswerLimit); // a kernel that has been restarted does not answer
    };
    socket.onclose = () => {
      clearTimeout(silence);
      if (frame.srcdoc) drop();
      else ended();
    };
    socket.onmessage = ({ data }) => {
      const [message, buffers] = unpack(data);
      if (message.header.msg_type !== "oriel_reply") return;
      clearTimeout(silence);
      if (message.content.ended) return ended();
      if (message.content.lapsed || (frame.srcdoc && !root.isConnected)) return drop();
      buffers.forEach(deliver);
      send({ more: 1 });
    };
    send({ more: unanswered, begins: true });
    return { socket, send };
  }

  /**
   * Splits one of Jupyter's messages. One with buffers begins with their count and their offsets.
   * @param {string | ArrayBuffer} data
   * @returns {[{header: {msg_type: string}, content: {ended?: boolean, lapsed?: boolean}}, ArrayBuffer[]]}
   */
  function unpack(data) {
    if (typeof data === "string") return [JSON.parse(data), []];
    const view = new DataView(data);
    const offsets = Array.from({ length: view.getUint32(0) }, (_, i) => view.getUint32(4 + 4 * i));
    const [first, ...buffers] = offsets.map((offset, i) => data.slice(offset, offsets[i + 1]));
    return [JSON.parse(new TextDecoder().decode(first)), buffers];
  }

  /** @param {ArrayBuffer} message as viewer/relay.go writes it */
  function deliver(message) {
    const [bytes, end] = [1, 3];
    const kind = new DataView(message).getUint8(0);
    if (frame.srcdoc) frame.contentWindow?.postMessage(message, "*", [message]);
    else if (kind === bytes) pieces.push(new Uint8Array(message, 5));
    else if (kind === end) new Blob(pieces.splice(0)).text().then(open);
  }

  /** @param {string} page */
  function open(page) {
    frame.srcdoc = page;
    root.style.height = `${root.dataset.height}px`;
    root.replaceChildren(frame);
  }

  if (base === undefined) return giveUp("The viewer shows in JupyterLab and Jupyter Notebook. Here, call its open() or print its url.");
  root.replaceChildren("Opening the viewer…");
  addEventListener("message", hearFrame);
  (link = connect()).send({ message: { do: "GET", id: 1, path: "embedded" } });
}

for (const root of document.querySelectorAll("div.oriel-viewer:not([data-shown])")) {
  root.setAttribute("data-shown", "");
  if (root instanceof HTMLElement) show(root);
}
