import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { Layout } from "../../../src/layout/layout.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import {
  DTYPES,
  expectClose,
  FLOAT_DTYPES,
  ndError,
  randomArray,
  scoped,
  seeded,
  useMemoryLimit,
  useThreads,
} from "../../support/helpers.js";

const EXTENTS = [0, 1, 1, 2, 3, 4, 5, 8, 9, 17, 33];

/** Floats are moderate, since where an overflow falls depends on the order of the sum. Integers wrap in any order. */
function operands(draw, shapes) {
  const first = draw.pick([...DTYPES, ...FLOAT_DTYPES]);
  const dtypes = shapes.map(() => (draw.chance(0.6) ? first : draw.pick(DTYPES)));
  const exact = dtypes.every((dtype) => !dtype.startsWith("float"));
  return shapes.map((shape, index) => draw.array({ shape, dtype: dtypes[index], values: exact ? "any" : [-2, 2] }));
}

function pair(draw, aShape, bShape) {
  const [a, b] = operands(draw, [aShape, bShape]);
  return { a, b };
}

function row(numpy, inputs, ours, trials = 80) {
  const scale = numpy.replace("a, b", "size(a), size(b)");
  return { numpy, scale, inputs, ours, trials, tolerance: 4, signedZeros: false, out: true };
}

function matmulShapes(draw) {
  const [m, n, k] = [0, 0, 0].map(() => draw.pick(EXTENTS));
  const stack = draw.chance() ? [] : draw.shape({ maxRank: 3, maxSize: 12 });
  const depth = draw.chance(0.05) ? k + 1 : k;
  return [
    draw.chance(0.2) ? [k] : [...draw.broadcastable(stack), m, k],
    draw.chance(0.2) ? [depth] : [...draw.broadcastable(stack), depth, n],
  ];
}

// biome-ignore format: a list
const SUBSCRIPTS = [
  "ij,jk->ik", "ij,jk", "ij,kj->ki", "ba,aB", "ii", "ii->i", "iji->j", "iij,jj->ji", "ij->ji", "ji", "ij->", "ijk->j", "i,i",
  "i,j", "ij,ij->ij", "ij,ij->i", "ij,j->ji", ",ij", ",", "bij,bjk->bik", "ibj,jbk->kbi", "ij,kl->ik", "ijk,jkl->il", "ikj,ljk",
  "ij,jk,kl->il", "i,ij,j", "ij,ij,ij->j", "i,j,k", "ab,bc,cd,da", "...ij,...jk->...ik", "...i,...i", "i...->...", "...ii->...i",
  "i...j,j->i...", "...,...", " i j , j -> i ", "ij->ii", "ij->k", "...i->i",
];

function einsumInputs(draw) {
  const subscripts = draw.pick(SUBSCRIPTS);
  const extents = Object.fromEntries(
    [..."abcdijklB"].map((letter) => [letter, draw.pick([0, 1, 2, 3, 3, 4, 4, 5, 5, 9])]),
  );
  const stack = draw.shape({ maxRank: 2, maxSize: 6 });
  const extentsOf = (token) => (token === "..." ? draw.broadcastable(stack) : draw.chance(0.05) ? 1 : extents[token]);
  const terms = subscripts.split("->")[0].split(",");
  return {
    subscripts,
    arrays: operands(
      draw,
      terms.map((term) => (term.match(/\.\.\.|\w/g) ?? []).flatMap(extentsOf)),
    ),
  };
}

agreeWithNumpy(
  {
    matmul: row(
      "np.matmul(a, b)",
      (draw) => pair(draw, ...matmulShapes(draw)),
      ({ a, b }, options) => nd.matmul(a, b, options),
      300,
    ),
    dot: row(
      "np.dot(a, b)",
      (draw) => {
        const [aShape, bShape] = matmulShapes(draw).map((shape) => shape.map((extent) => Math.min(extent, 5)));
        return pair(draw, draw.chance(0.1) ? [] : aShape, draw.chance(0.1) ? [] : bShape);
      },
      ({ a, b }, options) => nd.dot(a, b, options),
    ),
    outer: {
      inputs: (draw) => ({ a: draw.array({ maxSize: 40 }), b: draw.array({ maxSize: 40 }) }),
      ours: ({ a, b }, options) => nd.outer(a, b, options),
      numpy: "np.outer(a, b)",
      out: true,
    },
    tensordot: row(
      "np.tensordot(a, b, axes)",
      (draw) => {
        const [aShape, bShape] = [0, 0].map(() => draw.shape({ maxRank: 3, maxSize: 60 }));
        const count = draw.integer(0, Math.min(aShape.length, bShape.length));
        const byCount = draw.chance(0.3);
        const [aAxes, bAxes] = [aShape, bShape].map((shape) => [...shape.keys()]);
        if (!byCount) for (const axes of [aAxes, bAxes]) axes.push(...axes.splice(draw.integer(0, 2), 1));
        const axes = [aAxes.slice(aAxes.length - count), bAxes.slice(0, count)];
        for (const [index, axis] of axes[0].entries()) bShape[axes[1][index]] = aShape[axis];
        return { ...pair(draw, aShape, bShape), axes: byCount ? count : axes };
      },
      ({ a, b, axes }, options) => nd.tensordot(a, b, { axes, ...options }),
    ),
    einsum: {
      ...row(
        "np.einsum(subscripts, *arrays)",
        einsumInputs,
        ({ subscripts, arrays }, options) => nd.einsum(subscripts, ...arrays, options),
        400,
      ),
      scale: "np.einsum(subscripts, *map(size, arrays))",
    },
    trace: {
      inputs: (draw) => {
        const a = draw.array({ minRank: 2, values: "moderate" });
        return { a, offset: draw.integer(-4, 4), axis1: draw.axis(a.shape), axis2: draw.axis(a.shape) };
      },
      ours: ({ a, ...options }) => nd.trace(a, options),
      numpy: "np.trace(a, offset, axis1, axis2)",
      scale: "np.trace(size(a), offset, axis1, axis2)",
      tolerance: 4,
      signedZeros: false,
    },
  },
  "def size(a): return np.abs(a.astype(float))",
);

test(
  "an empty sum gives zeros",
  scoped(() => {
    const product = nd.matmul(nd.zeros([16, 0]), nd.zeros([0, 16]), { out: nd.full([16, 16], 7) });
    expect(product.toArray()).toEqual(Array(16).fill(Array(16).fill(0)));
  }),
);

test(
  "a NaN or an infinity reaches its own row and column, and no other",
  scoped(() => {
    for (const [m, n, k] of [
      [3, 3, 3],
      [7, 19, 300],
      [21, 19, 40],
      [21, 2, 40],
      [1, 19, 40],
    ]) {
      const [a, b] = [nd.full([m, k], 1), nd.full([k, n], 1)];
      a.set([-1, -1], Infinity);
      b.set([0, -1], Number.NaN);
      const expected = (i, j) => (j === n - 1 ? Number.NaN : i === m - 1 ? Infinity : k);
      expect(nd.matmul(a, b).toArray()).toEqual(
        Array.from({ length: m }, (_, i) => Array.from({ length: n }, (_, j) => expected(i, j))),
      );
    }
  }),
);

test.for(["float64", "float32"])("equal columns of %s give equal sums for a few rows, in the tail too", (dtype) =>
  nd.scope(() => {
    const random = nd.defaultRng(1);
    const product = nd.matmul(random.normal([3, 42], { dtype }), nd.tile(random.normal([42, 1], { dtype }), [1, 131]));
    expect(nd.ptp(product, { axis: 1 }).toArray()).toEqual([0, 0, 0]);
  }),
);

test(
  "integers wrap and booleans do not, however long the sum",
  scoped(() => {
    const square = (dtype, value, k) =>
      nd.matmul(nd.full([9, k], value, { dtype }), nd.full([k, 9], value, { dtype })).get([8, 8]);
    expect(square("uint8", 255, 1001)).toBe(1001 % 256);
    expect(square("int64", 2n ** 31n + 1n, 300)).toBe(BigInt.asIntN(64, (2n ** 31n + 1n) ** 2n * 300n));
    expect(square("bool", true, 256)).toBe(true);
    expect(square("bool", true, 65536)).toBe(true);
    expect(square("int8", -3, 50_001)).toBe(((9 * 50_001) << 24) >> 24);
  }),
);

test(
  "out may be an operand",
  scoped(() => {
    const a = nd.array([
      [1, 2],
      [3, 4],
    ]);
    expect(nd.matmul(a, a, { out: a }).toArray()).toEqual([
      [7, 10],
      [15, 22],
    ]);
    expect(nd.einsum("ij->ji", a, { out: a }).toArray()).toEqual([
      [7, 15],
      [10, 22],
    ]);
  }),
);

test("a stack gives what its matrices give one by one, on any number of threads", async () => {
  await useThreads(3);
  nd.scope(() => {
    const random = seeded(1);
    for (const [count, m, n, k] of [
      [3000, 3, 4, 5],
      [40, 30, 31, 32],
      [2, 90, 100, 110],
      [700, 1, 1, 300],
    ]) {
      const [a, b] = [randomArray(random, [2, count, m, k]), randomArray(random, [count, k, n])];
      const product = nd.matmul(a, b);
      for (const index of [0, count >> 1, count - 1]) {
        expectClose(
          product.slice(1, index).toTypedArray(),
          nd.matmul(a.slice(1, index), b.slice(index)).toTypedArray(),
          0,
        );
      }
    }
  });
});

test("casts, views and long chains need no large temporary", () => {
  useMemoryLimit(24 * 2 ** 20);
  nd.scope(() => {
    const bytes = nd.full([3000, 3000], 1, { dtype: "uint8" });
    const columns = nd.full([3000, 5], 0.5);
    expect(nd.matmul(bytes.transpose(), columns).get([-1, -1])).toBe(1500);
    expect(nd.matmul(columns.transpose(), bytes).get([-1, -1])).toBe(1500);
    // From left to right this would make a 3000 by 3000 matrix of float64.
    expect(nd.einsum("ia,ja,jb->ib", columns, columns, columns).get([0, 0])).toBe(5 * 3000 * 0.125);
  });
});

test(
  "a result is an array of its own",
  scoped(() => {
    const a = nd.zeros([2, 2]);
    for (const result of [nd.einsum("ij", a), nd.einsum("ii->i", a), nd.tensordot(a, a, { axes: 1 })]) {
      expect([result.isView, result.isContiguous]).toEqual([false, true]);
    }
  }),
);

test(
  "a broadcast axis too long for the kernels is refused",
  scoped(() => {
    const long = nd.full([], 1).view(new Layout([1, 2 ** 32 + 1], [0, 0], "c"));
    expect(() => nd.matmul(long, long.transpose())).toThrow(ndError("limit", /^matmul: .* got 4294967297/));
    expect(() => nd.svdvals(long)).toThrow(ndError("limit", /^svdvals: /));
  }),
);

test(
  "errors name the function and the values",
  scoped(() => {
    const a = nd.zeros([2, 3]);
    for (const [call, code, message] of [
      [() => nd.matmul(a, a), "shape", /matmul: shapes \[2, 3\] and \[2, 3\].*3 columns meet 2 rows/],
      [() => nd.matmul(a, nd.zeros([])), "shape", /matmul: .*at least one axis/],
      [
        () => nd.matmul(nd.zeros([2, 1, 1]), nd.zeros([3, 1, 1])),
        "shape",
        /matmul: .*\[2\] and \[3\] do not broadcast/,
      ],
      [() => nd.matmul(a, "1, 2, 3"), "argument", /matmul: b must be an ndwasm array/],
      [() => nd.dot(a, nd.zeros(3), { out: a }), "shape", /dot: out has shape \[2, 3\]/],
      [() => nd.outer(a, a, { out: a }), "shape", /outer: out has shape/],
      [
        () => nd.tensordot(a, a, { axes: 1 }),
        "shape",
        /tensordot: axes \[1\] of shape \[2, 3\] do not match axes \[0\]/,
      ],
      [
        () =>
          nd.tensordot(a, a, {
            axes: [
              [0, 0],
              [0, 1],
            ],
          }),
        "index",
        /tensordot: an axis is repeated/,
      ],
      [() => nd.tensordot(a, a, { axes: 3 }), "argument", /tensordot: axes.* from 0 to 2, got 3/],
      [() => nd.einsum("ij,ji", a, a), "shape", /einsum: "j" is both 3 and 2 long/],
      [() => nd.einsum("ijk", a), "shape", /einsum: "ijk" does not fit operand 0/],
      [() => nd.einsum("i1", a), "argument", /einsum: a term is letters/],
      [() => nd.einsum("ij,jk", a), "argument", /takes 2 operands, got 1/],
      [() => nd.einsum("ij", a, { optimize: true }), "argument", /einsum: unknown option "optimize"/],
      [() => nd.einsum(Array(65).fill("ij").join(), ...Array(65).fill(a)), "limit", /at most 64 operands/],
      [() => nd.trace(a, { axis2: 0 }), "index", /trace: axis1 and axis2 are both axis 0/],
    ]) {
      expect(call).toThrow(ndError(code, message));
    }
  }),
);
