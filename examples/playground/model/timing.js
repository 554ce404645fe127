// Runs a model and times it. `runAsync` pauses as it goes, so the page stays responsive however slow the model is.
playground.timeModel = (() => {
  const TOTAL_MS = 300;
  /** A page's clock is coarse, so a quick model is timed over as many runs as fit in a round. */
  const ROUND_MS = 15;

  /** Frees the outputs of a run, or its inputs. Each is an array, a list of arrays or null. */
  function disposeAll(values) {
    for (const array of values.flat()) array?.dispose();
  }

  async function timeRound(session, feeds, signal) {
    const started = performance.now();
    let runs = 0;
    do {
      disposeAll(Object.values(await session.runAsync(feeds, { signal })));
      runs++;
    } while (performance.now() - started < ROUND_MS);
    return { runs, milliseconds: (performance.now() - started) / runs };
  }

  /** The time of a run: the median of the later rounds, by when workers and optimized code have arrived. */
  async function measure(session, feeds, signal) {
    const started = performance.now();
    const rounds = [];
    while (rounds.length === 0 || performance.now() - started < TOTAL_MS) {
      await new Promise((resolve) => setTimeout(resolve));
      rounds.push(await timeRound(session, feeds, signal));
    }
    const warm = rounds.slice(rounds.length >> 1).sort((a, b) => a.milliseconds - b.milliseconds);
    return { milliseconds: warm[warm.length >> 1].milliseconds, runs: warm.reduce((sum, { runs }) => sum + runs, 0) };
  }

  return { measure, disposeAll };
})();
