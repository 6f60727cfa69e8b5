// Choosing a field from a menu, or typing an expression.

import { el } from "../dom.js";
import { bound, row, textBox } from "./controls.js";

/** @import {Field, Source} from "./types.js" */

/** @typedef {[heading: string, fields: Field[]][]} Groups the first has no heading */

const typed = "\0"; // the menu's value for an expression

/** @type {(source: Source) => Groups} */
export const scalarsOf = (source) => [["", source.fields], ["Derivatives", source.derivatives]];

/** @param {Groups} groups */
export function fieldOptions(groups) {
  return groups.flatMap(([label, fields]) => {
    /** @type {HTMLElement[]} */
    const options = fields.map(({ field, label }) => el("option", { value: field }, label));
    return label && options.length ? [el("optgroup", { label }, ...options)] : options;
  });
}

/**
 * @param {string} label
 * @param {Groups} groups
 * @param {() => string} get
 * @param {(field: string) => void} choose
 * @param {string} [none] labels the choice of no field, if there is one
 */
export function fieldRows(label, groups, get, choose, none) {
  const listed = !get() || groups.some(([, fields]) => fields.some(({ field }) => field === get()));
  let text = get(); // stays in the box if it is refused, to be corrected
  const box = Object.assign(textBox(() => text, (entered) => choose((text = entered))), { placeholder: "sqrt(u^2 + v^2)" });
  const expression = Object.assign(row("Formula", box), { hidden: listed });
  const select = el("select", {}, none && el("option", { value: "" }, none), ...fieldOptions(groups), el("option", { value: typed }, "Expression…"));
  select.onchange = () => {
    expression.hidden = select.value !== typed;
    if (expression.hidden) return choose(select.value);
    box.focus();
    box.select();
  };
  return [row(label, bound(select, () => (select.value = expression.hidden ? get() : typed))), expression];
}
