// Sorting a table by a click on a heading. The HTML report holds this file as it is, so it imports nothing.

/**
 * Cells are sorted by their data-value under a heading of the class "number", the largest first, and else by their text.
 * A second click reverses the order.
 * @param {HTMLTableElement} table
 */
export function makeSortable(table) {
  const headings = [...table.querySelectorAll("th")];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    const numeric = heading.classList.contains("number");
    /** @type {(a: HTMLElement, b: HTMLElement) => number} */
    const compare = (a, b) =>
      numeric ? Number(a.dataset.value ?? 0) - Number(b.dataset.value ?? 0) : collator.compare(a.textContent, b.textContent);
    heading.addEventListener("click", () => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      const body = table.tBodies[0];
      body.append(...[...body.rows].sort((a, b) => (descending ? -1 : 1) * compare(a.cells[column], b.cells[column])));
    });
  });
}
