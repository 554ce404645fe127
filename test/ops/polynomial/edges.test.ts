import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectClose, ndError, scoped, useMemoryLimit } from "../../support/helpers.js";

test(
  "polyfit refuses points that leave the polynomial open, unless it is given rcond",
  scoped(() => {
    const seconds = nd.arange(1.7e9, 1.7e9 + 60);
    for (const [x, y] of [
      [
        [1, 2],
        [3, 4],
      ],
      [
        [1, 1, 2, 2],
        [3, 3, 4, 4],
      ],
      [seconds, nd.sin(seconds)],
    ]) {
      expect(() => nd.polyfit(x, y, 3)).toThrow(ndError("singular", /do not determine a polynomial of degree 3/));
    }
    expectClose(nd.polyval(nd.polyfit([1, 2], [3, 4], 3, { rcond: 1e-12 }), [1, 2]).toArray(), [3, 4], 1e-12);
    expect(() => nd.polyfit([1, NaN, 3], [1, 2, 3], 1)).toThrow(ndError("argument", /must be finite/));
  }),
);

test(
  "polyfit fits a cubic to years",
  scoped(() => {
    const years = nd.arange(1990, 2030);
    const heights = nd.polyval([0.01, -0.2, 3, 50], nd.subtract(years, 2000));
    expectClose(nd.polyval(nd.polyfit(years, heights, 3), years).toArray(), heights.toArray(), 1e-6);
  }),
);

test(
  "polyval takes the columns that polyfit gives, no coefficients, and an infinity",
  scoped(() => {
    expect(
      nd
        .polyval(
          [
            [1, 2],
            [10, 20],
          ],
          [[1], [2]],
        )
        .toArray(),
    ).toEqual([
      [11, 22],
      [12, 24],
    ]);
    expect(nd.polyval([], [1, 2]).toArray()).toEqual([0, 0]);
    expect(nd.polyval(nd.zeros([2 ** 31, 0]), 1).shape).toEqual([0]);
    expect(nd.polyval([2, 1], -Infinity).item()).toBe(-Infinity);
  }),
);

test("a high derivative keeps none of the lower ones", () => {
  useMemoryLimit(16 << 20);
  using derivative = nd.polyder(new Float64Array(3000), { m: 2998 });
  expect(derivative.toArray()).toEqual([0, 0]);
});

test(
  "polyint takes a constant for each integration",
  scoped(() => {
    expect(nd.polyint([6], { m: 2, k: [1, 2] }).toArray()).toEqual([3, 1, 2]);
    expect(() => nd.polyint([6], { m: 3, k: [1, 2] })).toThrow(ndError("shape", /k must have 3 elements/));
  }),
);

test(
  "roots passes over leading zeros, and finds those at zero and off the real line",
  scoped(() => {
    // x² (x − 3)(x² + 4)
    const found = nd
      .roots([0, 0, 1, -3, 4, -12, 0, 0])
      .toArray()
      .sort((a, b) => a.im - b.im || a.re - b.re);
    expectClose(
      found.flatMap(({ re, im }) => [re, im]),
      [0, -2, 0, 0, 0, 0, 3, 0, 0, 2],
      1e-12,
    );
    for (const constant of [[], [0, 0], [0, 5]]) expect(nd.roots(constant).shape).toEqual([0]);
    expect(nd.roots([2, -1]).toArray()).toEqual([{ re: 0.5, im: 0 }]);
    expect(() => nd.roots([1, NaN])).toThrow(ndError("argument", /^roots: the coefficients must be finite/));
  }),
);
