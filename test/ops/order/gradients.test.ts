import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";

function check(f, shape) {
  nd.scope(() => expectGradients((a) => nd.sin(f(a)), [nd.defaultRng(3).normal(shape)]));
}

/** The gradient of the results, weighted 1, 2, 3 and so on. */
function slopesOf(f, values) {
  const loss = (a) => {
    const results = nd.ravel(f(a));
    return nd.sum(nd.multiply(results, nd.arange(1, results.size + 1)));
  };
  return nd.scope(() =>
    nd
      .grad(loss)(nd.array(values, { dtype: "float64" }))
      .toArray(),
  );
}

test.each([-1, 0, null])("sort and topk along %s", (axis) => {
  check((a) => nd.sort(a, { axis, descending: axis === 0 }), [3, 4]);
  check((a) => nd.topk(a, 2, { axis }).values, [3, 4]);
});

test.each([{}, { axis: 1 }, { axis: [2, 0], keepDims: true }])("quantiles with %j", (options) => {
  check((a) => nd.median(a, options), [2, 3, 2]);
  check(
    (a) =>
      nd.quantile(
        a,
        [
          [0, 0.3],
          [0.35, 1],
        ],
        options,
      ),
    [2, 3, 2],
  );
  check((a) => nd.percentile(a, 40, { ...options, method: "higher" }), [2, 3, 2]);
});

test("unique", () => check(nd.unique, [2, 3]));

test("equal elements keep their order", () => {
  expect(slopesOf(nd.sort, [5, 1, 5])).toEqual([2, 1, 3]);
  expect(slopesOf((a) => nd.topk(a, 1).values, [5, 1, 5])).toEqual([1, 0, 0]);
  expect(slopesOf(nd.median, [5, 1, 5, 9])).toEqual([0.5, 0, 0.5, 0]);
  expect(slopesOf(nd.unique, [5, 1, 5])).toEqual([2, 1, 0]);
});

test("a median of NaN gives NaN to the middle element", () => {
  expect(slopesOf(nd.median, [1, NaN, 2])).toEqual([0, 0, NaN]);
});

test("a weight has the slope of its bin", () => {
  expect(slopesOf((weights) => nd.bincount([2, 0, 2], { weights }), [1, 1, 1])).toEqual([3, 1, 3]);
  for (const options of [{ bins: 2, range: [0, 2] }, { bins: [0, 1, 2] }]) {
    const counts = (weights) => nd.histogram(nd.array([-1, 0, 1, 2, 3, NaN]), { ...options, weights }).counts;
    expect(slopesOf(counts, [1, 1, 1, 1, 1, 1])).toEqual([0, 1, 2, 2, 0, 0]);
  }
});

test("a density, by its weights and by its edges", () => {
  const density = (weights, bins) => nd.histogram(nd.array([0.5, 1.5, 2.5]), { bins, weights, density: true });
  nd.scope(() => expectGradients(density, [nd.array([1.5, 2, 3]), nd.array([0.1, 1, 3])]));
});

test("edges that follow the elements are refused, not given a slope of zero", () => {
  expect(() => slopesOf((a) => nd.histogram(a).edges, [1, 2])).toThrow(/carries a gradient/);
});
