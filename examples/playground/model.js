// An ONNX model: its inputs, and a timed run with a profile.
playground.model = (() => {
  const { page } = playground;
  const { byId, html, facts, table, withBar, showBytes, showCount, showType, showValue, on } = page;
  const WARM_UP = { rounds: 4, milliseconds: 50 };
  const TIMING_MS = 250;
  const OPEN_EXTENT = 256;
  const FIRST_VALUES = 4;

  /** The session, the arrays that came with it, and for each input its name and a way to make its array. */
  let current;

  /** An open axis that leads any input is taken for the batch, and set to 1. */
  function guessShape({ shape = [1] }, ports) {
    const isBatch = (extent, axis) =>
      axis === 0 || (extent !== null && ports.some((port) => port.shape?.[0] === extent));
    return shape.map((extent, axis) => (typeof extent === "number" ? extent : isBatch(extent, axis) ? 1 : OPEN_EXTENT));
  }

  function makeArray(dtype, shapeText, valueText) {
    const shape = (shapeText.match(/[^\s,[\]]+/g) ?? []).map(Number);
    if (valueText === "") return nd.defaultRng(1).uniform(shape).astype(dtype);
    return nd.full(shape, Number(valueText), { dtype });
  }

  /** The fields that describe one input, and the function that gives its array. */
  function describeInput(port, ports, given) {
    const { name, dtype = "float32" } = port;
    const fieldset = html("fieldset", {}, html("legend", {}, name), html("p", { class: "note" }, showType(port)));
    if (given) {
      fieldset.append(html("p", { class: "note" }, `From your file: ${showType(given)}`));
      return { name, fieldset, make: () => given };
    }
    const shape = html("input", { value: guessShape(port, ports).join(", "), placeholder: "scalar" });
    const value = html("input", { type: "number", step: "any", placeholder: "random" });
    if (!dtype.startsWith("float")) value.value = 1;
    fieldset.append(html("label", {}, "Shape", shape), html("label", {}, "Value", value));
    return { name, fieldset, make: () => makeArray(dtype, shape.value, value.value) };
  }

  function outputsTable(outputs) {
    const rows = Object.entries(outputs).map(([name, array]) => {
      const first = array.reshape([array.size]).slice(`:${FIRST_VALUES}`).toArray().map(showValue);
      return [name, showType(array), first.join(", ") + (array.size > FIRST_VALUES ? ", …" : "")];
    });
    return table("Outputs", ["Output", "Type", "First values"], rows);
  }

  function profileTable(profile) {
    const total = profile.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
    const rows = profile.map(({ op, calls, milliseconds }) => {
      const share = total > 0 ? milliseconds / total : 0;
      return [op, calls, milliseconds.toFixed(3), withBar(html("div", {}, `${(100 * share).toFixed(1)}%`), share)];
    });
    return table("Profile", ["Operator", "Calls", "ms", "Share"], rows);
  }

  const makeFeeds = () => new Map(current.inputs.map(({ name, make }) => [name, make()]));

  /** A page's clock is coarse, so a figure is the mean of as many runs as fit in the time. */
  function runFor(milliseconds, feeds) {
    const started = performance.now();
    let runs = 0;
    for (; performance.now() - started < milliseconds; runs++) nd.scope(() => void current.session.run(feeds));
    return { runs, mean: (performance.now() - started) / runs };
  }

  /** The pauses let the page be drawn, and workers and optimized code arrive. */
  async function warmUp() {
    for (let round = 0; round < WARM_UP.rounds; round++) {
      await new Promise((resolve) => setTimeout(resolve, WARM_UP.milliseconds));
      nd.scope(() => runFor(WARM_UP.milliseconds, makeFeeds()));
    }
  }

  /** Call inside a scope. */
  function measure() {
    const { session } = current;
    const feeds = makeFeeds();
    const { runs, mean } = runFor(TIMING_MS, feeds);
    const { nodesRun, peakBytes } = session.stats();
    const figures = {
      "A run": `${Number(mean.toPrecision(3))} ms`,
      Threads: nd.info().workers + 1,
      Nodes: nodesRun,
      Intermediates: showBytes(peakBytes),
    };
    byId("timing").replaceChildren(
      html("dl", { class: "facts" }, ...facts(figures)),
      profileTable(session.profile(feeds, { runs })),
      outputsTable(session.run(feeds)),
    );
    return runs;
  }

  async function time() {
    const stage = byId("timing-stage");
    stage.textContent = "Running…";
    byId("timing").replaceChildren();
    try {
      await warmUp();
      stage.textContent = `Means of ${showCount(nd.scope(measure), "run")}, after warming up.`;
    } catch (error) {
      stage.textContent = "The model did not run. Check its inputs, or drop it together with an .npz of real ones.";
      throw error;
    }
  }

  on(byId("feeds"), "submit", time);

  /** Among the companions, an .npz holds inputs by name, and the rest are external weights. */
  async function open(file, companions) {
    const externalData = Object.fromEntries(companions.map((companion) => [companion.name, companion]));
    const graph = await nd.onnx.loadOnnx(file, { externalData });
    const ports = graph.inputs;
    const session = new nd.Session(graph);
    graph.dispose();
    const archives = await Promise.all(
      companions.filter(({ name }) => /\.npz$/i.test(name)).map((npz) => nd.loadAll(npz)),
    );
    const given = new Map(archives.flatMap((archive) => [...archive]));
    const inputs = ports.map((port) => describeInput(port, ports, given.get(port.name)));

    for (const owned of current?.owned ?? []) owned.dispose();
    current = { session, inputs, owned: [session, ...archives] };
    byId("model-title").textContent = file.name;
    byId("inputs").replaceChildren(...inputs.map(({ fieldset }) => fieldset));
    page.markFull("model");
    page.showView("model");
    await time();
  }

  return { open };
})();
