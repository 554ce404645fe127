import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { ndError, scoped } from "../../support/helpers.js";

const list = (length, make) => Array.from({ length }, make);
const ofOne = (name, numpy) => ({ inputs: (draw) => ({ a: draw.array() }), ours: ({ a }) => nd[name](a), numpy });
const ofLikeShapes = (name, numpy) => ({
  inputs: (draw) => {
    const shape = draw.shape({ maxSize: 200 });
    return { arrays: list(2, () => draw.array({ shape: draw.chance(0.8) ? shape : draw.broadcastable(shape) })) };
  },
  ours: ({ arrays }) => nd[name](arrays),
  numpy,
});
const triangle = (name) => ({
  inputs: (draw) => ({ a: draw.array({ minRank: 2 }), k: draw.pick([0, 0, 1, -1, 3, -4, 500, -500]) }),
  ours: ({ a, k }) => nd[name](a, { k }),
  numpy: `np.${name}(a, k)`,
});
const ofSize = (name, numpy) => ({
  inputs: (draw) => ({ n: draw.integer(0, 9), m: draw.integer(0, 9), k: draw.integer(-10, 10) }),
  ours: ({ n, m, k }) => nd[name]([n, m], { k }),
  numpy,
});

function editing(draw) {
  const a = draw.array({ minRank: 1, minExtent: 1, maxSize: 300 });
  const axis = draw.chance(0.2) ? null : draw.axis(a.shape);
  const shape = axis === null ? [a.values.length] : a.shape;
  const extent = shape.at(axis ?? 0);
  const index = () => draw.integer(-extent, extent);
  return { a, axis, shape, at: draw.chance(0.4) ? index() : list(draw.integer(1, 4), index) };
}

agreeWithNumpy({
  atleast1d: ofOne("atleast1d", "np.atleast_1d(a)"),
  atleast2d: ofOne("atleast2d", "np.atleast_2d(a)"),
  atleast3d: ofOne("atleast3d", "np.atleast_3d(a)"),
  broadcastArrays: ofLikeShapes("broadcastArrays", "np.broadcast_arrays(*arrays)"),
  columnStack: ofLikeShapes("columnStack", "np.column_stack(arrays)"),
  dstack: ofLikeShapes("dstack", "np.dstack(arrays)"),
  block: {
    inputs: (draw) => {
      const [stack, columns] = [draw.shape({ maxRank: 1, maxSize: 3 }), list(2, () => draw.integer(0, 3))];
      const rowOf = (rows) =>
        columns.map((width) => draw.array({ shape: rows ? [...stack, rows, width] : [width], dtype: "int16" }));
      return { top: rowOf(draw.integer(0, 2)), bottom: rowOf(draw.integer(0, 2)) };
    },
    ours: ({ top, bottom }) => nd.block([top, bottom]),
    numpy: "np.block([list(top), list(bottom)])",
  },
  rot90: {
    inputs: (draw) => {
      const a = draw.array({ minRank: 2 });
      return { a, k: draw.integer(-5, 5), axes: list(2, () => draw.axis(a.shape)) };
    },
    ours: ({ a, ...options }) => nd.rot90(a, options),
    numpy: "np.rot90(a, k, axes)",
  },
  unstack: {
    inputs: (draw) => ({ a: draw.array({ minRank: 2, maxSize: 100 }), axis: draw.integer(-2, 1) }),
    ours: ({ a, axis }) => nd.unstack(a, { axis }),
    numpy: "np.unstack(a, axis=axis)",
  },
  append: {
    inputs: (draw) => {
      const a = draw.array({ minRank: 1 });
      const axis = draw.chance() ? null : draw.axis(a.shape);
      return { a, axis, b: draw.array({ shape: a.shape.with(axis ?? 0, 2) }) };
    },
    ours: ({ a, b, axis }) => nd.append(a, b, { axis }),
    numpy: "np.append(a, b, axis)",
  },
  insert: {
    inputs: (draw) => {
      const { a, axis, shape, at } = editing(draw);
      const slices = Array.isArray(at) ? shape.with(axis ?? 0, at.length) : [2, ...shape.toSpliced(axis ?? 0, 1)];
      return { a, axis, at, values: draw.array({ shape: draw.broadcastable(slices), dtype: a.dtype }) };
    },
    ours: ({ a, at, values, axis }) => nd.insert(a, at, values, { axis }),
    numpy: "np.insert(a, np.array(at), values, axis)",
    trials: 200,
  },
  delete: {
    inputs: editing,
    ours: ({ a, at, axis }) => nd.delete(a, at, { axis }),
    numpy: "np.delete(a, at, axis)",
    trials: 120,
  },
  select: {
    inputs: (draw) => {
      const shape = draw.shape({ maxSize: 300 });
      const next = (dtype) => draw.array({ shape: draw.broadcastable(shape), dtype, values: "moderate" });
      return { masks: list(3, () => next("bool")), choices: list(3, () => next()), fallback: draw.pick([0, 7, 0.5]) };
    },
    ours: ({ masks, choices, fallback }) => nd.select(masks, choices, { default: fallback }),
    numpy: "np.select(masks, choices, fallback)",
  },
  tril: triangle("tril"),
  triu: triangle("triu"),
  tri: ofSize("tri", "np.tri(n, m, k)"),
  trilIndices: ofSize("trilIndices", "np.tril_indices(n, k, m)"),
  triuIndices: ofSize("triuIndices", "np.triu_indices(n, k, m)"),
  identity: {
    inputs: (draw) => ({ n: draw.integer(0, 5) }),
    ours: ({ n }) => nd.identity(n),
    numpy: "np.identity(n)",
    trials: 9,
  },
  indices: {
    inputs: (draw) => ({ shape: draw.shape({ minRank: 1, maxSize: 200 }), dtype: draw.pick(["int64", "float32"]) }),
    ours: ({ shape, dtype }) => nd.indices(shape, { dtype }),
    numpy: "np.indices(shape, dtype)",
  },
  trimZeros: {
    inputs: (draw) => ({
      a: draw.array({
        shape: [draw.pick([0, 1, 6, 3000])],
        values: (index) => Number(draw.chance(index < 2 ? 0.3 : 0.001)),
      }),
      trim: draw.pick(["fb", "f", "b"]),
    }),
    ours: ({ a, trim }) => nd.trimZeros(a, { trim }),
    numpy: "np.trim_zeros(a, trim)",
  },
  diagonal: {
    inputs: (draw) => {
      const a = draw.array({ minRank: 2 });
      return { a, offset: draw.integer(-4, 4), axis1: draw.axis(a.shape), axis2: draw.axis(a.shape) };
    },
    ours: ({ a, ...options }) => nd.diagonal(a, options),
    numpy: "np.diagonal(a, offset, axis1, axis2)",
  },
  unravelIndex: {
    inputs: (draw) => ({
      places: draw.array({ dtypes: ["int64", "int8", "uint32"], values: [draw.pick([0, 0, 0, -1]), 23], minExtent: 1 }),
      shape: draw.pick([[24], [4, 6], [2, 3, 4], [300, 1, 200], [2, 11]]),
      order: draw.pick(["c", "f"]),
    }),
    ours: ({ places, shape, order }) => nd.unravelIndex(places, shape, { order }),
    numpy: "np.unravel_index(places, shape, order.upper())",
  },
  ravelMultiIndex: {
    inputs: (draw) => {
      const [common, mode] = [draw.shape({ maxSize: 100, minExtent: 1 }), draw.pick(["raise", "wrap", "clip"])];
      const shape = list(draw.integer(1, 3), () => draw.pick([5, 6, 100_000]));
      const values = mode === "raise" ? [0, 5] : [-10, 10];
      const next = () => draw.array({ dtypes: ["int64", "int8", "uint16"], values, shape: draw.broadcastable(common) });
      return { indices: shape.map(next), shape, mode, order: draw.pick(["c", "f"]) };
    },
    ours: ({ indices, shape, ...options }) => nd.ravelMultiIndex(indices, shape, options),
    numpy: "np.ravel_multi_index(indices, shape, mode, order.upper())",
  },
  oneHot: {
    inputs: (draw) => ({
      labels: draw.array({ dtypes: ["int64", "uint8", "int32"], values: [0, 4], maxSize: 200 }),
      classes: draw.integer(4, 9),
      dtype: draw.pick(["float64", "float16", "bool", "int64"]),
    }),
    ours: ({ labels, classes, dtype }) => nd.oneHot(labels, classes, { dtype }),
    numpy: "np.eye(classes, dtype=dtype)[labels]",
  },
});

test(
  "plain whole numbers keep an array of integers as it is, and nothing is truncated or wrapped",
  scoped(() => {
    const a = nd.array([1, 2], { dtype: "uint8" });
    expect(nd.append(a, 3).toTypedArray()).toEqual(Uint8Array.of(1, 2, 3));
    expect(nd.append(a, 0.5).toTypedArray()).toEqual(Float64Array.of(1, 2, 0.5));
    expect(nd.insert(a, 1, [8, 9]).toTypedArray()).toEqual(Uint8Array.of(1, 8, 9, 2));
    expect(() => nd.insert(a, 1, 0.5)).toThrow(ndError("dtype", /^insert: .*cannot hold/));
    expect(() => nd.insert(a, 1, 300)).toThrow(/^insert: .*300/);
    expect(() => nd.append(a, 300)).toThrow(/^append: .*300/);
  }),
);

test(
  "an empty list of indices changes nothing",
  scoped(() => {
    expect(nd.delete([1, 2], []).toArray()).toEqual([1, 2]);
    expect(nd.insert([1, 2], [], 5).toArray()).toEqual([1, 2]);
  }),
);

test(
  "a diagonal can be written through",
  scoped(() => {
    const a = nd.ones([2, 2]);
    nd.copyTo(nd.diagonal(a), 0);
    expect(a.toTypedArray()).toEqual(Float64Array.of(0, 1, 1, 0));
  }),
);

test(
  "errors name the function that was called",
  scoped(() => {
    const a = nd.ones([2, 2]);
    expect(() => nd.oneHot([0, -1], 3)).toThrow(ndError("index", /^oneHot: index -1 is out of range for 3 classes/));
    expect(() => nd.columnStack([a, [1, 2, 3]])).toThrow(ndError("shape", /^columnStack: item 1/));
    expect(() => nd.block([[a], a])).toThrow(ndError("shape", /^block: every block/));
    expect(() => nd.select([a], [1])).toThrow(ndError("dtype", /^select: a condition must be bool/));
    expect(() => nd.tril([1, 2])).toThrow(ndError("shape", /^tril: expected a matrix/));
  }),
);
