// Keeping a panel's view across a reload, and taking it along to the link of a restarted oriel.

import { toast } from "./dom.js";

/** @type {Map<string, () => unknown>} */
const views = new Map();

const carried = new URLSearchParams(location.hash.slice(1));
if (carried.size > 0) history.replaceState(null, "", location.pathname + location.search);

/**
 * Returns the view that was kept for data of the same shape, if there is one, and keeps the present one from now on.
 * @template View
 * @param {string} shape
 * @param {() => View} present
 * @returns {View | null}
 */
export function keep(shape, present) {
  const key = location.search + shape;
  views.set(shape, present);
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(present())));
  if (carried.size > 0 && !carried.has(shape)) toast("This data has another grid or other fields, so the view starts afresh.");
  return JSON.parse(carried.get(shape) ?? sessionStorage.getItem(key) ?? "null");
}

/**
 * Goes to another viewer. The views travel in the fragment, since its port may differ, and with that its storage.
 * @param {string} link
 * @returns {boolean} whether the text is a viewer's link
 */
export function moveTo(link) {
  const url = URL.canParse(link) ? new URL(link) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || !url.searchParams.has("token")) return false;
  url.hash = String(new URLSearchParams([...views].map(([shape, present]) => [shape, JSON.stringify(present())])));
  if (url.origin === location.origin && url.search === location.search) location.reload();
  else location.assign(url);
  return true;
}
