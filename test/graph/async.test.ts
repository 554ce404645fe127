import { expect, onTestFinished, test, vi } from "vitest";
import { Stage } from "../../src/graph/stage.js";
import * as nd from "../../src/index.js";
import { useSlowClock } from "../support/clock.js";
import { ndError } from "../support/helpers.js";

function sessionOf(build) {
  using graph = new nd.Graph();
  graph.output("y", build(graph, graph.input("x")));
  return new nd.Session(graph);
}

function chain(graph, x) {
  let value = x;
  for (let step = 0; step < 30; step++) value = graph.tanh(graph.matmul(value, x));
  return value;
}

const matrix = (side, seed = 0) =>
  nd.array(
    new Float32Array(side * side).map((_, at) => Math.sin(at * at + seed)),
    { shape: [side, side] },
  );

function bytesOf({ y }) {
  using result = y;
  return Buffer.from(result.toTypedArray().buffer);
}

/** With a clock on which any work takes long, a run pauses wherever it can. Gives the turns of the event loop so far. */
function pauseEverywhere() {
  let [turns, timer] = [0, undefined];
  useSlowClock();
  const tick = () => {
    turns++;
    timer = setImmediate(tick);
  };
  tick();
  onTestFinished(() => clearImmediate(timer));
  return () => turns;
}

test("runAsync gives the bits of run, and pauses between kernels", async () => {
  using session = sessionOf(chain);
  using x = matrix(16);
  const expected = bytesOf(session.run({ x }));
  bytesOf(await session.runAsync({ x }));
  const turns = pauseEverywhere();
  expect(bytesOf(await session.runAsync({ x }))).toEqual(expected);
  expect(turns()).toBeGreaterThan(20);
  expect(session.stats().misses).toBe(0);
});

test("a long product is cut into parts, with the same bits", async () => {
  using session = sessionOf((graph, x) => graph.matmul(x, x));
  using x = matrix(1301);
  const expected = bytesOf(session.run({ x }));
  const launches = vi.spyOn(Stage.prototype, "launch");
  onTestFinished(() => launches.mockRestore());
  expect(bytesOf(await session.runAsync({ x })).equals(expected)).toBe(true);
  expect(launches).toHaveBeenCalledTimes(4);
});

test("inputs are read at the call, and runs of other shapes may come between", async () => {
  using session = sessionOf(chain);
  const expected = [3, 9, 3, 5].map((side, seed) => bytesOf(nd.scope(() => session.run({ x: matrix(side, seed) }))));
  pauseEverywhere();
  const runs = [3, 9, 3, 5].map((side, seed) => {
    using x = matrix(side, seed);
    const running = session.runAsync({ x });
    nd.copyTo(x, 0);
    return running;
  });
  for (let side = 50; side > 10; side--) {
    await new Promise(setImmediate);
    nd.scope(() => void session.run({ x: matrix(side) }));
  }
  expect((await Promise.all(runs)).map(bytesOf)).toEqual(expected);
});

test("a run stops at any point when it is aborted, or its session is disposed, and leaks nothing", async () => {
  using x = matrix(8);
  pauseEverywhere();
  for (const turns of [0, 1, 2, 5, 17, 25, 40]) {
    for (const code of ["aborted", "disposed"]) {
      using session = sessionOf(chain);
      const controller = new AbortController();
      const outcome = session.runAsync({ x }, { signal: controller.signal }).then(
        () => "ended",
        (error) => error.code,
      );
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
      if (code === "aborted") controller.abort();
      else session.dispose();
      expect(await outcome).toBe(code);
    }
  }
});

test("a run that is aborted while it waits rejects at once, and the others keep their order", async () => {
  using session = sessionOf(chain);
  using x = matrix(8);
  pauseEverywhere();
  const ended = [];
  const start = (name, signal) =>
    session
      .runAsync({ x }, { signal })
      .then(bytesOf, () => {})
      .then(() => ended.push(name));
  await Promise.all([start("first"), start("aborted", AbortSignal.abort()), start("third")]);
  expect(ended).toEqual(["aborted", "first", "third"]);
  await expect(session.runAsync({ x }, { signal: true })).rejects.toThrow(ndError("argument", /AbortSignal/));
  await expect(session.runAsync({})).rejects.toThrow(ndError("argument", /"x" is missing/));
});

test("while an input grows, only the nodes that it reshapes go unplanned", () => {
  using graph = new nd.Graph();
  const [token, past] = [graph.input("token"), graph.input("past")];
  const step = (ops, token, past) => {
    const present = ops.concatenate([past, ops.tanh(ops.multiply(token, 0.5))]);
    const attended = ops.matmul(ops.softmax(ops.matmul(token, ops.transpose(present))), present);
    return { present, next: ops.sin(ops.add(ops.multiply(attended, 3), token)) };
  };
  for (const [name, value] of Object.entries(step(graph, token, past))) graph.output(name, value);
  using session = new nd.Session(graph);
  const planning = vi.spyOn(Stage, "trace");
  onTestFinished(() => planning.mockRestore());
  nd.scope(() => {
    let state = { next: nd.array([[1, 2, 3]]), present: nd.zeros([0, 3]) };
    for (let length = 1; length < 60; length++) {
      if (length === 6) planning.mockClear();
      const expected = step({ ...nd, transpose: (a) => a.T }, state.next, state.present);
      state = session.run({ token: state.next, past: state.present });
      expect(nd.allclose(state.next, expected.next, { rtol: 1e-12, atol: 1e-12 })).toBe(true);
    }
  });
  expect(planning).not.toHaveBeenCalled();
  // What comes before the growing part, and what comes after it, is one fused loop each.
  const ops = nd.scope(() => session.profile({ token: nd.ones([1, 3]), past: nd.ones([59, 3]) })).map(({ op }) => op);
  expect(ops).toEqual(expect.arrayContaining(["multiply+tanh", "multiply+add+sin"]));
});

test("a run that is paused while it plans is not misled by another plan of the same constants", async () => {
  using graph = new nd.Graph();
  const x = graph.input("x");
  const weights = [1, 2, 3].map((seed) => {
    using elements = matrix(20, seed);
    return graph.constant(elements);
  });
  const through = (layers) => layers.reduce((value, weight) => graph.matmul(value, weight), x);
  graph.output("y", through(weights));
  graph.output("z", through(weights.toReversed()));
  using input = matrix(20);
  const runOnce = (name) => {
    using other = new nd.Session(graph);
    return bytesOf({ y: other.run({ x: input }, { outputs: [name] })[name] });
  };
  const expected = runOnce("y");
  using session = new nd.Session(graph);
  pauseEverywhere();
  const running = session.runAsync({ x: input }, { outputs: ["y"] });
  for (let turn = 0; turn < 10; turn++) {
    await new Promise(setImmediate);
    runOnce("z");
  }
  expect(bytesOf(await running).equals(expected)).toBe(true);
});

test("runs that overlap on one cache each have their own figures", async () => {
  using cache = new nd.BufferCache();
  using graph = new nd.Graph();
  graph.output("y", chain(graph, graph.input("x")));
  using small = new nd.Session(graph, { cache });
  using large = new nd.Session(graph, { cache });
  const runOf = (session, side) => {
    using x = matrix(side);
    return session.runAsync({ x }).then(bytesOf);
  };
  const figures = () => [small, large].map((one) => one.stats()).map((s) => [s.peakBytes, s.hits + s.misses]);
  await runOf(small, 8);
  await runOf(large, 32);
  const alone = figures();
  pauseEverywhere();
  await Promise.all([runOf(small, 8), runOf(large, 32)]);
  expect(figures()).toEqual(alone);
});

test("a run stops at any point when its cache is disposed, or at shutdown()", async () => {
  pauseEverywhere();
  for (const turns of [0, 2, 17, 40]) {
    for (const end of [(cache) => cache.dispose(), () => nd.shutdown()]) {
      using cache = new nd.BufferCache();
      using graph = new nd.Graph();
      graph.output("y", chain(graph, graph.input("x")));
      using session = new nd.Session(graph, { cache });
      using x = matrix(8);
      const outcome = session.runAsync({ x }).catch((error) => error.code);
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
      end(cache);
      using later = nd.ones(64);
      expect([await outcome, later.toArray()]).toEqual(["disposed", Array(64).fill(1)]);
    }
  }
});
