// Turns a table into one card for each row when the page is too narrow for its columns.
(() => {
  /** A column of sentences is hard to read in fewer pixels than this. */
  const MIN_PROSE_WIDTH = 150;
  const PROSE_LENGTH = 40;
  const ROLES = { table: "table", "thead, tbody": "rowgroup", tr: "row", td: "cell", "thead th": "columnheader" };

  /** Copies each column's head to its cells, for site.css to show. @param {HTMLTableElement} table */
  function label(table) {
    const heads = [...(table.tHead?.rows[0]?.cells ?? [])].map((cell) => cell.textContent?.trim());
    for (const row of table.tBodies[0]?.rows ?? []) {
      for (const cell of row.cells) cell.dataset.label = heads[cell.cellIndex] ?? "";
    }
    // Some browsers stop announcing a table once it is displayed as blocks.
    for (const [selector, role] of Object.entries(ROLES)) {
      for (const part of table.parentElement?.querySelectorAll(selector) ?? []) part.role = role;
    }
  }

  /** @param {Element} wrapper @param {HTMLTableElement} table */
  function arrange(wrapper, table) {
    table.classList.remove("stacked");
    const squeezed = [...table.querySelectorAll("td")].some(
      (cell) => cell.innerText.length > PROSE_LENGTH && cell.offsetWidth < MIN_PROSE_WIDTH,
    );
    const cut = wrapper.scrollWidth > wrapper.clientWidth + 1;
    table.classList.toggle("stacked", wrapper.clientWidth < 640 && (squeezed || cut));
  }

  for (const wrapper of document.querySelectorAll("article .table-wrapper")) {
    const table = wrapper.querySelector("table");
    // A cell that spans rows or columns belongs to no single card.
    if (!table || table.querySelector("[rowspan], [colspan]")) continue;
    label(table);
    // Cards are taller than rows, so they must exist before the browser scrolls to an anchor.
    arrange(wrapper, table);
    let width = wrapper.clientWidth;
    // This also fires when a closed tab that holds the table is opened.
    new ResizeObserver(() => {
      if (width === wrapper.clientWidth) return;
      width = wrapper.clientWidth;
      requestAnimationFrame(() => arrange(wrapper, table));
    }).observe(wrapper);
  }
})();
