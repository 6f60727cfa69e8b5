// Downloading a source as an extract or as a table; results.go has the other end.

import { el, fill, icon } from "../dom.js";
import { checkBox, menu, row } from "./controls.js";
import { fieldOptions, scalarsOf } from "./fields.js";

/** @import {Session} from "./session.js" */
/** @import {SentView} from "./types.js" */

/**
 * @param {Blob} content
 * @param {string} name
 */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  return `Downloaded ${name}.`;
}

/** @type {Record<string, string | undefined>} */
const formatNames = {
  ".vtp": "VTK surfaces, lines and points", ".vtu": "VTK cells", ".vti": "VTK image", ".vtr": "VTK rectilinear grid", ".vtkhdf": "VTKHDF",
  ".ply": "PLY", ".stl": "STL", ".glb": "glTF, for Blender", ".npy": "NumPy array",
};

/** @type {{name: string, label: string, keys: object}[]} */
const tables = [
  { name: "summary", label: "Summary with integrals", keys: { kind: "summary" } },
  { name: "histogram", label: "Histogram", keys: { kind: "histogram" } },
  ...[..."xyz"].map((by) => ({ name: `profile-${by}`, label: `Means along ${by}`, keys: { kind: "profile", by } })),
];

/**
 * @param {Session} session
 * @param {() => Promise<SentView>} view at the step that is saved
 * @param {() => Promise<string>} stepMark tells that step's files from others'
 * @param {(task: () => Promise<string>) => void} attempt
 */
export function dataRows(session, view, stepMark, attempt) {
  const { sources, steps, view: { layers, line } } = session;
  let source = session.sourceOf(layers.findLast((layer) => !layer.hidden && layer.field) ?? layers.findLast((layer) => !layer.hidden) ?? {});
  let allSteps = false;
  const [kind, field] = [el("select", { ariaLabel: "As" }), el("select", { ariaLabel: "With" })];
  const offered = () => (line && session.sourceOf(line) === source ? [...tables, { name: "line", label: "The plotted line", keys: line }] : tables);
  const table = () => offered().find(({ name }) => name === kind.value);
  const everyStep = checkBox(`All ${steps} steps`, () => allSteps, (on) => (allSteps = on));

  const suitKind = () => {
    everyStep.hidden = steps < 2 || !table();
    field.disabled = kind.value === "line" || kind.value === ".stl";
  };
  const suitSource = () => {
    const extracts = source.formats.map((value) => el("option", { value }, `${formatNames[value] ?? ""} (${value})`));
    const csvs = offered().map(({ name, label }) => el("option", { value: name }, `${label} (.csv)`));
    fill(kind, el("optgroup", { label: "Extracts" }, ...extracts), el("optgroup", { label: "Tables" }, ...csvs));
    const listed = new Set(scalarsOf(source).flatMap(([, fields]) => fields.map(({ field }) => field)));
    const typed = layers.flatMap((layer) => (session.sourceOf(layer) === source && layer.field && !listed.has(layer.field) ? [{ field: layer.field, label: layer.field }] : []));
    fill(field, el("option", { value: "" }, "All arrays"), ...fieldOptions([...scalarsOf(source), ["Shown", typed]]));
    suitKind();
  };
  kind.onchange = suitKind;
  suitSource();

  const fetchFile = async () => {
    const [chosen, extension] = [table(), kind.value];
    const keys = { source: source.name, fields: field.value && !field.disabled ? [field.value] : undefined };
    const wholeSeries = allSteps && !everyStep.hidden;
    const stem = [session.startup.name, source !== sources[0] && source.name, chosen?.name].filter(Boolean).join("-") + (wholeSeries ? "" : await stepMark());
    const response = chosen
      ? await session.api.post("table", { view: await view(), table: { ...keys, ...chosen.keys }, all_steps: wholeSeries })
      : await session.api.post("extract", { view: await view(), extract: { ...keys, path: extension } });
    return download(await response.blob(), stem + (chosen ? ".csv" : extension));
  };
  const choose = (/** @type {string} */ name) => {
    source = session.sourceOf({ source: name });
    suitSource();
  };
  const sourceMenu = sources.length > 1 && Object.assign(menu(sources.map(({ name }) => [name, name]), () => source.name, choose), { ariaLabel: "Source" });
  const button = el("button", { name: "download-data", onclick: () => attempt(fetchFile) }, icon("save"), "Download");
  return el("div", { className: "data" }, row("What", sourceMenu, field), row("As", kind, everyStep, button));
}
