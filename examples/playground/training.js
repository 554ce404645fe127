// Trains on a corpus, and shows how it is going.
playground.training = (() => {
  const { page, drawLoss, words } = playground;
  const { byId, html, facts, showBytes, showCount, on } = page;
  /** Reports are thinned out to about this many, however long the run. */
  const CURVE_POINTS = 250;
  const REDRAW_MS = 100;
  const PREVIEW_MS = 1000;

  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  const [sampleButton, againButton, stopButton] = ["sample", "again", "stop"].map(byId);
  let corpus;
  let running;

  function readSettings() {
    const fields = [...byId("settings").querySelectorAll("[name]")];
    return Object.fromEntries(
      fields.map(({ name, type, value, valueAsNumber }) => [name, type === "number" ? valueAsNumber : value]),
    );
  }

  /** Set only on a change, since screen readers read out each one. */
  function setStage(text) {
    if (byId("stage").textContent !== text) byId("stage").textContent = text;
  }

  /** Follows one run: `report` is its `onProgress`, and `finish` says how it ended. */
  function watch() {
    const started = performance.now();
    const curve = [];
    let latest = { words: 0, wordsPerSecond: 0, fraction: 0 };
    let drawnAt = 0;

    function draw() {
      drawnAt = performance.now();
      byId("progress").value = latest.fraction;
      const pace = {
        Words: compact.format(latest.words),
        "Per second": compact.format(latest.wordsPerSecond),
        Time: `${((drawnAt - started) / 1000).toFixed(1)} s`,
      };
      byId("pace").replaceChildren(...facts(pace));
      drawLoss(curve);
    }

    function report(progress) {
      const { phase, epoch, epochs, fraction, loss } = progress;
      const isDue = fraction === epoch / epochs || fraction - (curve.at(-1)?.fraction ?? -1) >= 1 / CURVE_POINTS;
      latest = progress;
      if (loss > 0 && isDue) curve.push(progress);
      if (phase === "training") setStage(`Epoch ${epoch} of ${epochs}`);
      if (performance.now() - drawnAt >= REDRAW_MS) draw();
    }

    function finish(outcome) {
      draw();
      setStage(outcome);
    }

    byId("run").hidden = false;
    finish("Counting words…");
    return { report, finish };
  }

  /** Trains, and puts the vectors on show as they improve: after an epoch, at a stop, and at the end. */
  async function fit({ files, name, suggested }, signal, onProgress) {
    let shownAt = performance.now();
    let isFirst = true;

    function publish(model) {
      const table = nd.embeddings.WordVectors.from(model.vectors.keys, model.vectors.matrix);
      const source = model.isFinished ? name : `${name}, part trained`;
      model.dispose();
      if (isFirst) words.show(table, { source, suggested });
      else words.update(table, source);
      isFirst = false;
      shownAt = performance.now();
    }

    async function checkpoint(bytes) {
      if (signal.aborted || performance.now() - shownAt > PREVIEW_MS) publish(await nd.embeddings.loadModel(bytes));
    }

    publish(await nd.embeddings.train({ files }, { ...readSettings(), signal, onProgress, checkpoint }));
  }

  /** Stop and Retrain take turns, and hand the keyboard's focus to each other. */
  function showButtons(isRunning) {
    const [leaving, coming] = isRunning ? [againButton, stopButton] : [stopButton, againButton];
    coming.hidden = false;
    if (leaving === document.activeElement) coming.focus({ preventScroll: true });
    leaving.hidden = true;
  }

  async function run(signal) {
    const { report, finish } = watch();
    const bytes = corpus.files.reduce((sum, { size }) => sum + size, 0);
    byId("corpus").textContent = `On ${corpus.name} (${showBytes(bytes)})`;
    sampleButton.classList.remove("primary");
    showButtons(true);
    try {
      await fit(corpus, signal, report);
      finish(`Trained on ${showCount(nd.info().workers + 1, "thread")}`);
    } catch (error) {
      if (error.code === "aborted") return finish("Stopped");
      finish("Failed");
      byId("more").open = true;
      throw error;
    } finally {
      showButtons(false);
    }
  }

  /** Resolves once no run is under way. */
  async function stop() {
    while (running) {
      running.controller.abort();
      await Promise.allSettled([running.done]);
    }
  }

  /** Trains on `{ files, name, suggested }`, in the place of any run under way. */
  async function start(next) {
    await stop();
    const controller = new AbortController();
    corpus = next;
    running = { controller, done: run(controller.signal) };
    await running.done.finally(() => {
      running = undefined;
    });
  }

  /** By a script tag, since the page may fetch nothing. */
  function loadSample() {
    return new Promise((resolve, reject) => {
      const script = html("script", { src: "../../build/sample-text.js" });
      script.onload = resolve;
      script.onerror = () => reject(new Error("The sample has not been built: run “npm ci” in the checkout."));
      document.head.append(script);
    });
  }

  on(sampleButton, "click", async () => {
    if (!globalThis.sampleText) await loadSample();
    byId("settings").encoding.value = "utf-8";
    const suggested = { word: "france", analogy: ["france", "french", "spain"] };
    await start({ files: [new Blob([sampleText])], name: "the State of the Union addresses", suggested });
  });
  on(byId("settings"), "submit", () => corpus && start(corpus));
  on(stopButton, "click", stop);

  return { start, stop };
})();
