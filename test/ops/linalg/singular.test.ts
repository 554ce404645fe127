// Matrices that are singular to within rounding, beside those that only look it.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { ndError, scoped } from "../../support/helpers.js";

const SIZES = [2, 3, 4, 5, 8, 13, 40, 150];
const trialsOf = (n) => (n < 20 ? 150 : 8);
const largest = (a) => nd.max(nd.abs(a)).item();

function expectSingular(a) {
  expect(() => nd.inv(a)).toThrow(ndError("singular", /^inv: .*lstsq/));
  expect(() => nd.solve(a, nd.ones(a.shape[0]))).toThrow(ndError("singular", /^solve: /));
}

/** A column of powers of ten, up to `digits` either way. */
const scales = (rng, n, digits) => nd.power(10, rng.uniform([n, 1], { low: -digits, high: digits }));

test(
  "evenly spaced elements are singular, and so is a matrix with such a block",
  scoped(() => {
    const nine = nd.arange(1, 10).reshape([3, 3]);
    for (const a of [nine, nine.astype("float32"), nine.astype("int8"), nine.transpose()]) expectSingular(a);
    for (const factor of [0.1, 1 / 3, 1e300, 1e-300]) expectSingular(nd.multiply(nine, factor));
    const blocks = nd.multiply(nd.eye(60), 1e-40);
    nd.copyTo(blocks.slice("20:23", "20:23"), nd.multiply(nine, 0.1));
    expectSingular(blocks);
  }),
);

test.each(SIZES)("a product of too low a rank is singular at any scale, with %i rows", (n) => {
  const rng = nd.defaultRng(n);
  for (let trial = 0; trial < trialsOf(n); trial++) {
    nd.scope(() => {
      const rank = trial % 2 ? n - 1 : Math.ceil(n / 2);
      const draw = (shape) => (trial % 3 ? rng.normal(shape) : rng.integers(shape, { low: -9, high: 10 }));
      const a = nd.matmul(draw([n, rank]), draw([rank, n]));
      expectSingular(a);
      expectSingular(nd.multiply(a, scales(rng, n, 100)));
      expectSingular(nd.multiply(a, scales(rng, n, 100).transpose()));
    });
  }
});

test.each(SIZES)("badly scaled rows and columns still invert, with %i rows", (n) => {
  const rng = nd.defaultRng(n);
  for (let trial = 0; trial < trialsOf(n); trial++) {
    nd.scope(() => {
      const a = nd.qr(rng.normal([n, n])).q;
      const [rows, columns] = [scales(rng, n, trial % 3 ? 70 : 0), scales(rng, n, trial % 2 ? 70 : 0)];
      const inverse = nd.inv(nd.multiply(nd.multiply(a, rows), columns.transpose()));
      const unscaled = nd.multiply(nd.multiply(inverse, columns), rows.transpose());
      expect(largest(nd.subtract(unscaled, a.transpose()))).toBeLessThan(1e-10);
    });
  }
});

test(
  "triangles, extreme scales and a few right digits are not singular",
  scoped(() => {
    for (const a of [
      "1e-300 0 0 0 1 0 0 0 1e300",
      "1 1e20 0 0 1 1e20 0 0 1",
      "1 0 0 1e20 1 0 0 1e20 1",
      "1 1e20 1e20 1 1 0 1 0 1",
      "1e200 1e-200 0 1e200 2e-200 0 0 0 1",
      "1 1 0 1 1.00000000000001 0 0 0 1",
    ].map((text) => nd.array(text.split(" ").map(Number), { shape: [3, 3] }))) {
      const inverse = nd.inv(a);
      const error = nd.abs(nd.subtract(nd.matmul(a, inverse), nd.eye(3)));
      const bound = nd.multiply(nd.matmul(nd.abs(a), nd.abs(inverse)), 1e-14);
      expect(nd.all(nd.lessEqual(error, bound)).item(), String(a)).toBe(true);
    }
    const hilbert = (n) => nd.divide(1, nd.add(nd.arange(1, n + 1), nd.arange(n).slice(":", null)));
    expect(nd.inv(hilbert(10)).get([0, 0])).toBeCloseTo(100, 1);
    expectSingular(hilbert(14));
    const rng = nd.defaultRng(1);
    const [u, v] = [0, 1].map(() => nd.qr(rng.normal([300, 300])).q);
    const values = nd.ones(300);
    values.set(-1, 1e-12);
    expect(nd.norm(nd.inv(nd.matmul(nd.multiply(u, values), v))).item() / 1e12).toBeCloseTo(1, 2);
  }),
);

test(
  "the cutoff of pinv grows with the matrix",
  scoped(() => {
    const a = nd.tile(nd.array([1, 1, 0, 1, 0, 1], { shape: [2, 3] }), [600, 1]);
    for (const inverse of [nd.pinv(a), nd.pinv(a.transpose()).transpose()])
      expect(largest(nd.subtract(nd.multiply(inverse.slice(":", 0), 1800), nd.array([1, 2, -1])))).toBeLessThan(1e-11);
  }),
);

test.each(SIZES)("the Laplacian of a sparse graph is singular, with %i rows", (n) => {
  const rng = nd.defaultRng(n);
  for (let trial = 0; trial < trialsOf(n); trial++) {
    nd.scope(() => {
      const kept = nd.logicalOr(nd.less(rng.uniform([n, n]), 1 / n), nd.eye(n, { k: 1 }));
      const edges = nd.multiply(kept, rng.uniform([n, n]));
      const weights = nd.multiply(nd.add(edges, edges.transpose()), nd.subtract(1, nd.eye(n)));
      expectSingular(nd.subtract(nd.diag(nd.sum(weights, { axis: 1 })), weights));
    });
  }
});
