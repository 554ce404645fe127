import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { expectClose, ndError, randomArray, scoped, seeded, useMemoryLimit } from "../support/helpers.js";

const kernelsOf = (f, ...args) =>
  nd
    .compile(f)
    .explain(...args)
    .split("\n").length - 1;
const random = (shape, dtype = "float32") => randomArray(seeded(1), shape, dtype);

test(
  "it is never stale: closures, numbers and branches are read at each call",
  scoped(() => {
    let rate = 1;
    let offset = nd.array([0, 0]);
    const step = nd.compile((x, by) =>
      nd.sum(x).item() > 0 ? nd.add(nd.multiply(x, rate * by), offset) : nd.negative(x),
    );
    const x = nd.array([1, 2]);
    expect(step(x, 1).toArray()).toEqual([1, 2]);
    [rate, offset] = [2, nd.array([10, 20])];
    expect(step(x, 3).toArray()).toEqual([16, 32]);
    expect(step(nd.array([-1, -2]), 3).toArray()).toEqual([1, 2]);
  }),
);

test(
  "random draws are those of eager code, also past one that nothing reads",
  scoped(() => {
    const draw = (generator) => generator.uniform([2]) && nd.add(generator.normal([5]), generator.uniform([5]));
    const [ours, theirs] = [nd.defaultRng(7), nd.defaultRng(7)];
    for (let call = 0; call < 3; call++) expect(nd.compile(draw)(ours).toArray()).toEqual(draw(theirs).toArray());
  }),
);

test("it takes and returns anything, keeps `this`, and frees what it does not return", () => {
  using x = nd.array([1, 2]);
  let hidden = x;
  const model = {
    scale: 3,
    step: nd.compile(function ({ input }, label) {
      hidden = nd.multiply(input, this.scale);
      return new Map([[label, [nd.add(hidden, 1).slice("1:"), input]]]);
    }),
  };
  const [tail, same] = model.step({ input: x }, "y").get("y");
  expect([tail.toArray(), same === x, hidden.isDisposed]).toEqual([[7], true, true]);
  tail.dispose();
});

test(
  "writes before an exception land, and an error of elements is thrown where eager code throws it",
  scoped(() => {
    const x = nd.array([1, 2]);
    const failing = nd.compile(() => {
      nd.add(x, 1, { out: x });
      throw new Error("mine");
    });
    expect(failing).toThrow("mine");
    expect(x.toArray()).toEqual([2, 3]);
    const guarded = nd.compile((a) => {
      try {
        return nd.take(a, nd.add(a, 5).astype("int32"));
      } catch (error) {
        return error.code;
      }
    });
    expect(guarded(x)).toBe("index");
  }),
);

test(
  "a write through lent data, at any moment, is seen in its order",
  scoped(() => {
    const x = nd.array([1, 2]);
    const { data } = x;
    const f = nd.compile(() => {
      const before = nd.add(x, 0);
      data[0] = 10;
      const after = nd.add(x, before);
      nd.multiply(after, 2, { out: x });
      return [before, after, data[0]];
    });
    const [before, after, seen] = f();
    expect([before.toArray(), after.toArray(), seen]).toEqual([[1, 2], [11, 4], 22]);
    expect(f.explain()).toMatch(/data of an operand is lent/);
  }),
);

test(
  "stashes, sessions and packed batches inside it see what has been recorded",
  scoped(() => {
    const graph = new nd.Graph();
    graph.output("y", graph.negative(graph.input("x")));
    const session = new nd.Session(graph);
    using stash = nd.stash("compiled");
    const [x, y] = [nd.array([1, 2]), nd.array([0, 0])];
    const batch = new nd.Batch([new nd.Axpy({ alpha: 1, x, y })]);
    nd.execute(batch);
    const f = nd.compile(() => {
      stash.put("k", nd.multiply(x, 5));
      nd.add(x, 1, { out: x });
      const earlier = y.copy();
      nd.execute(batch);
      return [session.run({ x: nd.add(x, y) }).y, earlier, stash.get("k")];
    });
    expect(f().map((a) => a.toArray())).toEqual([
      [-5, -8],
      [1, 2],
      [5, 10],
    ]);
  }),
);

test(
  "a compiled function inside another joins its loop",
  scoped(() => {
    const inner = nd.compile((x) => nd.exp(nd.negative(x)));
    expect(kernelsOf((x) => nd.add(inner(x), inner(nd.abs(x))), random([100]))).toBe(1);
  }),
);

test(
  "explain names each kernel, its ops and its bytes",
  scoped(() => {
    const f = nd.compile((x) => nd.tanh(nd.add(nd.matmul(x, x), 1)));
    expect(f.explain(random([16, 16])).split("\n")).toEqual([
      "3 ops in 2 kernels",
      "kernel 1: matmul -> float32 [16, 16]; reads 2 KiB, writes 1 KiB",
      "kernel 2 (fused): add, tanh -> float32 [16, 16]; reads 1 KiB, writes 1 KiB",
    ]);
  }),
);

const PROGRAMS = {
  "a stencil": [
    (u) => nd.multiply(nd.add(nd.add(u.slice(":-2", "1:-1"), u.slice("2:", "1:-1")), u.slice("1:-1", "2:")), 0.25),
    () => [random([40, 50])],
  ],
  "forces between all pairs": [
    (p) => {
      const d = nd.subtract(p.slice(null), p.slice(":", null));
      return nd.sum(nd.divide(d, nd.add(nd.sum(nd.square(d), { axis: -1, keepDims: true }), 0.1)), { axis: 1 });
    },
    () => [random([50, 3])],
  ],
  "the nearest centre": [
    (x, c) => nd.argmin(nd.sum(nd.square(nd.subtract(x.slice(":", null), c)), { axis: -1 }), { axis: 1 }),
    () => [random([500, 2]), random([8, 2])],
  ],
  "a blend by a channel of a temporary": [
    (image) => {
      const colours = nd.divide(image.astype("float32"), 255);
      return nd.multiply(nd.multiply(colours, colours.slice("...", "3:")), 255).astype("uint8");
    },
    () => [nd.defaultRng(1).integers([20, 30, 4], { high: 256, dtype: "uint8" })],
  ],
  "an update in place of three arrays": [
    (p, m, v, g) => {
      nd.add(nd.multiply(m, 0.9), g, { out: m });
      nd.add(nd.abs(v), nd.square(g), { out: v });
      return nd.subtract(p, nd.divide(m, nd.sqrt(v)), { out: p });
    },
    () => Array.from({ length: 4 }, () => random([100])),
  ],
  "two results of one temporary": [(x) => ((t) => [nd.add(t, 1), nd.multiply(t, 2)])(nd.exp(x)), () => [random([100])]],
  "rows normalized": [
    (x) => {
      const centred = nd.subtract(x, nd.mean(x, { axis: 1, keepDims: true }));
      return nd.divide(centred, nd.sqrt(nd.mean(nd.square(centred), { axis: 1, keepDims: true })));
    },
    () => [random([30, 100])],
  ],
};

test.each(Object.keys(PROGRAMS))(
  "%s is one loop",
  scoped((name) => {
    const [f, argumentsOf] = PROGRAMS[name];
    expect(kernelsOf(f, ...argumentsOf())).toBe(1);
    const [compiled, eager] = [nd.compile(f), f].map((each) => [each(...argumentsOf())].flat()[0].astype("float64"));
    expectClose(compiled.toTypedArray(), eager.toTypedArray(), 1e-4);
  }),
);

test(
  "new numbers and new extents of a long axis generate no code",
  scoped(() => {
    const f = nd.compile((x, by) => nd.sum(nd.cosh(nd.multiply(x, by)), { axis: 1 }));
    const xs = [
      [100, 200],
      [101, 333],
      [150, 64],
    ].map((shape) => random(shape));
    f(xs[0], 1);
    const { Module } = WebAssembly;
    let compiled = 0;
    WebAssembly.Module = new Proxy(Module, { construct: (_, args) => ++compiled && new Module(...args) });
    try {
      for (const [by, x] of xs.entries()) f(x, by + 0.5);
      expect(compiled).toBe(0);
      nd.compile((x) => nd.arctan(nd.cosh(x)))(xs[0]);
      expect(compiled).toBe(1);
    } finally {
      WebAssembly.Module = Module;
    }
  }),
);

test(
  "a program of more ops than the stack has frames runs, and so does its gradient",
  scoped(() => {
    const f = (x) => {
      let y = x;
      for (let step = 0; step < effort(10_000, 50_000); step++) y = nd.add(nd.negative(y), 1);
      return nd.sum(y);
    };
    const x = nd.array([3, 4]);
    expect(nd.compile(f)(x).item()).toBe(7);
    expect(nd.compile(nd.grad(f))(x).toArray()).toEqual([1, 1]);
  }),
);

test("temporaries that are fused take no memory, and a run that finds none leaks nothing", () => {
  useMemoryLimit(16 << 20);
  nd.scope(() => {
    const column = nd.ones([4096, 1]);
    expect(
      nd
        .compile((x) => nd.sum(nd.multiply(x, x.transpose())))(column)
        .item(),
    ).toBe(2 ** 24);
    const before = nd.memory().usedBytes;
    expect(() => nd.compile((x) => [nd.exp(x), nd.multiply(x, x.transpose())])(column)).toThrow(
      ndError("out_of_memory"),
    );
    expect(nd.memory().usedBytes).toBe(before);
  });
});

test.each([
  ["draws", (step) => nd.defaultRng(step).normal([100_000])],
  ["products", (step) => nd.matmul(nd.full([100_000, 1], step), nd.ones([1]))],
  ["copies of typed arrays", (step) => nd.array(new Float64Array(100_000).fill(step))],
  ["decoded arrays", (step) => nd.decode(nd.encode(nd.full([100_000], step)))],
])("a loop that disposes its %s fits in the memory that it needs eagerly", (_, inputAt) => {
  useMemoryLimit(16 << 20);
  const walk = () => {
    let position = nd.zeros([100_000]);
    for (let step = 0; step < 40; step++) {
      using last = position;
      position = nd.scope(() => nd.add(last, inputAt(step)));
    }
    return position;
  };
  nd.scope(() => expect(nd.allclose(nd.compile(walk)(), walk(), { rtol: 0, atol: 0 })).toBe(true));
});

test(
  "a session's peak memory does not grow with the terms of a running sum",
  scoped(() => {
    const peakOf = (terms) => {
      const graph = new nd.Graph();
      const x = graph.input("x");
      let total = x;
      for (let term = 0; term < terms; term++) total = graph.add(total, graph.cumsum(graph.add(x, term)));
      graph.output("total", total);
      const session = new nd.Session(graph);
      expect(session.run({ x: nd.zeros([1024]) }).total.get(0)).toBe((terms * (terms - 1)) / 2);
      return session.stats().peakBytes;
    };
    expect(peakOf(64)).toBeLessThanOrEqual(peakOf(24));
  }),
);

test("what is not a synchronous function is refused", () => {
  expect(() => nd.compile(3)).toThrow(ndError("argument", /expected a function/));
  expect(nd.compile(async () => 1)).toThrow(ndError("argument", /synchronous/));
});

test.each([
  ["makes an array", () => nd.array([7, 7])],
  ["records more", () => nd.add(nd.array([6, 6]), 1)],
])("what was recorded before shutdown() is not run in the next memory, if the function then %s", (_, next) => {
  nd.shutdown();
  const x = nd.array([1, 2]);
  using result = nd.compile(() => {
    nd.add(x, 1, { out: x });
    nd.shutdown();
    return next();
  })();
  expect(result.toArray()).toEqual([7, 7]);
});
