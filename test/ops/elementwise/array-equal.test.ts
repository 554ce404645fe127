import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { ndError } from "../../support/helpers.js";

test.each([
  [[1, 2], Int8Array.of(1, 2), {}, true],
  [[1, 2], [1, 3], {}, false],
  [[1, 1], 1, {}, false],
  [[1, 2], [[1, 2]], {}, false],
  [[], [], {}, true],
  [[], [[]], {}, false],
  [0, -0, {}, true],
  [[1, NaN], [1, NaN], {}, false],
  [[1, NaN], [1, NaN], { equalNan: true }, true],
  [[1, NaN], [NaN, 1], { equalNan: true }, false],
  [[true], [1n], { equalNan: true }, true],
  [BigInt64Array.of(2n ** 62n), BigUint64Array.of(2n ** 62n + 1n), {}, false],
])("arrayEqual(%o, %o, %o) is %s", (a, b, options, expected) => {
  expect([nd.arrayEqual(a, b, options), nd.arrayEqual(b, a, options)]).toEqual([expected, expected]);
});

test("equalNan is true or false", () => {
  expect(() => nd.arrayEqual(1, 1, { equalNan: 1 })).toThrow(ndError("argument", /^arrayEqual: equalNan/));
});
