import { expect, test } from "vitest";
import { addRows, quantize } from "../../src/cluster/quantized.js";
import * as nd from "../../src/index.js";
import { randomArray, scoped, seeded } from "../support/helpers.js";

test.each([1, 3, 4, 7, 100])(
  "rows of %i come back within half a step of their own scale, and cancel exactly",
  scoped((dim) => {
    const sizes = nd.array([[1], [0], [1e-20], [1e20]], { dtype: "float32" });
    const table = nd.multiply(randomArray(seeded(dim), [4, dim], "float32"), sizes);
    const rows = Int32Array.of(3, 1, 2, 0);
    const { t: bytes, tScales: scales } = quantize("t", table, rows);
    const back = nd.zeros([4, dim], { dtype: "float32" });
    addRows(back, 1, { bytes, scales });
    for (const [place, row] of rows.entries()) {
      const error = nd.max(nd.abs(nd.subtract(back.slice(place), table.slice(row)))).item();
      expect(error).toBeLessThanOrEqual(nd.max(nd.abs(table.slice(row))).item() / 253);
    }
    addRows(back, -1, { bytes, scales });
    expect(nd.max(nd.abs(back)).item()).toBe(0);
  }),
);

test(
  "a row that is not finite shows in its scale",
  scoped(() => {
    const table = nd.zeros([2, 5], { dtype: "float32" });
    table.set([0, 2], Number.NaN);
    table.set([1, 4], -Infinity);
    expect(quantize("t", table, 2).tScales.toArray()).toEqual([Number.NaN, Infinity]);
  }),
);
