// The dialog that saves the view as a picture, as data or as a job file.

import { el, fill, icon, iconButton } from "../dom.js";
import { explain } from "./api.js";
import { checkBox, menu, row } from "./controls.js";
import { dataRows, download } from "./downloads.js";

/** @import {Session} from "./session.js" */
/** @import {Pair} from "./types.js" */

/**
 * Shows a modal dialog, which it returns, until that is closed by its button, by Esc or by a click beside it.
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {...import("../dom.js").Child} content
 */
export function showDialog(parent, title, ...content) {
  const heading = el("div", { className: "heading" }, el("h2", {}, title), iconButton("close", "Close", () => dialog.close()));
  const dialog = el("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, heading, el("div", { className: "stack" }, ...content));
  dialog.onpointerdown = (event) => {
    if (event.target === dialog) dialog.close();
  };
  parent.appendChild(dialog).showModal();
  return dialog;
}

/**
 * @param {HTMLElement} parent
 * @param {Session} session
 */
export function showSaveDialog(parent, session) {
  const { steps, startup: { name, folder, size: jobSize }, view: { figure, keyframes } } = session;
  const [width, height] = session.view.image.size;
  /** @type {(mm: number, dpi: number) => [Pair | undefined, number]} a figure's cameras suit only the job's own text */
  const printed = (mm, dpi) => [figure ? undefined : [Math.round((mm / 25.4) * dpi), Math.round(((mm / 25.4) * dpi * height) / width)], dpi];
  /** @type {[label: string, size: Pair | undefined, dpi?: number][]} */
  const offered = [
    ["As on the screen", [width, height]], ["Twice that", [2 * width, 2 * height]], ["The job's own", jobSize], ["Full HD", [1920, 1080]], ["4K", [3840, 2160]],
    ["One column, 86 mm", ...printed(86, 600)], ["Two columns, 180 mm", ...printed(180, 300)],
  ];
  const sizes = offered.flatMap(([label, size, dpi]) => (size ? [{ label: `${label}: ${size.join(" × ")}`, size, dpi }] : []));
  /** @type {[string, string][]} */
  const formats = [[".png", "PNG"], [".jpg", "JPEG"], [".pdf", "PDF"], [".svg", "SVG"], [".mp4", "MP4, by the job"]];
  const moves = Boolean(keyframes?.length);
  let [chosen, allSteps] = [figure || session.view.image.dpi ? Math.max(0, sizes.findIndex(({ size }) => size === jobSize)) : 0, steps === 0 || moves || Boolean(figure)];
  let format = formats.find(([extension]) => extension === session.startup.format)?.[0] ?? ".png";

  // Everything that is saved is of one step: a series stops at the one on the screen, and a simulation's is held.
  const [shown, closed] = [structuredClone(session.shown()), new AbortController()];
  if (session.playing) session.stopAt(shown.step);
  const moment = steps === 0 ? session.api.hold(closed.signal) : Promise.resolve({ ticket: shown.step, step: session.picture?.step });

  const text = el("pre", { tabIndex: 0, ariaLabel: "The job file" });
  const outcome = el("p", { role: "status", className: "outcome" });
  const view = async () => ({ ...shown, image: { ...shown.image, size: sizes[chosen].size }, dpi: sizes[chosen].dpi, step: (await moment).ticket });
  /** @type {(save: boolean) => Promise<{text: string, path?: string}>} */
  const job = async (save) => session.api.ask("job", { view: await view(), all_steps: allSteps, format, save });

  /** @param {() => Promise<string>} task which returns what to say */
  async function attempt(task) {
    Object.assign(outcome, { className: "outcome", textContent: "Working…" });
    try {
      outcome.textContent = await task();
    } catch (error) {
      Object.assign(outcome, { className: "outcome bad", textContent: explain(error) });
    }
  }
  const preview = () => attempt(async () => (fill(text, (await job(false)).text), ""));
  const stepMark = async () => (steps === 1 ? "" : `-${(await moment).step}`);
  const savePicture = async () => {
    const still = format === ".mp4" ? ".png" : format;
    return download(await (await session.api.post("picture", { ...(await view()), format: still })).blob(), `${name}${await stepMark()}${still}`);
  };
  const downloadJob = async () => download(new Blob([(await job(false)).text]), `${name}-view.toml`);
  const saveJob = async () => `Saved. To draw it in batch: oriel run ${(await job(true)).path}`;

  const sizeMenu = menu(sizes.map(({ label }, i) => [String(i), label]), () => String(chosen), (i) => ((chosen = Number(i)), preview()));
  const formatMenu = Object.assign(menu(formats, () => format, (extension) => ((format = extension), preview())), { ariaLabel: "Format" });
  const dialog = showDialog(
    parent,
    figure ? "Save this figure" : "Save this view",
    row("Size", sizeMenu),
    row("File", formatMenu, el("button", { name: "picture", className: "primary", autofocus: true, onclick: () => attempt(savePicture) }, icon("save"), "Download the picture")),
    el("h3", {}, "Data"),
    dataRows(session, view, stepMark, attempt),
    el("h3", {}, "Job file"),
    el("p", { className: "hint" }, `It draws the ${moves ? "movie" : "same picture"} in batch, with oriel run or oriel submit, on any number of ranks.`),
    text,
    el(
      "div",
      { className: "buttons" },
      steps !== 1 && checkBox(steps ? `All ${steps} time steps` : "Not only this step", () => allSteps, (on) => ((allSteps = on), preview())),
      el("button", { name: "download-job", onclick: () => attempt(downloadJob) }, icon("save"), "Download"),
      el("button", { name: "save-job", title: `As a new file in ${folder}`, onclick: () => attempt(saveJob) }, "Save where oriel runs"),
    ),
    outcome,
  );
  dialog.addEventListener("close", () => closed.abort());
  preview();
}
