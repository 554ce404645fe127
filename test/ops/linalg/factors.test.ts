import { describe, expect, test } from "vitest";
import { TYPES } from "../../../src/dtype.js";
import * as nd from "../../../src/index.js";
import { packedLayout } from "../../../src/layout/layout.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import {
  DTYPES,
  expectClose,
  LAYOUTS,
  ndError,
  randomArray,
  scoped,
  seeded,
  useMemoryLimit,
  useThreads,
} from "../../support/helpers.js";

const EXTENTS = [0, 1, 2, 3, 3, 4, 5, 8, 9, 13, 17, 34];
const ANY_DTYPE = [...DTYPES.filter((dtype) => dtype !== "bool"), ...Array(5).fill(["float64", "float32"]).flat()];

function stackOf(draw) {
  return draw.chance(0.6) ? [] : draw.shape({ maxRank: 2, maxSize: 6 });
}

/** A heavy, uneven diagonal keeps the problem well conditioned and its values apart, so that answers can be compared. */
function matrices(draw, { stack = stackOf(draw), m = draw.pick(EXTENTS), n = draw.pick(EXTENTS), shift = 0 } = {}) {
  const values = (index, dtype) => {
    const [row, column] = [Math.floor(index / n) % m, index % n];
    return (row + shift) % m === column ? 25 + 3 * row : draw.element(dtype, [-2, 2]);
  };
  // A broadcast would repeat a row or a column.
  const layout = draw.pick(Object.keys(LAYOUTS));
  return draw.array({ dtypes: ANY_DTYPE, shape: [...stack, m, n], values, layout });
}

function squares(draw, options = {}) {
  const n = draw.pick(EXTENTS);
  return matrices(draw, { m: n, n, ...options });
}

/** With the heavy elements off the diagonal, rows have to be swapped. */
const pivoting = (draw) => ({ a: squares(draw, { shift: draw.integer(0, 3) }) });

function row(numpy, inputs, ours, scale = "1", float64 = 2000) {
  return {
    numpy,
    inputs,
    ours,
    scale,
    trials: 50,
    signedZeros: false,
    tolerance: (dtype) => (dtype === "float64" ? float64 : 2),
  };
}

agreeWithNumpy(
  {
    solve: row(
      "np.linalg.solve(a, b)",
      (draw) => {
        const stack = stackOf(draw);
        const a = squares(draw, { stack: draw.broadcastable(stack), shift: draw.integer(0, 3) });
        const n = a.shape.at(-1);
        const shape = draw.chance(0.3) ? [n] : [...draw.broadcastable(stack), n, draw.pick(EXTENTS)];
        return { a, b: draw.array({ dtypes: ANY_DTYPE, shape, values: "moderate" }) };
      },
      ({ a, b }) => nd.solve(a, b),
      "0.01",
    ),
    inv: row("np.linalg.inv(a)", pivoting, ({ a }) => nd.inv(a), "0.01"),
    det: row("np.linalg.det(a)", pivoting, ({ a }) => nd.det(a)),
    slogdet: row("np.linalg.slogdet(a)", pivoting, ({ a }) => nd.slogdet(a)),
    cholesky: row(
      "np.linalg.cholesky(a, upper=upper)",
      (draw) => ({ a: squares(draw), upper: draw.chance() }),
      ({ a, upper }) => nd.cholesky(a, { upper }),
    ),
    qr: row(
      "np.linalg.qr(a, mode)",
      (draw) => ({ a: matrices(draw), mode: draw.pick(["reduced", "complete", "r"]) }),
      ({ a, mode }) => nd.qr(a, { mode }),
    ),
    eigvalsh: row(
      "np.linalg.eigvalsh(a, uplo)",
      (draw) => ({ a: squares(draw), uplo: draw.pick(["L", "U"]) }),
      ({ a, uplo }) => nd.eigvalsh(a, { uplo }),
    ),
    "eigh, up to signs": row(
      "map_abs(np.linalg.eigh(a, uplo))",
      (draw) => ({ a: squares(draw), uplo: draw.pick(["L", "U"]) }),
      ({ a, uplo }) => Object.values(nd.eigh(a, { uplo })).map((part) => nd.abs(part)),
    ),
    svdvals: row(
      "np.linalg.svdvals(a)",
      (draw) => ({ a: matrices(draw) }),
      ({ a }) => nd.svdvals(a),
    ),
    "svd, up to signs": row(
      "map_abs(np.linalg.svd(a, full_matrices=False))",
      (draw) => ({ a: matrices(draw) }),
      ({ a }) => Object.values(nd.svd(a, { fullMatrices: false })).map((part) => nd.abs(part)),
    ),
    lstsq: row(
      "np.linalg.lstsq(a, b, rcond)",
      (draw) => {
        const a = matrices(draw, { stack: [] });
        const shape = draw.chance() ? [a.shape[0]] : [a.shape[0], draw.integer(1, 5)];
        return {
          a,
          b: draw.array({ dtypes: ANY_DTYPE, shape, values: "moderate" }),
          rcond: draw.pick([undefined, 0.77]),
        };
      },
      ({ a, b, rcond }) => {
        const result = nd.lstsq(a, b, { rcond });
        return { ...result, rank: nd.array(result.rank, { dtype: "int32" }) };
      },
    ),
    pinv: row(
      "np.linalg.pinv(a, rcond or max(a.shape[-2:]) * 2.0 ** -52)",
      (draw) => ({
        a: matrices(draw, { m: draw.integer(1, 12), n: draw.integer(1, 12) }),
        rcond: draw.pick([undefined, 0.77]),
      }),
      ({ a, rcond }) => nd.pinv(a, { rcond }),
      "0.1",
    ),
  },
  "def map_abs(parts): return tuple(map(np.abs, parts))",
);

function matrixOf(m, n, element) {
  const values = Float64Array.from({ length: m * n }, (_, index) => element(Math.floor(index / n), index % n));
  return nd.array(values, { shape: [m, n] });
}

const identity = (n) => matrixOf(n, n, (i, j) => Number(i === j));
const largestIn = (a) => a.toTypedArray().reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);

/** Equal to within rounding, on the scale of the larger of `expected` and `scale`. */
function expectNear(actual, expected, scale = largestIn(expected)) {
  expect(actual.shape).toEqual(expected.shape);
  const tolerance = 8 * (Math.max(0, ...expected.shape) + 2) * Number.EPSILON * scale;
  expectClose(actual.toTypedArray(), expected.toTypedArray(), tolerance);
}

function expectOrthonormalColumns(q) {
  expectNear(nd.matmul(q.transpose(), q), identity(q.shape[1]));
}

function expectAscending(values) {
  expect([...values]).toEqual([...values].sort((a, b) => a - b));
}

const random = seeded(7);
const noise = () => random() * 2 - 1;

/** Matrices that trouble the iterations: repeated, zero and widely spread values, and scales whose squares do not fit. */
const KINDS = {
  random: noise,
  zero: () => 0,
  ones: () => 1,
  identity: (i, j) => Number(i === j),
  "rank two": (i, j) => i + j,
  hilbert: (i, j) => 1 / (i + j + 1),
  "graded down": (i, j) => noise() * 1e-3 ** (i + j),
  "graded up": (i, j) => noise() * 10 ** (i + j - 300),
  wilkinson: (i, j) => (i === j ? Math.abs(i - 10) : Number(Math.abs(i - j) === 1)),
  "zero diagonal": (i, j) => Number(Math.abs(i - j) === 1),
  nilpotent: (i, j) => Number(j === i + 1),
  sparse: () => (random() < 0.1 ? Math.round(noise() * 2) : 0),
  huge: () => noise() * 1e300,
  tiny: () => noise() * 1e-300,
};
// biome-ignore format: a list
const SHAPES = [[0, 0], [3, 0], [0, 3], [1, 1], [2, 2], [3, 3], [1, 9], [9, 1], [6, 6], [7, 8], [13, 14], [21, 21], [70, 41], [33, 100], [97, 97]];

describe.each(Object.entries(KINDS))("the factors of %s matrices multiply back", (_, element) => {
  test(
    "qr",
    scoped(() => {
      for (const [m, n] of SHAPES) {
        for (const mode of ["reduced", "complete"]) {
          const a = matrixOf(m, n, element);
          const { q, r } = nd.qr(a, { mode });
          expect(r.toArray().every((line, i) => line.every((value, j) => j >= i || value === 0))).toBe(true);
          expectOrthonormalColumns(q);
          expectNear(nd.matmul(q, r), a);
        }
      }
    }),
  );

  test(
    "eigh",
    scoped(() => {
      for (const [n] of SHAPES) {
        const half = matrixOf(n, n, element);
        const a = nd.add(half, half.transpose());
        const { eigenvalues, eigenvectors } = nd.eigh(a);
        expectAscending(eigenvalues.data);
        expectOrthonormalColumns(eigenvectors);
        expectNear(
          nd.matmul(nd.multiply(eigenvectors, eigenvalues), eigenvectors.transpose()),
          a,
          largestIn(eigenvalues),
        );
        expect(nd.eigvalsh(a).toArray()).toEqual(eigenvalues.toArray());
      }
    }),
  );

  test(
    "svd",
    scoped(() => {
      for (const [m, n] of SHAPES) {
        const a = matrixOf(m, n, element);
        const { u, s, vh } = nd.svd(a);
        expect([u.shape, vh.shape]).toEqual([
          [m, m],
          [n, n],
        ]);
        expectAscending([0, ...s.toTypedArray().reverse()]);
        expectOrthonormalColumns(u);
        expectOrthonormalColumns(vh);
        const kept = `:${s.size}`;
        expectNear(nd.matmul(nd.multiply(u.slice(":", kept), s), vh.slice(kept)), a, largestIn(s));
      }
    }),
  );
});

test(
  "solve, inv and cholesky multiply back at every size around the recursion's splits",
  scoped(() => {
    for (const n of [...Array(36).keys(), 63, 65, 150]) {
      const a = randomArray(random, [n, n]);
      const b = randomArray(random, [n, 3]);
      const x = nd.solve(a, b);
      expectNear(nd.matmul(a, x), b, largestIn(x));
      const inverse = nd.inv(a);
      expectNear(nd.matmul(a, inverse), identity(n), largestIn(inverse));
      const positive = nd.add(nd.matmul(a, a.transpose()), identity(n));
      const l = nd.cholesky(positive);
      expectNear(nd.matmul(l, l.transpose()), positive);
    }
  }),
);

test(
  "a determinant survives partial products that would overflow",
  scoped(() => {
    const diagonal = (...values) => matrixOf(values.length, values.length, (i, j) => (i === j ? values[i] : 0));
    expect(nd.det(diagonal(2 ** 900, 2 ** 900, -(2 ** -1070), 2 ** -729)).item()).toBe(-2);
    expect(nd.det(diagonal(1e200, 1e200)).item()).toBe(Infinity);
    expect(nd.slogdet(diagonal(1e200, -1e200)).logabsdet.item()).toBeCloseTo(400 * Math.LN10, 10);
    expect(Object.values(nd.slogdet(diagonal(1, 0))).map((part) => part.item())).toEqual([0, -Infinity]);
    expect(
      nd
        .det(
          nd.array([
            [true, false],
            [true, true],
          ]),
        )
        .item(),
    ).toBe(1);
  }),
);

test(
  "lstsq gives the shortest answer when the columns are dependent",
  scoped(() => {
    const { x, rank, residuals } = nd.lstsq(nd.full([3, 2], 1), nd.array([1, 2, 3]));
    expectClose(x.toArray(), [1, 1], 1e-15);
    expect([rank, residuals.shape]).toEqual([1, [0]]);
  }),
);

test(
  "lstsq and pinv are right where a norm overflows",
  scoped(() => {
    const huge = 2 ** 1023;
    const square = nd.lstsq(nd.full([2, 2], huge), nd.full(2, huge));
    expectClose(square.x.toArray(), [0.5, 0.5], 1e-15);
    expect([square.rank, square.s.get(0)]).toEqual([1, Infinity]);
    const sides = nd.stack([nd.full(4, huge), nd.array([1, 1, 3, 3])], { axis: 1 });
    const tall = nd.lstsq(nd.ones([4, 1]), sides);
    const found = [tall.x.get([0, 0]) / huge, tall.x.get([0, 1]), tall.residuals.get(1), tall.s.get(0)];
    expectClose(found, [1, 2, 4, 2], 1e-15);
    const inverses = nd.pinv(nd.stack([identity(2), nd.full([2, 2], huge)]));
    expectClose([inverses.get([0, 0, 0]), inverses.get([1, 0, 0]) * huge], [1, 0.25], 1e-14);
  }),
);

test(
  "NaN spreads through the direct methods, and the iterations refuse it",
  scoped(() => {
    for (const n of [2, 40]) {
      const a = identity(n);
      a.set([-1, 0], Number.NaN);
      for (const result of [nd.det(a), nd.inv(a), nd.solve(a, a), nd.qr(a).r])
        expect(result.data.some(Number.isNaN)).toBe(true);
      expect(() => nd.cholesky(a)).toThrow(ndError("singular", /not positive definite/));
      for (const bad of [Number.NaN, -Infinity]) {
        a.set([-1, 0], bad);
        for (const name of ["eigh", "eigvalsh", "svd", "svdvals", "pinv"]) {
          expect(() => ({ ...nd })[name](a)).toThrow(
            ndError("argument", new RegExp(`^${name}: .* holds a NaN or an infinity`)),
          );
        }
        expect(nd.eigvalsh(a, { uplo: "U" }).toArray()).toEqual(Array(n).fill(1));
      }
    }
  }),
);

test("a failure names the first matrix at fault, and leaks nothing", async () => {
  await useThreads(3);
  using stack = nd.zeros([30, 40, 3, 3]);
  nd.scope(() => {
    nd.copyTo(stack, identity(3));
    for (const index of [
      [29, 39],
      [17, 5],
      [17, 30],
    ])
      stack.set([...index, 2, 2], 0);
  });
  expect(() => nd.inv(stack)).toThrow(
    ndError("singular", /^inv: the 3×3 matrix at index \[17, 5\] of the stack is singular; lstsq/),
  );
  expect(() => nd.solve(stack, stack)).toThrow(ndError("singular", /^solve: .*\[17, 5\]/));
  expect(() => nd.cholesky(stack)).toThrow(ndError("singular", /^cholesky: .*\[17, 5\].* not positive definite/));
});

test(
  "errors name the function and the values",
  scoped(() => {
    const a = identity(2);
    for (const [call, code, message] of [
      [() => nd.inv(nd.zeros([2, 3])), "shape", /inv: expected square matrices, got shape \[2, 3\]/],
      [() => nd.svd(nd.zeros(3)), "shape", /svd: expected a matrix.*\[3\]/],
      [() => nd.solve(a, nd.zeros(3)), "shape", /solve: .*needs 2 rows, got shape \[3\]/],
      [() => nd.solve(a, nd.zeros([])), "shape", /solve: .*needs 2 rows/],
      [() => nd.lstsq(a, nd.zeros(3)), "shape", /lstsq: .*\[2, 2\] and \[3\]/],
      [() => nd.pinv(a, { rcond: -1 }), "argument", /pinv: rcond must not be negative/],
      [() => nd.det(a.astype("float16")), "dtype", /det: float16 is not supported/],
      [() => nd.qr(a, { mode: "raw" }), "argument", /qr: mode must be one of/],
      [() => nd.eigh(a, { UPLO: "U" }), "argument", /eigh: unknown option "UPLO"/],
      [() => nd.cholesky({}), "argument", /cholesky: a must be an ndwasm array/],
    ]) {
      expect(call).toThrow(ndError(code, message));
    }
  }),
);

test("addresses above 2 GiB give the same results and the same errors", () => {
  const run = () =>
    nd.scope(() => {
      const a = randomArray(seeded(5), [2, 90, 90]);
      const singular = nd.multiply(a, nd.array([1, 0], { shape: [2, 1, 1] }));
      expect(() => nd.inv(singular)).toThrow(ndError("singular", /at index \[1\]/));
      const results = [
        nd.matmul(a, a),
        nd.matmul(a.slice(":", ":3"), a),
        nd.inv(a),
        nd.svd(a).u,
        nd.eigh(a).eigenvectors,
      ];
      return { address: a.address, values: results.map((result) => result.toTypedArray()) };
    });
  useMemoryLimit(2 ** 32);
  // Never written, so the host need not back it.
  const filler = nd.NDArray.allocate(TYPES.uint8, packedLayout([2 ** 31]));
  const high = run();
  filler.dispose();
  const low = run();
  expect([high.address > 2 ** 31, low.address < 2 ** 31]).toEqual([true, true]);
  for (const [index, values] of high.values.entries()) expectClose(values, low.values[index], 0);
});
