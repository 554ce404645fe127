// Shows how a training run is going.
playground.runPanel = (() => {
  const { elements, format, drawLoss } = playground;
  const { byId, facts, setText, setEnabled } = elements;
  /** Reports are thinned out to about this many, however long the run. */
  const CURVE_POINTS = 250;
  const REDRAW_MS = 100;
  const INTRODUCTION = byId("corpus").textContent;

  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

  /** Stop and Retrain each keep their place, so that a second click or key on Stop cannot reach Retrain. */
  function setRunning(isRunning) {
    setEnabled(byId("stop"), isRunning);
    setEnabled(byId("again"), !isRunning);
  }

  /** Follows one run: `report` takes what `onProgress` gets, and `finish` says how it ended. */
  function watch({ files, name }) {
    const started = performance.now();
    const curve = [];
    let latest;
    let drawnAt = -Infinity;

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
      const { epoch, epochs, fraction, loss } = progress;
      const step = fraction - (curve.at(-1)?.fraction ?? -1);
      const endsEpoch = fraction === epoch / epochs && epochs <= CURVE_POINTS;
      latest = progress;
      if (loss > 0 && (endsEpoch || step >= 1 / CURVE_POINTS)) curve.push(progress);
      if (performance.now() - drawnAt < REDRAW_MS) return;
      setText(byId("stage"), `Epoch ${format.showInteger(epoch)} of ${format.showInteger(epochs)}`);
      draw();
    }

    function finish(outcome) {
      draw();
      setText(byId("stage"), outcome);
      setRunning(false);
    }

    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    byId("corpus").textContent = `On ${name} (${format.showBytes(bytes)})`;
    byId("sample").classList.remove("primary");
    byId("run").hidden = false;
    setRunning(true);
    return { report, finish };
  }

  function clear() {
    byId("corpus").textContent = INTRODUCTION;
    byId("run").hidden = true;
  }

  return { watch, clear };
})();
