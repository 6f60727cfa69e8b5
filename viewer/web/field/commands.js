// The toolbar and the keys, and the page of help that lists them.

import { el, iconButton } from "../dom.js";
import { along, dot, frame, orbit, pan, switchProjection, zoom } from "./camera.js";
import { addKeyframe } from "./keyframes.js";
import { toggleLine } from "./line.js";
import { showDialog, showSaveDialog } from "./save.js";

/** @import {Probe} from "./probe.js" */
/** @import {Session} from "./session.js" */
/** @import {Transport} from "./timeline.js" */
/** @import {Pair} from "./types.js" */

const help = [
  ["Turn", "Drag, or the arrow keys"],
  ["Slide", "The same with Shift, or the right button"],
  ["Zoom", "Scroll or pinch; + and −"],
  ["Probe a value", "Click on the data; Esc removes the pin"],
  ["Turn about a point", "Double-click on it"],
  ["Move a seed or a point", "Drag its handle; with Shift, along one axis"],
  ["Plot along a line", "L"],
  ["Add a keyframe", "K"],
  ["Fit the data", "F"],
  ["Look along an axis", "X, Y or Z; again for the other side"],
  ["Parallel rays", "O"],
  ["Back to the first view", "Home"],
  ["Play or pause", "Space"],
  ["Step back, step on", "Comma, full stop"],
  ["Undo, redo", "Ctrl+Z, Ctrl+Shift+Z"],
  ["Save", "S"],
  ["Hide the sidebars", "B"],
];

/**
 * Listens for the keys, and returns the toolbar.
 * @param {HTMLElement} panel
 * @param {Session} session
 * @param {Probe} probe
 * @param {Transport} transport
 */
export function installCommands(panel, session, probe, transport) {
  const camera = () => session.view.camera;
  const fit = () => session.fit(frame(camera()).back, camera().up);
  const home = () => session.move(session.startup.view.camera, false);
  const project = () => session.move(switchProjection(camera(), session.size), false);
  const save = () => showSaveDialog(panel, session);
  const asides = [...panel.querySelectorAll("aside")].filter((aside) => !aside.hidden);
  const bare = () => {
    const anyOpen = asides.some((aside) => !aside.classList.contains("shut"));
    for (const aside of asides) aside.classList.toggle("shut", anyOpen);
  };
  const shutters = asides.map((aside) => {
    const button = iconButton("sidebar", `Show or hide: ${aside.ariaLabel}`, () => aside.classList.toggle("shut"));
    button.classList.toggle("mirrored", aside !== asides.at(-1));
    return button;
  });
  const showHelp = () => showDialog(panel, "Mouse and keys", el("dl", {}, ...help.flatMap(([what, how]) => [el("dt", {}, what), el("dd", {}, how)])));
  /** @param {number} axis */
  const lookAlong = (axis) => {
    const side = along(axis, axis === 1 ? -1 : 1); // from -y, x runs to the right
    session.fit(dot(frame(camera()).back, side) > 0.999 ? along(axis, -side[axis]) : side, along(axis === 2 ? 1 : 2));
  };
  /** @type {(by: Pair) => (event: KeyboardEvent) => void} */
  const nudge = (by) => (event) => session.move((event.shiftKey ? pan : orbit)(camera(), by), event.repeat);
  /** @type {(factor: number) => (event: KeyboardEvent) => void} */
  const magnify = (factor) => (event) => session.move(zoom(camera(), factor, [0, 0], session.size), event.repeat);

  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const keys = {
    arrowleft: nudge([-0.025, 0]), arrowright: nudge([0.025, 0]), arrowup: nudge([0, 0.025]), arrowdown: nudge([0, -0.025]),
    "+": magnify(1.15), "=": magnify(1.15), "-": magnify(1 / 1.15),
    x: () => lookAlong(0), y: () => lookAlong(1), z: () => lookAlong(2),
    f: fit, k: () => addKeyframe(session), l: () => toggleLine(session), home, o: project, s: save, b: bare, "?": showHelp, escape: () => probe.clear(),
    " ": () => transport.toggle(), ",": () => transport.advance(-1), ".": () => transport.advance(1),
    "ctrl+z": (event) => (event.shiftKey ? session.redo() : session.undo()), "ctrl+y": () => session.redo(), "ctrl+s": save,
  };
  document.addEventListener("keydown", (event) => {
    // The focus falls to the body when a control goes away.
    if (event.target !== document.body && !event.composedPath().includes(panel)) return;
    const action = keys[(event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase()];
    if (!action || event.defaultPrevented || event.altKey || belongsToControl(event)) return;
    if (event.key !== "Escape") event.preventDefault(); // Esc also closes whatever is open
    action(event);
  });

  const axes = ["X", "Y", "Z"].map((name, axis) => el("button", { className: "quiet", title: `Look along ${name.toLowerCase()} (${name})`, onclick: () => lookAlong(axis) }, name));
  const parallel = iconButton("parallel", "Parallel rays (O)", project);
  const plot = iconButton("plot", "Plot along a line (L)", () => toggleLine(session));
  const [undo, redo] = [iconButton("undo", "Undo (Ctrl+Z)", () => session.undo()), iconButton("redo", "Redo (Ctrl+Shift+Z)", () => session.redo())];
  const update = () => {
    parallel.ariaPressed = String(camera().orthographic ?? false);
    plot.ariaPressed = String(Boolean(session.view.line));
    [undo.disabled, redo.disabled] = [!session.undos.length, !session.redos.length];
  };
  session.on(["camera", "look", "line"], update);
  update();
  const groups = [
    [iconButton("home", "Back to the first view (Home)", home), iconButton("fit", "Fit the data (F)", fit), ...axes, parallel, plot],
    [undo, redo],
    [iconButton("help", "Mouse and keys (?)", showHelp), ...shutters, el("button", { name: "save", className: "primary", title: "Save a picture, data or a job file (S)", onclick: save }, "Save")],
  ];
  return groups.map((buttons) => el("div", { className: "group" }, ...buttons));
}

/**
 * Reports whether the focused control has its own use for a key.
 * @param {KeyboardEvent} event
 */
function belongsToControl({ target, key }) {
  const control = /** @type {Element} */ (target);
  if (control.closest("dialog, :popover-open, input[type=text]")) return true;
  if (key === " ") return control.matches("button, summary, select, input:not([type=range])");
  return /^(Arrow|Home)/.test(key) && control.matches("input, select");
}
