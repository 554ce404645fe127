// The three ways to run the simulation. Each has its own copy of the state, and a second one to write the next step to.
playground.startWays = (() => {
  const { arrayStep, loopStep } = playground.grayScott;

  function startWay(first, copy, step) {
    let [now, next] = [0, 1].map(() => ({ u: copy(first.u), v: copy(first.v) }));
    return {
      advance(steps, rates) {
        for (let done = 0; done < steps; done++) {
          step(now, next, rates);
          [now, next] = [next, now];
        }
      },
      /** The amount of v in each cell, as a typed array. */
      read: () => now.v.toTypedArray?.() ?? now.v,
      dispose() {
        for (const field of [now.u, now.v, next.u, next.v]) field.dispose?.();
      },
    };
  }

  /** `first` is the state to start from, on a grid of `side` by `side`. */
  return function startWays(first, side) {
    const toArray = (values) => nd.array(values, { shape: [side, side] });
    return {
      loop: startWay(
        first,
        (values) => values.slice(),
        (now, next, rates) => loopStep(now, next, rates, side),
      ),
      eager: startWay(first, toArray, (now, next, rates) => nd.scope(() => arrayStep(now, next, rates))),
      compiled: startWay(first, toArray, nd.compile(arrayStep)),
    };
  };
})();
