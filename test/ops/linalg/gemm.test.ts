import fc from "fast-check";
import { expect, test } from "vitest";
import { products } from "../../../build/modules/products.js";
import * as nd from "../../../src/index.js";
import { kernelsOf } from "../../../src/runtime/runtime.js";
import { effort } from "../../support/effort.js";
import { expectClose, FLOAT_DTYPES, LAYOUTS, randomArray, scoped, seeded, useThreads } from "../../support/helpers.js";

const EPSILON = { float64: 2 ** -52, float32: 2 ** -23, float16: 2 ** -10 };

function gemm(alpha, a, b, beta, c) {
  const place = (x) => [x.address, ...x.strides.map((stride) => stride * x.type.bytes)];
  kernelsOf(products).gemm(c.type.code, ...c.shape, a.shape[1], alpha, ...place(a), ...place(b), beta, ...place(c));
}

function reference(alpha, a, b, beta, c) {
  const [x, y] = [a, b].map((matrix) => new Float64Array(matrix.toTypedArray()));
  const [k, n] = b.shape;
  const result = new Float64Array(c.toTypedArray());
  for (let index = 0; index < result.length; index++) {
    const row = Math.floor(index / n);
    let sum = 0;
    for (let term = 0; term < k; term++) sum += x[row * k + term] * y[term * n + (index % n)];
    result[index] = alpha * sum + (beta === 0 ? 0 : beta * result[index]);
  }
  return result;
}

const check = scoped((dtype, [m, n, k], layouts = ["c", "c", "c"], alpha = 1, beta = 0) => {
  const random = seeded(m + 31 * n + 977 * k);
  const a = LAYOUTS[layouts[0]](randomArray(random, [m, k], dtype));
  const b = LAYOUTS[layouts[1]](randomArray(random, [k, n], dtype));
  const c = LAYOUTS[layouts[2]](
    beta === 0 ? nd.full([m, n], Number.NaN, { dtype }) : randomArray(random, [m, n], dtype),
  );
  const expected = reference(alpha, a, b, beta, c);
  gemm(alpha, a, b, beta, c);
  const growth = dtype === "float16" ? Math.sqrt(k) / 4 : Math.min(k, 8 * Math.sqrt(k));
  expectClose(c.toTypedArray(), expected, 8 * (growth + 1) * EPSILON[dtype]);
});

test.each(FLOAT_DTYPES)("every size around the tile, in %s", (dtype) => {
  for (let m = 0; m <= 9; m++) {
    for (let n = 0; n <= 17; n++) for (const k of [0, 1, 2, 3, 4, 5, 9]) check(dtype, [m, n, k]);
  }
});

test.each(FLOAT_DTYPES)("every size around a block's edge, in %s", (dtype) => {
  for (const edge of [16, 32, 64, 128, 256, 512, 1024, 4096]) {
    for (const extent of [edge - 1, edge, edge + 1]) {
      for (const [p, q] of [
        [1, 1],
        [1, 11],
        [2, 3],
        [4, 17],
        [5, 9],
        [13, 1],
      ]) {
        for (const sizes of [
          [extent, p, q],
          [p, extent, q],
          [p, q, extent],
        ])
          check(dtype, sizes, undefined, 0.5, 2);
      }
    }
  }
});

test.each(FLOAT_DTYPES)("long sums that are cut into parts, in %s", (dtype) => {
  for (const [sizes, layouts] of [
    [
      [1, 1, 200_001],
      ["c", "strided", "c"],
    ],
    [
      [9, 20, 9001],
      ["f", "c", "f"],
    ],
    [
      [3, 701, 601],
      ["c", "c", "unaligned"],
    ],
    [
      [701, 2, 601],
      ["f", "reversed", "c"],
    ],
  ]) {
    check(dtype, sizes, layouts, -0.5, 2);
  }
});

test("any layout and scaling", () => {
  const extent = fc.oneof(fc.integer({ min: 0, max: 5 }), fc.integer({ min: 1, max: 40 }), fc.constant(261));
  const layout = fc.constantFrom(...Object.keys(LAYOUTS));
  fc.assert(
    fc.property(
      fc.constantFrom(...FLOAT_DTYPES),
      fc.tuple(extent, extent, extent).filter(([m, n, k]) => m * n * k < 300_000),
      fc.tuple(layout, layout, layout),
      fc.constantFrom(1, -1, 0.75, 0),
      fc.constantFrom(0, 1, -0.5),
      check,
    ),
    { numRuns: effort(250, 2000) },
  );
});

test.each(FLOAT_DTYPES)(
  "nothing around c is written, in %s",
  scoped((dtype) => {
    for (let m = 1; m <= 5; m++) {
      for (let n = 1; n <= 17; n++) {
        const frame = nd.full([m + 2, n + 2], 7, { dtype });
        const c = frame.slice("1:-1", "1:-1");
        gemm(1, nd.full([m, 3], 1, { dtype }), nd.full([3, n], 1, { dtype }), 0, c);
        expect(frame.toTypedArray().filter((value) => value === 7).length).toBe(frame.size - c.size);
      }
    }
  }),
);

test(
  "float16 is rounded once, however long the sum",
  scoped(() => {
    for (const extent of [1, 9]) {
      const dtype = "float16";
      const c = nd.full([extent, extent], 2048, { dtype });
      gemm(1, nd.full([extent, 16384], 2 ** -6, { dtype }), nd.full([16384, extent], 2 ** -6, { dtype }), 1, c);
      expect([...new Set(c.toTypedArray())]).toEqual([2052]);
    }
  }),
);

test("the bits do not depend on the thread count", async () => {
  const sizes = [
    [131, 270, 300],
    [1, 900, 700],
    [900, 1, 700],
    [3, 700, 600],
    [700, 3, 600],
    [5, 6, 40000],
    [7, 1100, 520],
    [1, 1, 300000],
  ];
  const run = () =>
    nd.scope(() =>
      FLOAT_DTYPES.flatMap((dtype) =>
        sizes.map(([m, n, k]) => {
          const random = nd.defaultRng(k);
          const [a, b, c] = [
            [m, k],
            [k, n],
            [m, n],
          ].map((shape) => random.uniform(shape, { low: -1 }).astype(dtype));
          gemm(0.3, a, b, 0.7, c);
          return c.toTypedArray();
        }),
      ),
    );
  await useThreads(1);
  const alone = run();
  await useThreads(3);
  for (const [index, result] of run().entries()) expectClose(result, alone[index], 0);
});
