import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { DTYPES, FLOAT_DTYPES, ndError, scoped } from "../../support/helpers.js";

const like = (draw) => ({ a: draw.array(), dtype: draw.pick([undefined, draw.pick(DTYPES)]) });

agreeWithNumpy({
  ones: {
    inputs: (draw) => ({ shape: draw.shape(), dtype: draw.pick(DTYPES) }),
    ours: ({ shape, dtype }) => nd.ones(shape, { dtype }),
    numpy: "np.ones(shape, dtype)",
  },
  "the Like forms": {
    inputs: like,
    ours: ({ a, dtype }) => [nd.zerosLike(a, { dtype }), nd.onesLike(a, { dtype }), nd.fullLike(a, 7.5, { dtype })],
    numpy: "np.zeros_like(a, dtype), np.ones_like(a, dtype), np.full_like(a, 7.5, dtype)",
  },
  "arange of floats": {
    inputs: (draw) => ({ start: draw.real(-9, 9), stop: draw.real(-9, 9), step: draw.pick([0.1, -0.3, 1, 0.003]) }),
    ours: ({ start, stop, step }) => nd.arange(start, stop, step),
    numpy: "np.arange(start, stop, step)",
  },
  "arange of integers": {
    inputs: (draw) => ({
      start: draw.integer(0, 99),
      stop: draw.integer(0, 99),
      step: draw.pick([1, -1, 7, -3]),
      dtype: draw.pick(DTYPES.slice(0, -1)),
    }),
    ours: ({ start, stop, step, dtype }) => nd.arange(start, stop, step, { dtype }),
    numpy: "np.arange(start, stop, step).astype(dtype)",
  },
  linspace: {
    inputs: (draw) => ({
      start: draw.real(-9, 9),
      stop: draw.real(-9, 9),
      count: draw.pick([0, 1, 2, 7, 1500]),
      endpoint: draw.chance(),
      dtype: draw.pick(FLOAT_DTYPES),
    }),
    ours: ({ start, stop, count, endpoint, dtype }) => nd.linspace(start, stop, count, { endpoint, dtype }),
    numpy: "np.linspace(start, stop, count, endpoint, dtype=dtype)",
  },
  eye: {
    inputs: (draw) => ({
      size: [draw.integer(0, 6), draw.integer(0, 6)],
      k: draw.integer(-7, 7),
      dtype: draw.pick(DTYPES),
      order: draw.pick(["c", "f"]),
    }),
    ours: ({ size, ...options }) => nd.eye(size, options),
    numpy: "np.eye(*size, k, dtype)",
  },
  diag: {
    inputs: (draw) => ({ a: draw.array({ maxRank: 3, maxSize: 70 }), k: draw.integer(-4, 4) }),
    ours: ({ a, k }) => nd.diag(a, { k }),
    numpy: "np.diag(a, k)",
  },
  meshgrid: {
    inputs: (draw) => ({
      vectors: Array.from({ length: draw.integer(1, 3) }, () => draw.array({ maxRank: 2, maxSize: 9 })),
      indexing: draw.pick(["xy", "ij"]),
    }),
    ours: ({ vectors, indexing }) => nd.meshgrid(vectors, { indexing }),
    numpy: "tuple(np.meshgrid(*vectors, indexing=indexing))",
  },
});

test(
  "arange takes its dtype from its arguments, and is exact past 2^53",
  scoped(() => {
    expect(nd.arange(3).toArray()).toEqual([0, 1, 2]);
    expect(nd.arange(1, 3, { dtype: "int8" }).dtype).toBe("int8");
    expect(nd.arange(2n ** 60n, 2n ** 60n + 2n).toArray()).toEqual([2n ** 60n, 2n ** 60n + 1n]);
    expect(nd.arange(2n ** 64n - 1n, 2n ** 64n, { dtype: "uint64" }).toArray()).toEqual([2n ** 64n - 1n]);
  }),
);

test(
  "empty arrays have the shape, dtype and order asked for",
  scoped(() => {
    const a = nd.empty([2, 3], { dtype: "int16", order: "f" });
    for (const { shape, dtype, order } of [a, nd.emptyLike(a)])
      expect([shape, dtype, order]).toEqual([[2, 3], "int16", "f"]);
  }),
);

test("bad arguments are refused by name", () => {
  expect(() => nd.arange(0, 5, 0)).toThrow(ndError("argument", /arange: step/));
  expect(() => nd.arange(NaN)).toThrow(ndError("argument", /arange: stop.*NaN/));
  expect(() => nd.arange(300, { dtype: "uint8" })).toThrow(ndError("dtype", /299.*uint8/));
  expect(() => nd.arange(0, 1, 0.5, { dtype: "int32" })).toThrow(ndError("dtype", /0\.5/));
  expect(() => nd.arange(1e15)).toThrow(ndError("out_of_memory"));
  expect(() => nd.linspace(0, 1, -1)).toThrow(ndError("argument", /linspace: count/));
  expect(() => nd.eye([1, 2, 3])).toThrow(ndError("shape", /eye/));
  expect(() => nd.zerosLike("1")).toThrow(ndError("argument", /zerosLike/));
  expect(() => nd.meshgrid(["1"])).toThrow(ndError("argument", /meshgrid/));
});
