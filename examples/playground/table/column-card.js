// Sums up one column of a table: figures and a histogram for numbers, and the commonest values for text.
playground.columnCard = (() => {
  const { elements, format, messages, summarize, training } = playground;
  const { html, svg, facts, withBar } = elements;
  const { showInteger, shorten } = format;
  const BINS = 24;
  const COMMONEST = 3;
  const MOST_COUNTED = 100_000;
  /** Cells of this many words are sentences, which are worth training on. */
  const SENTENCE = /^\s*(\S+\s+){3}\S/;

  function countsOf(column) {
    const finite = nd.booleanMask(column, nd.isfinite(column)).astype("float64");
    if (finite.size === 0) return [];
    const shares = nd.divide(nd.subtract(finite, nd.min(finite)), nd.ptp(finite));
    return nd
      .histogram(nd.nanToNum(shares), { bins: BINS, range: [0, 1] })
      .counts.toArray()
      .map(Number);
  }

  function histogram(column) {
    const counts = nd.scope(() => countsOf(column));
    // A bin with anything in it gets a bar that can be seen.
    const heights = counts.map((count) => (count > 0 ? Math.max(count / Math.max(...counts), 0.04) : 0));
    const bars = heights.map((height, bin) => svg("rect", { x: bin, y: 1 - height, width: 0.85, height }));
    const frame = { viewBox: `0 0 ${BINS} 1`, preserveAspectRatio: "none", role: "img", "aria-label": "Histogram" };
    return svg("svg", frame, ...bars);
  }

  const describeNumbers = (column) => [histogram(column), html("dl", {}, ...facts(summarize(column, "Missing")))];

  function trainButton(name, column) {
    const button = html("button", { type: "button" }, "Train on this column");
    const corpus = () => ({ files: [new Blob([column.join("\n")])], name: `the column “${name}”` });
    messages.on(button, "click", () => training.load(corpus()));
    return button;
  }

  function describeText(name, column) {
    const counted = column.slice(0, MOST_COUNTED);
    const groups = [...Map.groupBy(counted, (cell) => cell).values()].sort((a, b) => b.length - a.length);
    const commonest = groups.slice(0, COMMONEST).map((cells) => {
      const text = html("bdi", {}, shorten(cells[0], 60) || "(blank)");
      return withBar(html("li", {}, text, html("span", {}, showInteger(cells.length))), cells.length / counted.length);
    });
    const parts = [html("ol", { "aria-label": "Commonest values" }, ...commonest)];
    parts.push(html("dl", {}, ...facts({ Distinct: showInteger(groups.length) })));
    if (counted.length < column.length) {
      parts.push(html("p", { class: "note" }, `In the first ${showInteger(MOST_COUNTED)} rows.`));
    }
    if (counted.filter((cell) => SENTENCE.test(cell)).length > counted.length / 2)
      parts.push(trainButton(name, column));
    return parts;
  }

  return function columnCard(name, column) {
    const isText = Array.isArray(column);
    const heading = html("h3", {}, html("bdi", {}, name), html("span", { class: "note" }, isText ? "text" : "numbers"));
    return html("li", {}, heading, ...(isText ? describeText(name, column) : describeNumbers(column)));
  };
})();
