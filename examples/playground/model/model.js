// The model that is on show, and the controls that run it.
playground.model = (() => {
  const { elements, format, messages, loading, views } = playground;
  const { ModelInput, matchInputs, modelLoader, timeModel, modelReport } = playground;
  const { byId, setEnabled } = elements;
  const { Problem, on } = messages;

  let session;
  let inputs = [];
  /** The run that is on show: its `feeds`, and the `stopper` that ends it. */
  let latest;

  function setStage(text, isRunning = false) {
    byId("timing-stage").textContent = text;
    setEnabled(byId("stop-model"), isRunning);
  }

  function clearRun() {
    latest?.stopper.abort();
    timeModel.disposeAll([...(latest?.feeds.values() ?? [])]);
    latest = undefined;
    modelReport.clear();
    byId("made-up").textContent = "";
    setStage("Not run yet.");
  }

  function explain(error) {
    if (["limit", "out_of_memory"].includes(error.code)) {
      return new Problem("The model ran out of memory. Try a smaller “Shape”.", { after: byId("feeds") });
    }
    const advice = "Change their “Shape” or “Value”, or drop an .npz of real ones.";
    const options = { detail: messages.faultOf(error), after: byId("feeds") };
    return new Problem(`The model did not run on these inputs. ${advice}`, options);
  }

  async function time({ feeds, stopper: { signal } }) {
    const outputs = await session.runAsync(feeds, { signal });
    try {
      signal.throwIfAborted();
      modelReport.showOutputs(outputs);
    } finally {
      timeModel.disposeAll(Object.values(outputs));
    }
    const { milliseconds, runs } = await timeModel.measure(session, feeds, signal);
    signal.throwIfAborted();
    modelReport.showTiming(session, feeds, milliseconds);
    setStage(`Timed over ${format.showCount(runs, "run")}, after warming up.`);
  }

  /** Starts a run, and does not wait for it. */
  function run() {
    const feeds = nd.scope(() => new Map(inputs.map((input) => [input.name, input.read()])));
    clearRun();
    const started = { feeds, stopper: new AbortController() };
    latest = started;
    const madeUp = inputs.filter(({ isGiven }) => !isGiven).map(({ name }) => name);
    if (madeUp.length > 0) {
      byId("made-up").textContent =
        `The page made up ${format.showNames(madeUp)}. To use real inputs, drop an .npy or .npz.`;
    }
    setStage("Running…", true);
    time(started).catch((error) => {
      if (started !== latest) return;
      if (started.stopper.signal.aborted) return setStage("Stopped.");
      setStage("The model did not run.");
      views.show("model");
      messages.show(explain(error));
    });
  }

  /** Runs on the arrays of `files`, as `matchInputs` takes them. If they do not match, `choices` are offered. */
  function feed(files, choices) {
    const faults = matchInputs(inputs, files);
    if (faults.length === 0) return run();
    clearRun();
    throw new Problem(faults.join(" "), { choices });
  }

  /** `file` is the model among `files`. */
  async function open(file, files, signal) {
    const loaded = await loading.ifStillWanted(signal, modelLoader.loadSession(file, files));
    clearRun();
    for (const owned of [session, ...inputs]) owned?.dispose();
    session = loaded;
    inputs = session.inputs.map((port, _, ports) => new ModelInput(port, ports));
    byId("model-title").textContent = file.name;
    byId("inputs").replaceChildren(...inputs.map(({ fieldset }) => fieldset));
    views.markFull("model");
    views.show("model");
  }

  on(byId("feeds"), "submit", run);
  on(byId("stop-model"), "click", () => latest.stopper.abort());

  return { open, run, feed, isOpen: () => session !== undefined };
})();
