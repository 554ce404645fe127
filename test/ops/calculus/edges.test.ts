import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { ndError, scoped } from "../../support/helpers.js";

test(
  "timestamps in nanoseconds keep their digits, and bytes do not wrap",
  scoped(() => {
    const times = [0n, 2n, 6n].map((time) => time + 1_700_000_000_000_000_000n);
    expect(nd.gradient([0, 4, 12], { spacing: times }).toArray()).toEqual([2, 2, 2]);
    expect(nd.trapezoid([1, 1, 1], times).item()).toBe(6);
    expect(nd.trapezoid(Uint8Array.of(200, 200), Uint8Array.of(3, 1)).item()).toBe(-400);
  }),
);

test(
  "gradient takes a spacing for each axis",
  scoped(() => {
    const f = [
      [0, 1, 3],
      [4, 5, 7],
    ];
    const [down, across] = nd.gradient(f, { spacing: [2, [0, 1, 3]] });
    expect([down.toArray().flat(), across.toArray().flat()]).toEqual([Array(6).fill(2), Array(6).fill(1)]);
    expect(() => nd.gradient(f, { spacing: [1, 2, 3] })).toThrow(ndError("argument", /an item for each of 2 axes/));
    expect(() => nd.gradient(f, { axis: 1, spacing: [1, 2] })).toThrow(ndError("shape", /must have 3 elements, got 2/));
  }),
);

test(
  "diff keeps the dtype beside a scalar, and stops when nothing is left",
  scoped(() => {
    expect(nd.diff(Float32Array.of(1, 3), { prepend: 0 }).toTypedArray()).toEqual(Float32Array.of(1, 2));
    expect(nd.diff([1, 2, 3], { n: 2 ** 50 }).shape).toEqual([0]);
    expect(nd.diff(nd.zeros([2 ** 31, 0]), { n: 2 ** 31 - 2, axis: 0 }).shape).toEqual([2, 0]);
  }),
);

test(
  "interp refuses points that are out of order, compiled too",
  scoped(() => {
    for (const interp of [nd.interp, nd.compile(nd.interp)]) {
      expect(() => interp(1, [0, 2, 1], [0, 0, 0])).toThrow(ndError("argument", /got 1 after 2 at index 2/));
      expect(() => interp([], [NaN, 2], [0, 0])).toThrow(ndError("argument", /got NaN at index 0/));
    }
    expect(nd.interp([0, 1, 2, NaN], [1], [5], { left: 4 }).toArray()).toEqual([4, 5, 5, NaN]);
  }),
);

test(
  "second derivatives hold inside and outside the points",
  scoped(() => {
    const [x, xp, fp] = [
      [-3, 0.4, 1.7, 1.9, 9.2],
      [0, 1, 3],
      [2, -1, 5],
    ].map((values) => nd.array(values));
    for (const options of [{}, { left: 1, right: 2 }, { period: 3.5 }]) {
      expectGradients((x, xp, fp) => nd.interp(x, xp, fp, options), [x, xp, fp]);
    }
    expectGradients((x, fp) => nd.interp(x, [1], fp), [x, nd.array([5])]);
    for (const f of [x, nd.array([1, 4])]) expectGradients((f) => nd.square(nd.gradient(f, { spacing: 0.3 })), [f]);
  }),
);
