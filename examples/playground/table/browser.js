// Shows the columns of a table that are sought by name, and their rows a page at a time.
playground.tableBrowser = (() => {
  const { elements, format, messages, columnCard } = playground;
  const { byId, html, table, setEnabled } = elements;
  const { showCount, showInteger, showElement, shorten } = format;
  const PAGE_ROWS = 50;
  const MOST_COLUMNS = 24;
  const LONGEST_CELL = 200;

  const search = byId("column-search");
  /** What `nd.loadCsv` gave. */
  let columns;
  let shownNames;
  let firstRow;

  const lengthOf = (column) => (Array.isArray(column) ? column.length : column.size);
  const countRows = () => lengthOf(columns.values().next().value ?? []);

  function cellsOf(column, start, end) {
    if (Array.isArray(column))
      return column.slice(start, end).map((text) => html("bdi", {}, shorten(text, LONGEST_CELL)));
    const values = nd.scope(() => column.slice(`${start}:${end}`).toArray());
    return values.map((value) => (Number.isNaN(value) ? "" : showElement(value, column.dtype)));
  }

  function showRows(start) {
    const count = countRows();
    const end = Math.min(start + PAGE_ROWS, count);
    const cells = shownNames.map((name) => cellsOf(columns.get(name), start, end));
    const rows = Array.from({ length: end - start }, (_, at) => [start + at + 1, ...cells.map((column) => column[at])]);
    const headings = shownNames.map((name) => (Array.isArray(columns.get(name)) ? html("bdi", {}, name) : name));
    firstRow = start;
    byId("rows").replaceChildren(table("Rows", ["", ...headings], rows));
    byId("rows-title").textContent =
      count > 0 ? `Rows ${showInteger(start + 1)} to ${showInteger(end)} of ${showInteger(count)}` : "No rows";
    byId("paging").hidden = count <= PAGE_ROWS;
    setEnabled(byId("previous-rows"), start > 0);
    setEnabled(byId("next-rows"), end < count);
  }

  function showColumns() {
    const sought = search.value.trim().toLowerCase();
    const found = [...columns.keys()].filter((name) => name.toLowerCase().includes(sought));
    shownNames = found.slice(0, MOST_COLUMNS);
    byId("columns").replaceChildren(...shownNames.map((name) => columnCard(name, columns.get(name))));
    byId("columns-note").textContent =
      shownNames.length < columns.size
        ? `Showing ${shownNames.length} of ${showCount(columns.size, "column")}. Find others by name.`
        : "";
    showRows(firstRow);
  }

  messages.on(search, "input", showColumns);
  messages.on(byId("previous-rows"), "click", () => showRows(firstRow - PAGE_ROWS));
  messages.on(byId("next-rows"), "click", () => showRows(firstRow + PAGE_ROWS));

  /** Takes over `loaded`. With none, it shows nothing. */
  function show(loaded) {
    columns?.dispose();
    columns = loaded;
    byId("table-contents").hidden = !loaded;
    const size = loaded ? { Rows: showInteger(countRows()), Columns: showInteger(loaded.size) } : {};
    byId("table-facts").replaceChildren(...elements.facts(size));
    search.value = "";
    firstRow = 0;
    if (loaded) showColumns();
  }

  return { show };
})();
