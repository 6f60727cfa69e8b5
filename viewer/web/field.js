// The panel for data; viewer/field is its server.

import { Connection } from "./connection.js";
import { el, fill } from "./dom.js";
import { Api, Refusal } from "./field/api.js";
import { installCommands } from "./field/commands.js";
import { chosenItems, forgetChoice } from "./field/contents.js";
import { followData } from "./field/follow.js";
import { handleGestures } from "./field/gestures.js";
import { Handles } from "./field/handles.js";
import { LinePanel } from "./field/line.js";
import { Probe } from "./field/probe.js";
import { Session } from "./field/session.js";
import { fillSidebar } from "./field/sidebar.js";
import { Stage } from "./field/stage.js";
import { Steering } from "./field/steering.js";
import { fillTimeline } from "./field/timeline.js";

/** @import {Length, Startup, Report} from "./field/types.js" */

const leastStage = 400; // CSS pixels that the sidebars must leave for the picture, to be shown at first

/**
 * @param {HTMLElement} panel
 * @param {URL} url
 */
export function mount(panel, url) {
  const api = new Api(url, chosenItems);
  const steering = new Steering(api);
  const toolbar = el("div", { className: "toolbar", role: "toolbar" });
  const timeline = el("div", { className: "timeline", hidden: true });
  const sidebar = el("aside", { className: "look", ariaLabel: "Layers and picture" });
  /** @type {"not yet" | "under way" | "done"} */
  let startup = "not yet";
  /** @type {Session | undefined} */
  let running;
  /** @type {Length} as last heard */
  let length = { steps: 0, edition: 0 };

  const connection = new Connection(api.address("socket"), {
    open: () => stage.resume(),
    message(data) {
      if (typeof data !== "string") return stage.receive(data);
      /** @type {Length | Report} */
      const message = JSON.parse(data);
      return "status" in message ? hearReport(message) : hearLength(message);
    },
  });
  const stage = new Stage(connection);
  fill(panel, el("div", { className: "field" }, steering.element, el("div", { className: "middle" }, toolbar, stage.element, timeline), sidebar));
  panel.tabIndex = -1;
  stage.say("waiting", "Connecting…");
  // A socket cannot tell why it is refused, as it is if the chosen items have gone from the files.
  if (chosenItems) api.ask("choose", chosenItems).catch((error) => error instanceof Refusal && sayRefused(error, () => location.reload()));

  /** @param {Report} report */
  function hearReport(report) {
    // A restarted simulation may have other fields and parameters. The view survives a reload.
    if (steering.status.id && report.status.id !== steering.status.id) return location.reload();
    steering.update(report);
    requestAnimationFrame(() => connection.send({ heard: true }));
    if (startup === "under way") sayWaiting();
  }

  /** @param {Length} message */
  function hearLength(message) {
    const { steps } = (length = message);
    // The bars take their room first, since the camera is fitted to what is left.
    steering.element.hidden = steps > 0;
    timeline.hidden = steps < 2;
    if (steps > 0) running?.setLength(message);
    for (const aside of startup === "not yet" ? [sidebar, steering.element] : []) aside.classList.toggle("shut", stage.element.clientWidth < leastStage);
    open();
  }

  function sayWaiting() {
    const awaited = steering.status.state === "waiting" ? "the simulation to start" : "the simulation's next step";
    stage.say("waiting", steering.element.hidden ? "Reading the data…" : `Waiting for ${awaited}…`);
  }

  /**
   * @param {Refusal} refusal
   * @param {() => void} again
   */
  function sayRefused(refusal, again) {
    const back = chosenItems !== null && el("button", { name: "back", onclick: forgetChoice }, "Back to the first contents");
    stage.say("error", el("strong", {}, "The data cannot be shown"), el("p", {}, refusal.message), el("div", { className: "buttons" }, back, el("button", { onclick: again }, "Try again")));
  }

  async function open() {
    if (startup !== "not yet") return;
    startup = "under way";
    sayWaiting();
    /** @type {Startup} */
    let answer;
    const asked = length;
    try {
      answer = await api.ask("start", stage.size());
    } catch (error) {
      startup = "not yet";
      if (error instanceof Refusal) sayRefused(error, open);
      else setTimeout(open, 1000);
      return;
    }
    startup = "done";
    stage.say("waiting", "Drawing…");
    const session = (running = new Session(api, answer, asked));
    if (length.steps > 0 && length !== asked) session.setLength(length);
    const probe = new Probe(session);
    const transport = length.steps === 0 ? steering : fillTimeline(timeline, session);
    fill(toolbar, ...installCommands(panel, session, probe, transport));
    const handles = new Handles(session);
    fillSidebar(sidebar, session, handles);
    followData(session);
    stage.element.after(new LinePanel(session, handles).element);
    handleGestures(stage.canvas, session, (click) => probe.pick(click));
    stage.element.append(handles.element, probe.element);
    stage.attach(session);
    if (document.activeElement === document.body && window === parent) stage.element.focus(); // in a notebook, the user may be typing
  }
}
