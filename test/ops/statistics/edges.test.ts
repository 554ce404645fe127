import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { expectClose, ndError, scoped } from "../../support/helpers.js";

test(
  "near points keep their digits, far from the origin and at small angles",
  scoped(() => {
    expect(
      nd
        .cdist(
          [[1e9, 1e9]],
          [
            [1e9 + 3 / 1024, 1e9 + 4 / 1024],
            [1e9, 1e9],
          ],
        )
        .toArray(),
    ).toEqual([[5 / 1024, 0]]);
    expectClose([nd.cdist([[1, 0]], [[1, 1e-10]], { metric: "cosine" }).item() / 5e-21], [1], 1e-12);
  }),
);

test.each([
  ["float32", 100],
  ["float64", 900],
])(
  "%s distances hold where their squares do not",
  scoped((dtype, exponent) => {
    const scales = [2 ** exponent, 1, 2 ** -exponent];
    const points = nd.array([...scales.map((scale) => [3 * scale, 4 * scale]), [Infinity, 0], [NaN, 1]], { dtype });
    const from = (options) => nd.cdist(nd.zeros([1, 2], { dtype }), points, options).toArray()[0];
    expect(from({})).toEqual([...scales.map((scale) => 5 * scale), Infinity, NaN]);
    expectClose(
      from({ metric: "minkowski", p: 3 })
        .slice(0, 3)
        .map((each, place) => each / scales[place]),
      Array(3).fill(Math.cbrt(91)),
      1e-5,
    );
  }),
);

test.each(["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"])(
  "%s distances have second derivatives",
  scoped((metric) => {
    const random = nd.defaultRng(1);
    expectGradients((a, b) => nd.cdist(a, b, { metric }), [random.normal([3, 2]), random.normal([2, 2])]);
  }),
);

test(
  "the gradient of many distances is worked in blocks, and is finite where points coincide",
  scoped(() => {
    const points = nd.defaultRng(1).normal([300, 8]);
    const offsets = nd.subtract(points.slice(":", null), points);
    const expected = nd.multiply(
      nd.nansum(nd.divide(offsets, nd.norm(offsets, { axis: 2, keepDims: true })), { axis: 1 }),
      2,
    );
    expectClose(
      nd
        .grad((a) => nd.sum(nd.cdist(a, a)))(points)
        .toTypedArray(),
      expected.toTypedArray(),
      1e-10,
    );
  }),
);

test(
  "a constant correlates with nothing, although its mean is rounded",
  scoped(() => {
    expect(nd.corrcoef([0.1, 0.1, 0.1], [0.7, 0.7, 0.7]).toArray().flat()).toEqual(Array(4).fill(NaN));
    const rows = nd.broadcastTo([[0.1], [0.7]], [2, 3]);
    expect(nd.corrcoef(rows).toArray().flat()).toEqual(Array(4).fill(NaN));
  }),
);

test.each([
  ["float64", [1e-310, 1e-200, 1, 1e200, 4e307]],
  ["float32", [1e-30, 1, 1e20, 1e37]],
])(
  "%s correlations hold where the squares do not",
  scoped((dtype, scales) => {
    const y = nd.array([1, 3, 2], { dtype });
    for (const scale of scales) {
      const x = nd.array([scale, 2 * scale, 3 * scale], { dtype });
      for (const matrix of [nd.corrcoef(x, y, { dtype }), nd.corrcoef(nd.stack([y, x]), { dtype })]) {
        expectClose(matrix.toTypedArray(), [1, 0.5, 0.5, 1], dtype === "float64" ? 1e-12 : 1e-6);
        expect(nd.diagonal(matrix).toArray()).toEqual([1, 1]);
      }
    }
  }),
);

test.each(["cov", "corrcoef"])(
  "%s of two vectors is that of the matrix of both, and has second derivatives",
  scoped((name) => {
    const random = nd.defaultRng(1);
    for (const length of [2, 3, 7, 8, 9, 511, 512, 513, 20_001]) {
      const both = random.normal([2, length], { loc: 1000 });
      expectClose(nd[name](both.slice(0), both.slice(1)).toTypedArray(), nd[name](both).toTypedArray(), 1e-12);
    }
    expectGradients(nd[name], [random.normal(5), random.normal(5)]);
  }),
);

test(
  "a NaN is never chosen beside an infinity",
  scoped(() => {
    expect([nd.nanargmin([NaN, Infinity]).item(), nd.nanargmax([NaN, -Infinity]).item()]).toEqual([1n, 1n]);
    expect(() => nd.nanargmax([[1], [NaN]], { axis: 1 })).toThrow(
      ndError("argument", /^nanargmax: .* nothing but NaN/),
    );
  }),
);

test(
  "without NaN, nanquantile has the bits of quantile",
  scoped(() => {
    const a = nd.array([-Infinity, -1.7e308, 1.7e308, 1.75e308, Infinity, Infinity]);
    for (const values of [a, nd.defaultRng(1).normal([30])]) {
      const shares = nd.linspace(0, 1, 41);
      expect(nd.nanquantile(values, shares).toArray()).toEqual(nd.quantile(values, shares).toArray());
    }
  }),
);

test(
  "nanstd holds where the squares overflow, and in float16 past its greatest count",
  scoped(() => {
    expectClose([nd.nanstd([3e200, NaN, -3e200]).item() / 3e200], [1], 1e-15);
    expect(nd.nanvar(nd.tile(nd.array([1, NaN, 3], { dtype: "float16" }), 50_000)).item()).toBe(1);
    expect(nd.nanvar(Int8Array.of(1, 3)).item()).toBe(1);
  }),
);

test(
  "weights that mean nothing are refused",
  scoped(() => {
    expect(() => nd.average([1, 2], { weights: [1, -1] })).toThrow(ndError("argument", /sum to zero/));
    expect(() => nd.average([[1, 2]], { weights: [1, 1] })).toThrow(ndError("shape", /the option axis/));
    expect(() => nd.cov([1, 2], { fWeights: [1, 0.5] })).toThrow(ndError("argument", /whole numbers/));
    expect(() => nd.cov([1, 2], { aWeights: [3, -1] })).toThrow(ndError("argument", /must not be negative/));
  }),
);
