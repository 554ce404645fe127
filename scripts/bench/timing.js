// Timing that works on every host, pages included.
import { Bench } from "tinybench";

/** Calls are repeated until they last this long, so that the clock's own cost and grain do not matter. */
const SHORTEST_SAMPLE_MS = 0.5;
/** After this many turns, a peer that is this many times slower than another may rest. */
const TRIAL_TURNS = 2;
const HOPELESS = 4;
/** A scheduler may keep two threads on one core until both have been busy for a while, so their turns are longer. */
export const THREADED_MILLISECONDS = 80;

function repeatsFor(call) {
  const lasts = (repeats) => {
    const start = performance.now();
    for (let count = 0; count < repeats; count++) call();
    return performance.now() - start > SHORTEST_SAMPLE_MS;
  };
  let repeats = 1;
  // One pause for a collection would make a tiny call look long.
  while (!(lasts(repeats) && lasts(repeats))) repeats *= 4;
  return repeats;
}

/** The seconds for one call of each synchronous function, in each round. They take turns, so a noisy moment hits them all. */
export function timeCalls(calls, { rounds = 9, milliseconds = 50 } = {}) {
  const samples = Object.fromEntries(Object.keys(calls).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, call] of Object.entries(calls)) {
      const repeats = repeatsFor(call);
      const warmup = { warmup: round === 0, warmupTime: milliseconds, warmupIterations: 2 };
      const bench = new Bench({ time: milliseconds, iterations: 2, throws: true, ...warmup });
      const repeated = () => {
        for (let count = 0; count < repeats; count++) call();
      };
      const [task] = bench.add(name, repeated, { async: false }).runSync();
      samples[name].push(task.result.latency.p50 / 1000 / repeats);
    }
  }
  return samples;
}

/** Median seconds for one call of a function that has to be awaited. */
async function timeLazyCall(call, milliseconds) {
  let repeats = 1;
  const repeated = async () => {
    for (let count = 0; count < repeats; count++) await call();
  };
  const lasts = async () => {
    const start = performance.now();
    await repeated();
    return performance.now() - start > SHORTEST_SAMPLE_MS;
  };
  // Twice, as in `repeatsFor`.
  while (!((await lasts()) && (await lasts()))) repeats *= 4;
  const warmup = { warmupTime: milliseconds, warmupIterations: 1 };
  const bench = new Bench({ time: milliseconds, iterations: 2, throws: true, ...warmup });
  const [task] = await bench.add("call", repeated, { async: true }).run();
  return task.result.latency.p50 / 1000 / repeats;
}

/**
 * The seconds in each turn for each of `{ name: { call, isLazy, beforeTurn } }`. The turns are short, so that a change in
 * the machine's speed reaches them all. With `slowPeersRest`, the first is ndwasm and only its fastest peer matters.
 */
export async function timeInTurns(contenders, { turns = 9, milliseconds = 8, slowPeersRest = false } = {}) {
  const samples = Object.keys(contenders).map(() => []);
  for (let turn = 0; turn < turns; turn++) {
    const fastestPeer = Math.min(...samples.slice(1).flat());
    for (const [index, { call, isLazy, beforeTurn }] of Object.values(contenders).entries()) {
      const isHopeless = index > 0 && turn >= TRIAL_TURNS && Math.min(...samples[index]) > HOPELESS * fastestPeer;
      if (slowPeersRest && isHopeless) continue;
      await beforeTurn?.();
      samples[index].push(
        isLazy ? await timeLazyCall(call, milliseconds) : timeCalls({ call }, { rounds: 1, milliseconds }).call[0],
      );
    }
  }
  return Object.fromEntries(Object.keys(contenders).map((name, index) => [name, samples[index]]));
}
