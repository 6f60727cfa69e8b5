// The time slider of a series.

import { el, fill, icon, iconButton } from "../dom.js";
import { format, withUnits } from "./numbers.js";

/** @import {Session} from "./session.js" */

/** @typedef {{toggle: () => void, advance: (by: number) => void}} Transport what the keys for time do */

const framePeriod = 1000 / 15; // ms; playing never skips a step, so it may be slower

/**
 * @param {HTMLElement} bar
 * @param {Session} session
 * @returns {Transport}
 */
export function fillTimeline(bar, session) {
  const play = el("button", { name: "play", onclick: toggle });
  const slider = el("input", { type: "range", min: "0", ariaLabel: "Time step" });
  const [count, time] = [el("span"), el("span", { className: "muted" })];
  let [timer, began] = [0, 0];

  /** @type {(step: number, cause: import("./session.js").Cause) => void} */
  function go(step, cause) {
    clearTimeout(timer);
    [timer, began, session.playing] = [0, performance.now(), cause === "time"];
    session.goTo((step + session.steps) % session.steps, cause);
  }
  function toggle() {
    if (session.playing) advance(0);
    else if (session.steps > 1) go(session.view.step + 1, "time");
  }
  /** @param {number} by */
  function advance(by) {
    go(session.view.step + by, "edit");
  }
  function update() {
    slider.max = String(session.steps - 1);
    slider.valueAsNumber = session.view.step;
    count.textContent = `${session.view.step} / ${slider.max}`;
    const label = session.playing ? "Pause (Space)" : "Play (Space)";
    if (play.title !== label) fill(Object.assign(play, { title: label, ariaLabel: label }), icon(session.playing ? "pause" : "play"));
  }

  slider.oninput = () => go(slider.valueAsNumber, "drag");
  session.on(["step"], update);
  session.on(["picture"], () => {
    const shown = session.picture?.time;
    time.textContent = shown === undefined ? "" : (session.picture?.date ?? withUnits(`t = ${format(shown, shown / 100)}`, session.picture?.time_units));
    if (session.playing && !timer && session.picture?.index === session.view.step) {
      timer = setTimeout(() => session.playing && go(session.view.step + 1, "time"), began + framePeriod - performance.now());
    }
  });
  update();
  fill(bar, iconButton("previous", "Previous step (,)", () => advance(-1)), play, iconButton("next", "Next step (.)", () => advance(1)), slider, el("output", {}, count, time));
  return { toggle, advance };
}
