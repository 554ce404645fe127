import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { ndError, scoped } from "../../support/helpers.js";

test.each(["full", "same", "valid"])(
  "sliding products have second derivatives in the mode %s",
  scoped((mode) => {
    const random = nd.defaultRng(1);
    for (const f of [nd.convolve, nd.correlate]) {
      for (const lengths of [
        [7, 4],
        [2, 5],
      ]) {
        expectGradients(
          (a, v) => f(a, v, { mode }),
          lengths.map((length) => random.normal([length])),
        );
      }
    }
  }),
);

test(
  "complex vectors slide, and correlate conjugates the second",
  scoped(() => {
    const [a, v] = [nd.complex([1, 2], [1, 0]), nd.complex([0, 3], [1, -1])];
    const parts = (z) => [...z.toTypedArray()].map((part) => part + 0);
    expect(parts(nd.convolve(a, v))).toEqual([-1, 1, 4, 4, 6, -2]);
    expect(parts(nd.correlate(a, v))).toEqual([7, 1]);
    expect(parts(nd.convolve(a, [2]))).toEqual([2, 2, 4, 0]);
    expect(parts(nd.correlate([2], v))).toEqual([6, 2, 0, -2]);
  }),
);

test(
  "a long float32 sum keeps its digits",
  scoped(() => {
    const tenths = nd.full([200_040], 0.1, { dtype: "float32" });
    const sums = nd.correlate(tenths, nd.ones([200_000], { dtype: "float32" }));
    expect(nd.max(nd.abs(nd.subtract(sums, 20_000))).item()).toBeLessThan(0.2);
  }),
);

test(
  "windows are exactly symmetric, and never negative",
  scoped(() => {
    for (const window of [nd.hanning(50), nd.hamming(51), nd.blackman(50), nd.bartlett(51), nd.kaiser(50, 700)]) {
      expect(window.toArray()).toEqual(window.toArray().reverse());
      expect(nd.min(window).item()).toBeGreaterThanOrEqual(0);
    }
    expect(() => nd.kaiser(5, 720)).toThrow(ndError("argument", /beta must be at most 700/));
  }),
);

test(
  "unwrap builds up no error over many turns",
  scoped(() => {
    const line = nd.multiply(nd.arange(100_000), 2.5);
    expect(nd.max(nd.abs(nd.subtract(nd.unwrap(nd.mod(line, 2 * Math.PI)), line))).item()).toBeLessThan(1e-10);
  }),
);
