import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { LAYOUTS, ndError, randomArray, scoped, seeded, useMemoryLimit } from "../support/helpers.js";

/** A session of `build(graph, x)`, which gives the outputs by name. Call it in a scope. */
function sessionOf(build, options = {}) {
  using graph = new nd.Graph();
  for (const [name, value] of Object.entries(build(graph, graph.input("x")))) graph.output(name, value);
  return new nd.Session(graph, options);
}

function chain(length, step) {
  return (graph, x) => ({ y: Array.from({ length }).reduce((value) => step(graph, value), x) });
}

const gram = (graph, x) => graph.tanh(graph.matmul(graph.matmul(x, graph.transpose(x)), x));

test(
  "a warm run has no misses, though the caller keeps the outputs",
  scoped(() => {
    const session = sessionOf(chain(5, gram));
    const x = randomArray(seeded(1), [20, 30]);
    const first = session.run({ x }).y;
    const cold = session.stats();
    expect(cold.misses).toBeGreaterThan(0);
    expect(session.run({ x }).y.toArray()).toEqual(first.toArray());
    expect(session.stats()).toEqual({ ...cold, hits: cold.hits + cold.misses, misses: 0 });
  }),
);

test(
  "outputs are not counted",
  scoped(() => {
    const session = sessionOf((graph, x) => ({ y: graph.exp(x) }));
    session.run({ x: nd.zeros([100]) });
    expect(session.stats()).toMatchObject({ hits: 0, misses: 0, peakBytes: 0, cachedBytes: 0, nodesRun: 1 });
  }),
);

test(
  "peak memory follows the live set, not the length of the graph",
  scoped(() => {
    const x = randomArray(seeded(1), [32, 32]);
    const [short, long] = [3, 300].map((length) => {
      const session = sessionOf(chain(length, gram));
      session.run({ x });
      return session.stats();
    });
    expect(short.peakBytes).toBe(3 * 32 * 32 * 8);
    expect(long).toMatchObject({ peakBytes: short.peakBytes, cachedBytes: short.peakBytes, misses: 3 });
  }),
);

test(
  "a chain of elementwise ops is fused, and a loop works in place where it is the last reader",
  scoped(() => {
    const session = sessionOf(chain(200, (graph, x) => graph.negative(graph.add(x, x))));
    expect(session.run({ x: nd.full([128], 1) }).y.get(5)).toBe(2 ** 200);
    const loops = session.profile({ x: nd.zeros([128]) }, { by: "node" }).length;
    // The first loop reads the input and the last writes the output. Only those between can work in place.
    expect(loops).toBeGreaterThan(2);
    expect(loops).toBeLessThan(10);
    expect(session.stats()).toMatchObject({ peakBytes: 1024, nodesRun: 400, nodesInPlace: loops - 2 });
  }),
);

test(
  "sessions share a cache, which they do not own",
  scoped(() => {
    const cache = new nd.BufferCache();
    const x = randomArray(seeded(1), [20, 30]);
    const [first, second] = [0, 1].map(() => sessionOf(chain(3, gram), { cache }));
    first.run({ x });
    const { misses, hits, peakBytes } = first.stats();
    first.dispose();
    second.run({ x });
    expect(second.stats()).toMatchObject({ misses: 0, hits: hits + misses, peakBytes });
    expect(cache.stats()).toMatchObject({ misses, hits: 2 * hits + misses, peakBytes });
    expect(() => sessionOf(chain(1, gram), { cache, cacheBytes: 1 })).toThrow(ndError("argument", /not both/));
    cache.dispose();
    expect(() => second.run({ x })).toThrow(ndError("disposed", /cache/));
  }),
);

test(
  "a shape that depends on the data is planned for as it comes",
  scoped(() => {
    const session = sessionOf((graph, x) => {
      const doubled = graph.multiply(x, 2);
      const kept = graph.booleanMask(doubled, graph.greater(x, 0));
      return { y: graph.add(graph.negative(kept), graph.sum(doubled)) };
    });
    const run = (values) => session.run({ x: nd.array(values) }).y.toArray();
    expect(
      [
        [1, -2, 3],
        [1, 2, 3],
        [-1, -2, -3],
        [4, -2, 3],
      ].map(run),
    ).toEqual([[2, -2], [10, 8, 6], [], [2, 4]]);
  }),
);

test(
  "a graph may have many thousands of inputs and outputs",
  scoped(() => {
    const graph = new nd.Graph();
    const names = Array.from({ length: effort(12_000, 24_000) }, (_, index) => `v${index}`);
    for (const name of names) graph.output(name, graph.negative(graph.input(name, { dtype: "float64", shape: [] })));
    const feeds = new Map(names.map((name, index) => [name, nd.array(index)]));
    expect(new nd.Session(graph).run(feeds, { outputs: names }).v11999.item()).toBe(-11_999);
  }),
);

test("any graph of views, casts, broadcasts and shared values gives what eager code does, on any input", () => {
  // Each keeps a square shape, or one that broadcasts to it.
  const steps = [
    (ops, a, b) => ops.add(a, b),
    (ops, a, b) => ops.maximum(a, b),
    (ops, a, b) => ops.multiply(ops.greater(a, b), 0.5),
    (ops, a, b) => ops.where(ops.less(a, 0), a, b),
    (ops, a) => ops.divide(a, 3),
    (ops, a) => ops.clip(a, -1),
    (ops, a) => ops.negative(a),
    // Whole numbers add up alike in any order.
    (ops, a) => ops.sum(ops.floor(ops.clip(a, -99, 99)), { axis: 0, keepDims: true }),
    (ops, a) => ops.transpose(a),
    (ops, a) => ops.slice(a, "::-1"),
    (ops, a) => ops.slice(a, ":1"),
    (ops, a) => ops.astype(a, "float32"),
    (ops, a) => ops.astype(a, "int32"),
    (ops) => ops.full([1, 1], 2.5),
    (ops, a) => ops.sort(a),
    (ops, a) => ops.takeAlongAxis(a, ops.argmax(a, { axis: 1, keepDims: true }), { axis: 1 }),
    // Each ends a stage, and the next is chosen by how many elements it found.
    (ops, a, b) => ops.add(b, ops.sum(ops.flatnonzero(ops.greater(a, 0)))),
    (ops, a, b) => ops.multiply(b, ops.countNonzero(ops.negative(ops.booleanMask(a, ops.less(a, 1))))),
  ];
  const eager = {
    ...nd,
    transpose: (a) => a.transpose(),
    slice: (a, at) => a.slice(at),
    astype: (a, to) => a.astype(to),
  };
  const recent = (values, back) => values.at(-1 - (back % values.length));
  const program = fc.array(fc.tuple(fc.nat(steps.length - 1), fc.nat(3), fc.nat(3)), { maxLength: 25, size: "max" });
  const layouts = fc.constantFrom(...Object.keys(LAYOUTS));
  const check = (lines, picks, layout) => {
    const compute = (ops, x) => {
      const values = [x];
      for (const [step, a, b] of lines) values.push(steps[step](ops, recent(values, a), recent(values, b)));
      return { ...picks.map((back) => recent(values, back)) };
    };
    const session = sessionOf(compute);
    for (const [side, seed] of [
      [3, 1],
      [9, 2],
      [9, 3],
      [9, 3],
    ]) {
      const x = LAYOUTS[layout](nd.multiply(randomArray(seeded(seed), [side, side]), 9));
      const before = x.toArray();
      const results = session.run({ x });
      for (const [name, expected] of Object.entries(compute(eager, x))) {
        const result = results[name];
        expect([result.dtype, result.toArray()]).toEqual([expected.dtype, expected.toArray()]);
        expect([result.isView, result.isContiguous, result.order]).toEqual([false, true, "c"]);
        // This would show in the input, a later output or a later run, if any shared its memory.
        nd.copyTo(result, 77);
      }
      expect(x.toArray()).toEqual(before);
    }
    expect(session.stats().misses).toBe(0);
  };
  fc.assert(fc.property(program, fc.array(fc.nat(6), { minLength: 1, maxLength: 3 }), layouts, scoped(check)), {
    numRuns: effort(60, 10_000),
  });
});

test(
  "only what the requested outputs need is run, or required",
  scoped(() => {
    const session = sessionOf((graph, x) => ({ a: graph.exp(x), b: graph.log(graph.abs(graph.input("z"))) }));
    const x = nd.zeros([]);
    expect(Object.keys(session.run({ x }, { outputs: ["a"] }))).toEqual(["a"]);
    expect(session.stats().nodesRun).toBe(1);
    expect(() => session.run({ x })).toThrow(ndError("argument", /"z" is missing/));
    expect(() => session.run({ x }, { outputs: ["c"] })).toThrow(ndError("argument", /outputs are "a", "b"/));
  }),
);

test("many runs on varying shapes stay within the bound", () => {
  const cacheBytes = 40_000;
  using session = nd.scope(() => sessionOf(chain(2, gram), { cacheBytes }));
  const random = seeded(1);
  const before = nd.memory().usedBytes;
  let [mostCached, mostUsed, evictions] = [0, 0, 0];
  for (let run = 0; run < effort(1000, 10_000); run++) {
    nd.scope(() => void session.run({ x: nd.zeros([Math.ceil(random() * 40), Math.ceil(random() * 40)]) }));
    mostCached = Math.max(mostCached, session.stats().cachedBytes);
    mostUsed = Math.max(mostUsed, nd.memory().usedBytes - before);
    evictions += session.stats().evictions;
  }
  expect(evictions).toBeGreaterThan(0);
  expect(mostCached).toBeLessThanOrEqual(cacheBytes);
  expect(mostUsed).toBeLessThan(cacheBytes * 1.05);
});

test(
  "a failed run names the node, leaks nothing and leaves the session usable",
  scoped(() => {
    const build = (graph, x) => ({
      early: graph.abs(x),
      y: graph.take(graph.matmul(x, graph.sin(x)), graph.astype(x, "int8")),
    });
    const session = sessionOf(build, { cacheBytes: 0 });
    const [oblong, far] = [nd.zeros([2, 3]), nd.full([2, 2], 9)];
    const before = nd.memory().usedBytes;
    expect(() => session.run({ x: oblong })).toThrow(ndError("shape", /^node 2 \(matmul\).*\[2, 3\]/));
    expect(() => session.run({ x: far })).toThrow(ndError("index", /^node 4 \(take\).*index 9/));
    expect(nd.memory().usedBytes).toBe(before);
    expect(session.run({ x: nd.zeros([1, 1]) }).y.toArray()).toEqual([[0]]);
  }),
);

test("idle buffers give way when memory is short", () => {
  useMemoryLimit(32 << 20);
  nd.scope(() => {
    const session = sessionOf((graph, x) => ({ y: graph.nansum(graph.exp(x)) }));
    const zero = nd.zeros([]);
    const run = (mebibytes) => nd.scope(() => session.run({ x: nd.broadcastTo(zero, [mebibytes << 17]) }).y.item());
    for (const mebibytes of [16, 20, 12]) expect(run(mebibytes)).toBe(mebibytes << 17);
    expect(() => run(40)).toThrow(ndError("out_of_memory"));
    expect(run(1)).toBe(1 << 17);
  });
});

test("a session's cache and constants belong to no scope, and outlive the graph", () => {
  using session = nd.scope(() =>
    sessionOf((graph, x) => ({ y: graph.add(graph.cumprod(graph.add(x, 1)), graph.exp(nd.zeros([2]))) })),
  );
  for (const misses of [2, 0]) {
    expect(nd.scope(() => session.run({ x: nd.zeros([2]) }).y.toArray())).toEqual([2, 2]);
    expect(session.stats().misses).toBe(misses);
  }
});

test(
  "a wrong input says what the graph expects",
  scoped(() => {
    const graph = new nd.Graph();
    const x = graph.input("x", { dtype: "float64", shape: ["batch", 3, null] });
    graph.output("y", graph.add(x, graph.input("w", { shape: ["batch"] })));
    const session = new nd.Session(graph);
    const run = (feeds) => () => session.run(feeds);
    const w = nd.zeros([2]);
    expect(run({ X: w })).toThrow(ndError("argument", /no input "X".*"x": float64 \[batch, 3, \?\], "w": any dtype/));
    expect(run({ x: nd.zeros([2, 4, 2]), w })).toThrow(ndError("shape", /\[batch, 3, \?\], got float64 \[2, 4, 2\]/));
    expect(run({ x: nd.zeros([2, 3, 2], { dtype: "int8" }), w })).toThrow(
      ndError("dtype", /must be float64.*got int8/),
    );
    expect(run({ x: nd.zeros([1, 3, 2]), w })).toThrow(ndError("shape", /"batch" is 1 in the input "x" but 2 in "w"/));
    expect(run({ x: [1], w })).toThrow(ndError("argument", /"x" must be an ndwasm array/));
    expect(run(w)).toThrow(ndError("argument", /arrays by name/));
    expect(run(new Map(Object.entries({ x: nd.zeros([2, 3, 2]), w })))().y.shape).toEqual([2, 3, 2]);
  }),
);

test("a session refuses to run after it is disposed, or after a shutdown", () => {
  const [disposed, stale] = nd.scope(() => [0, 1].map(() => sessionOf((graph) => ({ y: graph.constant(1) }))));
  disposed.dispose();
  expect(() => disposed.run()).toThrow(ndError("disposed", /was disposed/));
  nd.shutdown();
  expect(() => stale.run()).toThrow(ndError("disposed", /shutdown/));
  stale.dispose();
});

test(
  "a profile has a row for each op, or for each node",
  scoped(() => {
    const session = sessionOf(chain(2, gram));
    const x = nd.zeros([4, 5]);
    const rows = session.profile({ x }, { runs: 3 });
    expect(Object.fromEntries(rows.map(({ op, calls }) => [op, calls]))).toEqual({ matmul: 4, tanh: 2 });
    expect(rows).toEqual(rows.toSorted((a, b) => b.milliseconds - a.milliseconds));
    expect(session.profile({ x }, { by: "node" })).toContainEqual(
      expect.objectContaining({ op: "matmul", node: "node 1 (matmul)", result: "float64 [4, 4]", calls: 1 }),
    );
  }),
);
