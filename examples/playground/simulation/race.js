// Advances the three ways in step with each other, times them, and checks that they agree.
playground.startRace = (() => {
  const { grayScott, startWays } = playground;
  /** A page's clock is coarse, so a time is the mean of this many of the latest frames. */
  const TIMED_FRAMES = 20;

  function greatestDifference(a, b) {
    let greatest = 0;
    for (let at = 0; at < a.length; at++) greatest = Math.max(greatest, Math.abs(a[at] - b[at]));
    return greatest;
  }

  return function startRace(side, stepsPerFrame) {
    const ways = Object.entries(startWays(grayScott.firstState(side), side));
    const racers = ways.map(([name, way]) => ({ name, way, times: [] }));
    let frames = 0;

    /** Runs a frame. For each way it gives the `values` to draw, and the `milliseconds` that its steps take. */
    function advance(rates) {
      // They take turns to go first, so that none always finds the caches or the workers cold.
      for (const turn of racers.keys()) {
        const { way, times } = racers[(frames + turn) % racers.length];
        const started = performance.now();
        way.advance(stepsPerFrame, rates);
        times.push(performance.now() - started);
        if (times.length > TIMED_FRAMES) times.shift();
      }
      frames++;
      const results = racers.map(({ name, way, times }) => {
        return { name, values: way.read(), milliseconds: times.reduce((sum, time) => sum + time) / times.length };
      });
      const difference = Math.max(
        ...results.slice(1).map(({ values }) => greatestDifference(values, results[0].values)),
      );
      return { results, difference, steps: frames * stepsPerFrame };
    }

    function forgetTimes() {
      for (const { times } of racers) times.length = 0;
    }

    function dispose() {
      for (const { way } of racers) way.dispose();
    }

    return { advance, forgetTimes, dispose };
  };
})();
