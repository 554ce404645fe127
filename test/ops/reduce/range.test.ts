// Results that are in range although their squares or sums are not. NumPy works in long double, which holds both.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { scoped } from "../../support/helpers.js";

const MAGNITUDES = { float32: [1e-36, 1e-22, 1, 1e18, 1e20, 1e37], float64: [1e-305, 1e-160, 1, 1e153, 1e200, 5e306] };

function inputs(draw) {
  const dtype = draw.pick(["float32", "float64"]);
  const magnitudes = [draw.pick(MAGNITUDES[dtype]), draw.pick(MAGNITUDES[dtype])];
  const values = () => draw.integer(0, 30) * draw.pick(magnitudes);
  return { a: draw.array({ dtype, shape: [draw.integer(1, 4), draw.integer(1, 9)], values }), axis: draw.pick([0, 1]) };
}

const row = (name, numpy = `np.${name}(a, axis)`, more = () => ({})) => ({
  inputs: (draw) => ({ ...inputs(draw), ...more(draw) }),
  ours: ({ a, ...options }, extra) => nd[name](a, { ...options, ...extra }),
  numpy: `np.asarray((lambda a: ${numpy})(a.astype(np.longdouble))).astype(a.dtype)`,
  tolerance: 16,
  trials: 200,
  out: true,
});

agreeWithNumpy({
  norm: row("norm", "np.linalg.norm(a, ord, axis)", (draw) => ({ ord: draw.pick([undefined, 2, 3, 8, 1.5, -1, -2]) })),
  "norm of a matrix": row("norm", "np.linalg.norm(a)", () => ({ axis: undefined })),
  mean: row("mean"),
  nanmean: row("nanmean"),
  std: { ...row("std"), scale: "np.abs(a).max(axis)" },
});

test.each([
  ["float32", 2 ** 66],
  ["float32", 2 ** -100],
  ["float32", 2 ** -149],
  ["float64", 2 ** 600],
  ["float64", 2 ** -1074],
])("a triangle of 3, 4 and 5 in %s, times %d", (dtype, unit) =>
  nd.scope(() => {
    const a = nd.array([3 * unit, 4 * unit, 0, 0, 3, 4, Infinity, 1, NaN, unit], { dtype, shape: [5, 2] });
    expect(nd.norm(a.slice(0)).item()).toBe(5 * unit);
    expect(nd.std(nd.array([unit, -unit], { dtype })).item()).toBe(unit);
    expect(nd.norm(a, { axis: 1, out: a.slice(":", 0) }).toArray()).toEqual([5 * unit, 0, 5, Infinity, NaN]);
  }),
);

test(
  "means, medians and variances near the largest float are finite",
  scoped(() => {
    for (const [dtype, huge] of [
      ["float32", 2 ** 127],
      ["float64", 2 ** 1023],
    ]) {
      const a = nd.array([huge, 1.5 * huge], { dtype });
      for (const middle of [nd.mean(a), nd.median(a), nd.nanmean(nd.pad(a, 1, { constantValues: NaN }))])
        expect(middle.item()).toBe(1.25 * huge);
      const root = Math.sqrt(huge / 2);
      expect(nd.var(nd.tile(nd.array([root, -root], { dtype }), 8)).item()).toBe(huge / 2);
      expect(nd.median(nd.array([-1.5 * huge, huge], { dtype })).item()).toBe(-0.25 * huge);
    }
    expect(nd.norm(nd.array([300, 400], { dtype: "float16" }), { ord: 3 }).item()).toBe(449.75);
  }),
);
