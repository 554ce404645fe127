// What every part of the page needs: elements, figures, views and errors.
globalThis.playground = {};

playground.page = (() => {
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

  /** The entries of a `<dl class="facts">`. */
  const facts = (values) =>
    Object.entries(values).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));

  /** The first cell of each row is its heading. It scrolls by itself, by keyboard too. */
  function table(label, headings, rows) {
    const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
    const body = rows.map(([heading, ...cells]) =>
      html("tr", {}, html("th", { scope: "row" }, heading), ...cells.map((cell) => html("td", {}, cell))),
    );
    const content = html("table", { "aria-label": label }, html("thead", {}, head), html("tbody", {}, ...body));
    return html("div", { class: "scroller", tabindex: 0 }, content);
  }

  /** Gives `node` a bar behind it, of a length from 0 to 1. */
  function withBar(node, share) {
    node.classList.add("bar");
    node.style.setProperty("--share", `${100 * Math.max(share, 0)}%`);
    return node;
  }

  const showCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const showBytes = (bytes) =>
    bytes < 1e6 ? `${Math.ceil(bytes / 1e3)}\u00a0kB` : `${(bytes / 1e6).toFixed(1)}\u00a0MB`;
  const showType = ({ dtype = "any type", shape }) =>
    `${dtype} ${shape ? `[${shape.map((extent) => extent ?? "?").join(", ")}]` : "of any shape"}`;

  function showValue(value) {
    if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value);
    return Math.abs(value) >= 1e5 ? value.toExponential(4) : String(Number(value.toPrecision(5)));
  }

  const viewButtons = document.querySelectorAll("nav button");

  function showView(name) {
    for (const button of viewButtons) {
      const view = byId(button.getAttribute("aria-controls"));
      view.hidden = view.id !== name;
      button.ariaPressed = !view.hidden;
    }
  }

  /** Puts a view's contents in the place of its introduction. */
  function markFull(name) {
    byId(`${name}-empty`).hidden = true;
    byId(`${name}-full`).hidden = false;
  }

  const problem = byId("problem");

  function showProblem(message) {
    problem.hidden = false;
    problem.firstElementChild.textContent = message;
  }

  /**
   * Listens for something that the user does, and shows whatever error comes of it. A listener on the window would
   * not do: in a page opened from disk, it is told nothing about errors.
   */
  function on(target, type, act) {
    target.addEventListener(type, async (event) => {
      event.preventDefault();
      problem.hidden = true;
      try {
        await act(event);
      } catch (error) {
        // The library starts a message with the name of its own function, which the user never called.
        showProblem(error.message.replace(/^\w+: /, ""));
      }
    });
  }

  on(byId("dismiss"), "click", () => byId("choose").focus({ preventScroll: true }));
  for (const button of viewButtons) on(button, "click", () => showView(button.getAttribute("aria-controls")));

  return {
    byId,
    html,
    svg,
    facts,
    table,
    withBar,
    showBytes,
    showCount,
    showType,
    showValue,
    showView,
    markFull,
    showProblem,
    on,
  };
})();
