// The panel that plays a communication trace. Package tracepanel is its server.

import { el, fill } from "./dom.js";
import { ask, pause } from "./trace-ask.js";
import { listenForKeys } from "./trace-keys.js";
import { Model } from "./trace-model.js";
import { playbar } from "./trace-playbar.js";
import { sidebar } from "./trace-sidebar.js";
import { Stage } from "./trace-stage.js";
import { tables } from "./trace-tables.js";
import { timeline } from "./trace-timeline.js";

const [widthForSidebar, heightForPanes] = [900, 600];
const storageKey = "oriel trace view";

/**
 * @param {Model} model
 * @param {URL} url
 */
async function followInfo(model, url) {
  for (;;) {
    await pause(model.info.growing ? 300 : 1500); // a finished one may yet be recorded over
    model.setInfo(await ask(new URL("info", url)));
  }
}

/**
 * A report reads the whole trace, so for a growing one they are spaced to take a small share of the server's time.
 * @param {Model} model
 * @param {URL} url
 */
async function followReport(model, url) {
  for (let edition = ""; ; ) {
    const began = performance.now();
    if (edition !== model.edition) {
      edition = model.edition;
      model.setReport(await ask(new URL("report", url)));
    }
    await pause(1500 + 8 * (performance.now() - began));
  }
}

/**
 * @param {HTMLElement} element
 * @param {URL} url
 */
export async function mount(element, url) {
  fill(element, el("p", { className: "trace-message" }, "Waiting for the recording…"));
  const model = new Model(await ask(new URL("info", url)));
  const isHigh = element.clientHeight >= heightForPanes;
  model.showPanes({ sidebar: element.clientWidth >= widthForSidebar, timeline: isHigh, tables: isHigh });
  model.restore(JSON.parse(sessionStorage.getItem(storageKey) ?? "null"));
  addEventListener("pagehide", () => sessionStorage.setItem(storageKey, JSON.stringify(model.save())));
  const stage = new Stage(model, url);
  const side = sidebar(model, url);
  model.on(["panes"], () => (side.hidden = !model.panes.sidebar));
  const panes = el("div", { className: "trace-panes" }, stage.element, timeline(model, url), tables(model, url));
  fill(element, el("div", { className: "trace" }, panes, side, playbar(model)));
  listenForKeys(element, model);

  let last = performance.now();
  requestAnimationFrame(function frame(time) {
    requestAnimationFrame(frame);
    if (stage.busy) return;
    // A hidden tab goes on where it was. While the first report has the server's cores, playing slows down rather than leap.
    model.tick(Math.min(Math.max(time - last, 0) / 1000, model.reports > 0 ? 1 : 0.1));
    last = time;
    stage.refresh();
  });
  await Promise.all([followInfo(model, url), followReport(model, url)]);
}
