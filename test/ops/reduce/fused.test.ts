// Reductions in generated loops, against their kernels.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";

const DTYPES = ["bool", "int8", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64"];
const NAMES = ["sum", "prod", "mean", "var", "std", "min", "max", "any", "all", "countNonzero", "argmin", "argmax"];
const TOLERANCES = { float16: 2e-3, float32: 1e-5, float64: 1e-13 };

/** A reduction alone keeps its kernel, so it is given a map to fuse with. */
function expectAsEager(name, a, options) {
  const f = (x) => nd[name](nd.maximum(x, x), options);
  const compiled = nd.compile(f);
  expect(compiled.explain(a)).toMatch(/^2 ops in 1 kernel\b/);
  const [actual, expected] = [compiled(a), f(a)];
  const close = nd.isclose(actual, expected, { rtol: TOLERANCES[expected.dtype] ?? 0, atol: 0, equalNan: true });
  const same = expected.dtype in TOLERANCES ? close : nd.equal(actual, expected);
  expect([actual.dtype, actual.shape]).toEqual([expected.dtype, expected.shape]);
  expect(nd.all(same).item(), `${name} of ${a.dtype}: ${actual}, not ${expected}`).toBe(true);
}

test.each(NAMES)("%s of every dtype", (name) => {
  nd.scope(() => {
    const values = nd.defaultRng(5).integers([3, 37], { low: 0, high: 4 });
    for (const dtype of DTYPES) {
      for (const axis of [0, 1]) expectAsEager(name, values.astype(dtype), { axis, keepDims: axis === 0 });
    }
  });
});

test.each(NAMES)("%s with NaN, infinities and ties", (name) => {
  nd.scope(() => {
    const rows = [
      [1, NaN, 2, NaN],
      [Infinity, 1, Infinity, 2],
      [-Infinity, 1, Infinity, 0],
      [0, 0, 0, 0],
    ];
    for (const dtype of ["float32", "float64"])
      expectAsEager(name, nd.tile(nd.array(rows, { dtype }), [1, 9]), { axis: 1 });
  });
});

test.each(["sum", "prod"])("%s wraps", (name) => {
  nd.scope(() => {
    expectAsEager(name, nd.full([40], 2n ** 62n + 3n), {});
    expectAsEager(name, nd.full([40], 101, { dtype: "int8" }), { dtype: "int8" });
  });
});

test.each([
  ["float32", [-120, -70, -40, -31, 0, 45, 47, 62, 100, 127]],
  ["float64", [-1000, -520, -290, 0, 310, 510, 900, 1023]],
])("means and variances of %s keep their range", (dtype, exponents) => {
  nd.scope(() => {
    const scales = nd.array(
      exponents.map((exponent) => [2 ** exponent]),
      { dtype: "float64" },
    );
    const rows = nd.multiply(nd.defaultRng(2).uniform([1, 300], { low: -0.5, high: 1.9 }), scales).astype(dtype);
    for (const name of ["mean", "std"]) expectAsEager(name, rows, { axis: 1 });
    // Below these a variance is subnormal, and has too few digits to compare.
    expectAsEager("var", rows.slice("2:"), { axis: 1, ddof: 1 });
  });
});
