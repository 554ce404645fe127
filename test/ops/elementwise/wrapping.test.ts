import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { ndError, scoped } from "../../support/helpers.js";

const RANGES = { uint8: [0, 255], int8: [-128, 127], uint16: [0, 65535], int16: [-32768, 32767] };

test(
  "pixels less 127.0 are refused, with both ways to go on",
  scoped(() => {
    const pixels = nd.array([100, 200], { dtype: "uint8" });
    expect(() => nd.subtract(pixels, 127.0)).toThrow(ndError("dtype", /^subtract: .*-27.*astype.*127n/));
    expect(nd.subtract(pixels, 127n).toArray()).toEqual([229, 73]);
    expect(nd.subtract(pixels.astype("float32"), 127.0).toArray()).toEqual([-27, 73]);
    expect(nd.subtract(pixels, 100).toTypedArray()).toEqual(Uint8Array.of(0, 100));
  }),
);

test.each(["add", "subtract", "multiply", "floorDivide", "mod", "power", "leftShift", "rightShift"])(
  "%s with a number is refused just where it differs from wider integers",
  (name) => {
    let refusals = 0;
    for (const [dtype, [low, high]] of Object.entries(RANGES)) {
      // Counts and exponents stay small enough for the wider integers.
      const isCounted = /power|Shift/.test(name);
      const edges = [low, low + 1, -11, -2, -1, 0, 1, 2, 3, 16, high - 1, high].filter((value) => value >= low);
      const seconds = isCounted ? [0, 1, 2, 3] : edges;
      for (const isFirst of [true, false]) {
        const [numbers, elements] = isFirst ? [edges, seconds] : [seconds, edges];
        for (const number of numbers) {
          for (let start = 0; start < elements.length; start++) {
            nd.scope(() => {
              const call = (a, options) => nd[name](...(isFirst ? [number, a] : [a, number]), options);
              const a = nd.array(elements.slice(start, start + 4), { dtype });
              const before = a.toArray();
              const exact = call(a.astype("int64")).toArray().map(Number);
              if (exact.every((value) => value >= low && value <= high)) {
                expect(call(a).toArray()).toEqual(exact);
                return;
              }
              expect(() => call(a, { out: a })).toThrow(ndError("dtype", new RegExp(`astype.* ${number}n `)));
              expect(a.toArray()).toEqual(before);
              refusals++;
            });
          }
        }
      }
    }
    expect(refusals > 0).toBe(!["mod", "rightShift"].includes(name));
  },
);

test(
  "scatterAdd counts each repeat of an index",
  scoped(() => {
    const a = nd.array([250, 0, 100, 0], { dtype: "uint8", shape: [2, 2] });
    expect(() => nd.scatterAdd(a, [0, 1, -2], 3)).toThrow(ndError("dtype", /^scatterAdd: .*256.*3n/));
    nd.scatterAdd(a, [1, 1, 1], 3, { axis: 1 });
    nd.scatterAdd(a, [0, 1, -2], 3n);
    expect(a.toArray()).toEqual([
      [0, 15],
      [103, 12],
    ]);
  }),
);
