// The trace panel's keys.

/**
 * Reports whether a control has its own use for a key. A box for typing always has. Other controls keep their keys
 * only for someone who reached them with Tab, since a click also leaves the focus on them.
 * @param {Element} control
 * @param {string} key
 * @param {boolean} tabbedTo
 */
function belongsToControl(control, key, tabbedTo) {
  if (control.matches("input[type=number]")) return true;
  if (!tabbedTo || key === "Escape") return false;
  return control.matches(key === " " ? "button, select, input[type=checkbox]" : "select");
}

/**
 * Listens while the focus is in the panel, or anywhere on a page that has no other panel.
 * @param {HTMLElement} panel
 * @param {import("./trace-model.js").Model} model
 */
export function listenForKeys(panel, model) {
  const alone = document.querySelectorAll(".panel").length === 1;
  let tabbedTo = false;
  panel.tabIndex = 0;
  document.addEventListener("pointerdown", () => (tabbedTo = false), { capture: true });
  document.addEventListener("keydown", (event) => {
    tabbedTo ||= event.key === "Tab";
    const target = /** @type {Element} */ (event.target);
    if (!(alone || panel.contains(target)) || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = (model.to - model.from) / (event.shiftKey ? 20 : 600);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      " ": () => model.togglePlay(),
      ArrowLeft: () => model.scrub(model.now - step),
      ArrowRight: () => model.scrub(model.now + step),
      Home: () => model.scrub(model.from),
      End: () => model.scrub(model.to),
      Escape: () => model.resetZoom(),
    };
    const action = actions[event.key];
    if (!action || belongsToControl(target, event.key, tabbedTo)) return;
    event.preventDefault();
    // A clicked button that kept the focus could be pressed again when the space bar comes up.
    if (!tabbedTo && target instanceof HTMLElement && target.matches("button, input, select")) panel.focus();
    action();
  });
}
