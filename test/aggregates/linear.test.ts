import { describe, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { expectClose, FLOAT_DTYPES, LAYOUTS, ndError, randomArray, scoped, seeded } from "../support/helpers.js";
import { dot, TOLERANCE } from "./reference.js";

const SHAPES = [
  ...Array.from({ length: 36 }, (_, length) => [length]),
  [1023],
  [1025],
  [2100],
  [],
  [3, 5],
  [2, 3, 4],
  [2, 0, 3],
];
const layouts = Object.values(LAYOUTS);

describe.each(FLOAT_DTYPES)("%s", (dtype) => {
  test.each(Object.keys(LAYOUTS))("Axpy and Dot with y %s, at every length around the vector width", (layout) => {
    const random = seeded(1);
    for (const shape of SHAPES) {
      for (const lay of layouts) {
        nd.scope(() => {
          const x = lay(randomArray(random, shape, dtype));
          const y = LAYOUTS[layout](randomArray(random, shape, dtype));
          const [xs, ys] = [x, y].map((array) => [...array.toTypedArray()]);
          const product = new nd.Dot({ x, y });
          nd.execute([product, new nd.Axpy({ alpha: 0.3, x, y })]);
          expectClose([product.finalResult], [dot(xs, ys)], dtype === "float64" ? 1e-12 : 2e-5);
          expectClose(
            y.toTypedArray(),
            ys.map((value, index) => value + 0.3 * xs[index]),
            TOLERANCE[dtype],
          );
        });
      }
    }
  });

  test.each([
    [false, false],
    [true, false],
    [false, true],
    [true, true],
  ])(
    "Gemm with transA %s and transB %s",
    scoped((transA, transB) => {
      const random = seeded(2);
      for (const [index, [m, n, k]] of [
        [1, 1, 1],
        [3, 9, 0],
        [5, 7, 3],
        [13, 17, 19],
        [0, 2, 2],
      ].entries()) {
        const [a, b, c] = [
          [m, k],
          [n, k],
          [m, n],
        ].map((shape, part) => layouts[(index + part) % 5](randomArray(random, shape, dtype)));
        const expected = a
          .toArray()
          .flatMap((row, i) => b.toArray().map((column, j) => 0.5 * dot(row, column) - c.get([i, j])));
        nd.execute(
          new nd.Gemm({
            a: transA ? a.transpose() : a,
            b: transB ? b : b.transpose(),
            c,
            alpha: 0.5,
            beta: -1,
            transA,
            transB,
          }),
        );
        expectClose(c.toTypedArray(), expected, 2 * TOLERANCE[dtype]);
      }
    }),
  );
});

test(
  "float16 accumulates in float32, and its reals keep float32 precision",
  scoped(() => {
    const ones = nd.full([5001], 1, { dtype: "float16" });
    const sum = new nd.Dot({ x: ones, y: ones });
    const y = nd.zeros([1], { dtype: "float16" });
    nd.execute([sum, new nd.Axpy({ alpha: 2 ** -30, x: nd.array([2 ** 15], { dtype: "float16" }), y })]);
    expect([sum.finalResult, y.item()]).toEqual([5001, 2 ** -15]);
  }),
);

test(
  "Axpy reads all of an overlapping x before it writes y",
  scoped(() => {
    for (const length of [3, 3000]) {
      const a = nd.array(Array.from({ length: length + 1 }, (_, index) => index));
      nd.execute(new nd.Axpy({ alpha: 1, x: a.slice(":-1"), y: a.slice("1:") }));
      expect(a.toArray()).toEqual(Array.from({ length: length + 1 }, (_, index) => Math.max(2 * index - 1, 0)));
    }
  }),
);

test(
  "Gemm may write over its own factors, and a beta of 0 overwrites NaN",
  scoped(() => {
    const a = nd.array([
      [1, 2],
      [3, 4],
    ]);
    const c = nd.full([2, 2], Number.NaN);
    nd.execute([new nd.Gemm({ a, b: a, c, transB: true }), new nd.Gemm({ a, b: a, c: a, transB: true })]);
    expect([a.toArray(), c.toArray()]).toEqual(
      Array(2).fill([
        [5, 11],
        [11, 25],
      ]),
    );
  }),
);

test(
  "refuses operands that do not fit",
  scoped(() => {
    const [x, matrix] = [nd.zeros([6]), nd.zeros([2, 3])];
    expect(() => new nd.Dot({ x, y: matrix })).toThrow(ndError("shape", /x has shape \[6\], but y has \[2, 3\]/));
    expect(() => new nd.Dot({ x, y: x.astype("float32") })).toThrow(ndError("dtype"));
    expect(() => new nd.Dot({ x, y: [1, 2] })).toThrow(ndError("argument", /y must be an ndwasm array/));
    expect(() => new nd.Axpy({ x, y: x })).toThrow(ndError("argument", /alpha/));
    expect(() => new nd.Gemm({ a: matrix, b: matrix, c: matrix })).toThrow(
      ndError("shape", /a \[2, 3\] times b \[2, 3\]/),
    );
    expect(() => new nd.Gemm({ a: x, b: matrix, c: matrix })).toThrow(ndError("shape", /two axes/));
  }),
);
