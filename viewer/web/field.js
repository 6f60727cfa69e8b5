// The panel for data; viewer/field is its server.

import { Connection } from "./connection.js";
import { el, fill } from "./dom.js";
import { Api, Refusal } from "./field/api.js";
import { installCommands } from "./field/commands.js";
import { handleGestures } from "./field/gestures.js";
import { Probe } from "./field/probe.js";
import { Session } from "./field/session.js";
import { fillSidebar } from "./field/sidebar.js";
import { Stage } from "./field/stage.js";
import { Steering } from "./field/steering.js";
import { fillTimeline } from "./field/timeline.js";

/** @import {Opening} from "./field/types.js" */

const leastStage = 400; // CSS pixels that the sidebars must leave for the picture, to be shown at first

/**
 * @param {HTMLElement} panel
 * @param {URL} url
 */
export function mount(panel, url) {
  const api = new Api(url);
  const steering = new Steering(api);
  const toolbar = el("div", { className: "toolbar", role: "toolbar" });
  const timeline = el("div", { className: "timeline", hidden: true });
  const sidebar = el("aside", { className: "look", ariaLabel: "Layers and picture" });
  /** @type {"not yet" | "under way" | "done"} */
  let opening = "not yet";

  const connection = new Connection(new URL("socket", url), {
    open: () => stage.resume(),
    message(data) {
      if (typeof data !== "string") return stage.receive(data);
      /** @type {import("./field/types.js").Greeting | import("./field/types.js").Report} */
      const message = JSON.parse(data);
      if ("status" in message) {
        steering.update(message);
        requestAnimationFrame(() => connection.send({ heard: true }));
        if (opening === "under way") sayWaiting();
        return;
      }
      // The bars take their room first, since the camera is fitted to what is left.
      steering.element.hidden = message.steps > 0;
      timeline.hidden = message.steps < 2;
      for (const aside of opening === "not yet" ? [sidebar, steering.element] : []) aside.classList.toggle("shut", stage.element.clientWidth < leastStage);
      open();
    },
  });
  const stage = new Stage(connection);
  fill(panel, el("div", { className: "field" }, steering.element, el("div", { className: "middle" }, toolbar, stage.element, timeline), sidebar));
  panel.tabIndex = -1;
  stage.say("waiting", "Connecting…");

  function sayWaiting() {
    const awaited = steering.status.state === "waiting" ? "the simulation to start" : "the simulation's next step";
    stage.say("waiting", steering.element.hidden ? "Reading the data…" : `Waiting for ${awaited}…`);
  }

  async function open() {
    if (opening !== "not yet") return;
    opening = "under way";
    sayWaiting();
    /** @type {Opening} */
    let answer;
    try {
      answer = await api.ask("start", stage.size());
    } catch (error) {
      opening = "not yet";
      if (error instanceof Refusal) stage.say("error", el("strong", {}, "The data cannot be shown"), el("p", {}, error.message), el("button", { onclick: open }, "Try again"));
      else setTimeout(open, 1000);
      return;
    }
    opening = "done";
    stage.say("waiting", "Drawing…");
    const session = new Session(api, answer);
    const probe = new Probe(session);
    const transport = answer.steps === 0 ? steering : answer.steps > 1 ? fillTimeline(timeline, session) : undefined;
    fill(toolbar, ...installCommands(panel, session, probe, transport));
    fillSidebar(sidebar, session);
    handleGestures(stage.canvas, session, (click) => probe.pick(click));
    stage.element.append(probe.element);
    stage.attach(session);
    if (document.activeElement === document.body) stage.element.focus();
  }
}
