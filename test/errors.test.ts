import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { show } from "../src/errors.js";

test.each([
  [new Map(), "a Map"],
  [runInNewContext("new Set()"), "a Set"],
  [Promise.resolve(), "a Promise"],
  [new Float32Array(3), "a Float32Array of 3"],
  [new Int8Array(0), "an Int8Array of 0"],
  [new ArrayBuffer(1), "an ArrayBuffer"],
  [new (class Layer {})(), "a Layer"],
  [10n ** 99n, `1${"0".repeat(59)}…`],
  [{}, "{}"],
  [Object.create(null), "{}"],
  [{ where: 1, "a\nb": 2 }, '{ where: …, "a\\nb": … }'],
  [[1n, "a", [2], { b: 3 }], '[1n, "a", […], { b: … }]'],
  [{ [Symbol.for("ndwasm.describe")]: () => "its own words" }, "its own words"],
])("a message shows value %# by what it is", (value, text) => {
  expect(show(value)).toBe(text);
});
