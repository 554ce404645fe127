// Builds the page's elements. This is the first script, so it also makes the object that the others add their parts to.
globalThis.playground = {};

playground.elements = (() => {
  const byId = (id) => document.getElementById(id);

  /** A string among the children becomes a text node, so that nothing from a file is ever read as markup. */
  function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }
  const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  /** The entries of a `<dl>`. */
  const facts = (values) =>
    Object.entries(values).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));

  /** Part of a number would read as another number, so a column is masked while an edge of the scroller cuts it. */
  function maskCutColumns(scroller) {
    const { rows } = scroller.firstChild;
    const [corner, ...columns] = Array.from(rows[0].cells, (cell) => cell.getBoundingClientRect());
    const right = corner.left + scroller.clientWidth;
    scroller.style.scrollPaddingLeft = `${corner.width}px`;
    for (const [at, column] of columns.entries()) {
      const canFit = column.width <= right - corner.right;
      const isCut = canFit && (column.left < corner.right - 1 || column.right > right + 1);
      for (const { cells } of rows) cells[at + 1].classList.toggle("cut", isCut);
    }
  }

  /** The first cell of each row is its heading. It scrolls by itself, by keyboard too. */
  function table(label, headings, rows) {
    const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
    const body = rows.map(([heading, ...cells]) =>
      html("tr", {}, html("th", { scope: "row" }, heading), ...cells.map((cell) => html("td", {}, cell))),
    );
    const content = html("table", { "aria-label": label }, html("thead", {}, head), html("tbody", {}, ...body));
    const scroller = html("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, content);
    scroller.addEventListener("scroll", () => maskCutColumns(scroller));
    new ResizeObserver(() => maskCutColumns(scroller)).observe(scroller);
    return scroller;
  }

  /** Gives `node` a bar behind it, of a length from 0 to 1. */
  function withBar(node, share) {
    node.classList.add("bar");
    node.style.setProperty("--share", `${100 * Math.max(share, 0)}%`);
    return node;
  }

  /** Sets it only on a change, since screen readers read out each change of a status. */
  function setText(node, text) {
    if (node.textContent !== text) node.textContent = text;
  }

  /** Unlike `disabled`, this leaves the keyboard's focus on the button. */
  function setEnabled(button, isEnabled) {
    button.setAttribute("aria-disabled", !isEnabled);
  }

  return { byId, html, svg, facts, table, withBar, setText, setEnabled };
})();
