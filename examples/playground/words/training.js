// Trains on a corpus, which is `{ files, name, suggested }`. One run is on show at a time.
playground.training = (() => {
  const { elements, format, messages, loading, views, readSettings, runPanel, lookups } = playground;
  const { Problem, faultOf, on } = messages;
  const PREVIEW_MS = 1000;

  /** The run that is on show, whether or not it has ended. */
  let current;

  function explain(error, { corpus: { name }, settings }) {
    const often = `${format.showCount(settings.minCount, "time")} or more`;
    switch (error.code) {
      // The page has checked the settings, so the fault is in the text.
      case "argument":
        return new Problem(
          `There is too little to learn from in ${name}: it needs lines with two words that each occur ${often}. ` +
            "Use a longer text with a sentence on each line, or change “Least word count” or “Split at” under “Settings” " +
            "and open it again.",
        );
      case "format":
      case "unsupported":
      case "io":
        return new Problem(`The page could not read ${name} as text. Unpack it or save it again, and drop that.`, {
          detail: faultOf(error),
        });
      case "out_of_memory":
        return new Problem(
          `The vectors of ${name} do not fit in memory. Under “Settings”, lower “Dimensions” or raise “Least word count”.`,
        );
      case "diverged":
        return new Problem(
          "Training diverged. Under “Settings”, lower “Window” or “Subsampling”, and press “Retrain”.",
        );
      default:
        return error;
    }
  }

  /** Puts a copy of the model's vectors on show, and frees the model. */
  function publish(run, model) {
    const { name, suggested } = run.corpus;
    const source = model.isFinished ? name : `${name}, part trained`;
    const table = run === current && nd.embeddings.WordVectors.from(model.vectors.keys, model.vectors.matrix);
    model.dispose();
    if (!table) return;
    const { minCount } = run.settings;
    const ifMissing =
      minCount > 1
        ? `It occurs fewer than ${minCount} times in ${name}, if at all. To keep rarer words, lower “Least word count” under “Settings”, and press “Retrain”.`
        : `It does not occur in ${name}. Try another word, or click one on the map.`;
    if (run.isPublished) lookups.update(table, source);
    else lookups.show(table, { source, suggested, ifMissing });
    run.isPublished = true;
  }

  /** Trains, and publishes the vectors as they improve: after an epoch, at a stop, and at the end. */
  async function train(run, signal, onProgress) {
    let publishedAt = performance.now();
    async function checkpoint(bytes) {
      if (run !== current || (!signal.aborted && performance.now() - publishedAt < PREVIEW_MS)) return;
      publish(run, await nd.embeddings.loadModel(bytes));
      publishedAt = performance.now();
    }
    const options = { ...run.settings, signal, onProgress, checkpoint };
    publish(run, await nd.embeddings.train({ files: run.corpus.files }, options));
  }

  function takeOver(run) {
    current?.stopper.abort();
    current = run;
    run.panel = runPanel.watch(run.corpus);
    views.show("words");
  }

  function end(run, error) {
    if (run !== current) return;
    if (!error) return run.panel.finish(`Trained on ${format.showCount(nd.info().workers + 1, "thread")}`);
    run.panel.finish(error.code === "aborted" ? "Stopped" : "Failed");
    if (error.code !== "aborted") messages.show(explain(error, run));
  }

  /**
   * Resolves once the words are counted and training has begun. Only then does it replace the run that is on show, so a
   * corpus that is refused costs nothing.
   */
  async function start(corpus, loadingSignal) {
    const run = { corpus, settings: readSettings(), stopper: new AbortController() };
    const signal = AbortSignal.any([loadingSignal, run.stopper.signal]);
    const begun = Promise.withResolvers();
    const trained = train(run, signal, (progress) => {
      if (progress.phase !== "training" || signal.aborted) return;
      if (run !== current) takeOver(run);
      run.panel.report(progress);
      begun.resolve();
    });
    await Promise.race([begun.promise, trained]).catch((error) => {
      throw explain(error, run);
    });
    trained.then(
      () => end(run),
      (error) => end(run, error),
    );
  }

  const load = (corpus) => loading.run(`Reading ${corpus.name}…`, (signal) => start(corpus, signal));

  /** Ends any run and takes its panel away, for vectors that come from elsewhere. */
  function clear() {
    current?.stopper.abort();
    current = undefined;
    runPanel.clear();
  }

  on(elements.byId("again"), "click", () => load(current.corpus));
  on(elements.byId("stop"), "click", () => current.stopper.abort());

  return { start, load, clear };
})();
