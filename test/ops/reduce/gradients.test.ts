import { describe, expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";

const sample = (...shape) => nd.defaultRng(7).normal(shape);

function slopesOf(f, values, dtype = "float64") {
  return nd.scope(() =>
    nd
      .grad((a) => nd.sum(f(a)))(nd.array(values, { dtype }))
      .toArray(),
  );
}

function check(f, make) {
  nd.scope(() => expectGradients(f, [make()]));
}

describe("against central differences", () => {
  const names = [
    "sum",
    "nansum",
    "mean",
    "nanmean",
    "prod",
    "min",
    "max",
    "nanmin",
    "nanmax",
    "var",
    "std",
    "norm",
    "logsumexp",
  ];
  test.each(names)("%s", (name) => {
    for (const options of [{}, { axis: 1 }, { axis: [2, 0], keepDims: true }]) {
      check(
        (a) => nd.sin(nd[name](a, options)),
        () => sample(2, 3, 2),
      );
    }
  });

  test.each(["var", "std"])("%s of a sample", (name) => {
    check(
      (a) => nd[name](a, { axis: 0, ddof: 1 }),
      () => sample(4, 2),
    );
  });

  test.each([1, 2, 3, 0.5, -2, Infinity, -Infinity])("the vector norm %s", (ord) => {
    check(
      (a) => nd.square(nd.norm(a, { ord, axis: 0 })),
      () => sample(3, 2),
    );
  });

  test.each(["fro", 1, -1, Infinity, -Infinity])("the matrix norm %s", (ord) => {
    check(
      (a) => nd.square(nd.norm(a, { ord, axis: [2, 1] })),
      () => sample(2, 3, 2),
    );
  });

  test.each(["softmax", "logSoftmax", "cumsum", "cumprod"])("%s", (name) => {
    for (const axis of [null, 0, -1])
      check(
        (a) => nd.sin(nd[name](a, { axis })),
        () => sample(2, 5),
      );
  });

  test.each(["prod", "cumprod"])("%s through zeros", (name) => {
    const rows = [
      [2, 0, 3, -1, 0.5, 2, 1.5],
      [0, 2, 0, 1, 3, -2, 1],
    ];
    check(
      (a) => nd[name](a, { axis: 1 }),
      () => nd.array(rows, { dtype: "float64" }),
    );
  });
});

describe("by value", () => {
  test("ties share", () => {
    expect(slopesOf(nd.max, [3, 1, 3])).toEqual([0.5, 0, 0.5]);
    expect(slopesOf(nd.nanmin, [1, NaN, 1, 2])).toEqual([0.5, 0, 0.5, 0]);
    expect(slopesOf((a) => nd.norm(a, { ord: Infinity }), [-3, 1, 3])).toEqual([-0.5, 0, 0.5]);
  });

  test("a NaN that is left out has no slope, and one that is the result spoils them all", () => {
    expect(slopesOf(nd.nansum, [1, NaN])).toEqual([1, 0]);
    expect(slopesOf(nd.nanmean, [1, NaN, 2])).toEqual([0.5, 0, 0.5]);
    expect(slopesOf(nd.nanmax, [NaN, NaN])).toEqual([0, 0]);
    expect(slopesOf(nd.max, [1, NaN])).toEqual([NaN, NaN]);
  });

  test("a count is flat", () => {
    expect(slopesOf((a) => nd.norm(a, { ord: 0 }), [2, 0])).toEqual([0, 0]);
  });

  test("large elements lose nothing", () => {
    expect(slopesOf(nd.logsumexp, [1e20, 1e20])).toEqual([0.5, 0.5]);
    expect(slopesOf(nd.norm, [3 * 2 ** 900, 4 * 2 ** 900])).toEqual([0.6, 0.8]);
  });

  test("float16 takes a count that it cannot hold", () => {
    expect(slopesOf(nd.mean, new Float32Array(2 ** 17), "float16")[0]).toBe(2 ** -17);
  });

  test.each(["sum", "prod", "mean", "cumprod", "softmax"])("%s of no elements", (name) => {
    expect(slopesOf(nd[name], [])).toEqual([]);
  });
});
