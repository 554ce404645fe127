import { describe, expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { expectClose, ndError, scoped } from "../../support/helpers.js";

function check(f, shapes, options) {
  const random = nd.defaultRng(11);
  nd.scope(() =>
    expectGradients(
      f,
      shapes.map((shape) => random.normal(shape)),
      options,
    ),
  );
}

describe("products", () => {
  // biome-ignore format: a table
  test.each([
    [[2, 3], [3, 2]], [[3], [3]], [[3], [3, 2]], [[2, 3], [3]], [[2, 2, 3], [3, 2]], [[2, 3], [2, 3, 2]],
    [[3], [2, 3, 2]], [[2, 2, 3], [3]], [[2, 1, 1, 2], [3, 2, 2]], [[2, 2, 3], [1, 3, 2]], [[1, 1, 2], [2]],
  ])("matmul of %j and %j", (a, b) => check(nd.matmul, [a, b]));

  test("dot, outer, tensordot and trace", () => {
    check(nd.dot, [
      [2, 2],
      [2, 2, 3],
    ]);
    check(nd.outer, [[2, 2], [3]]);
    check(
      (a, b) =>
        nd.tensordot(a, b, {
          axes: [
            [2, 0],
            [0, 1],
          ],
        }),
      [
        [2, 3, 2],
        [2, 2],
      ],
    );
    check((a) => nd.square(nd.trace(a, { offset: 1, axis1: 2 })), [[2, 3, 3]]);
  });

  // biome-ignore format: a table
  test.each([
    ["ii->i", [[3, 3]]], ["iij,jk->ki", [[2, 2, 3], [3, 2]]], ["ij,ij->j", [[1, 3], [2, 3]]], ["ij->", [[2, 3]]],
    ["bi,ij,bj->b", [[2, 2], [2, 3], [2, 3]]], ["i,j->ji", [[2], [3]]],
  ])("einsum %s", (subscripts, shapes) => check((...operands) => nd.sin(nd.einsum(subscripts, ...operands)), shapes));
});

const transposed = (a) => nd.swapaxes(a, -1, -2);
const dominant = (a) => nd.add(a, nd.multiply(nd.eye(a.shape.at(-1)), 4));
const positive = (a) => dominant(nd.matmul(a, transposed(a)));
const RECTANGLES = [[[3, 3]], [[4, 2]], [[2, 2, 3]]];

describe("systems and determinants", () => {
  // biome-ignore format: a table
  test.each([[[3, 3], [3]], [[2, 2, 2], [2]], [[2, 2], [3, 2, 1]], [[2, 2, 2], [2, 3]]])("solve of %j and %j", (...shapes) =>
    check((a, b) => nd.solve(dominant(a), b), shapes));

  test.each(["inv", "det", "slogdet"])("%s", (name) => {
    for (const shape of [
      [1, 1],
      [2, 3, 3],
    ])
      check((a) => nd[name](dominant(a)), [shape]);
  });

  test.each([1, 2, 3, 5, 11])("det at every rank, with %i rows", (n) => {
    const random = nd.defaultRng(n);
    for (const rank of [n, n - 1, Math.max(n - 2, 0), 0]) {
      nd.scope(() => {
        const [left, right] = [
          [n, rank],
          [rank, n],
        ].map((shape) => random.integers(shape, { low: -2, high: 3 }));
        const a = nd.matmul(left, right).astype("float64");
        const others = (index) => nd.array(Int32Array.from({ length: n - 1 }, (_, at) => (at < index ? at : at + 1)));
        const minor = (i, j) => nd.det(nd.take(nd.take(a, others(i), { axis: 0 }), others(j), { axis: 1 })).item();
        const expected = Array.from(
          { length: n * n },
          (_, at) => (-1) ** (Math.floor(at / n) + (at % n)) * minor(Math.floor(at / n), at % n),
        );
        const scale = Math.max(...expected.map(Math.abs), nd.norm(a).item() ** (n - 1) / n ** n, 1);
        expectClose(nd.grad(nd.det)(a).toTypedArray(), expected, 1e-9 * scale);
      });
    }
  });

  test(
    "a singular matrix has no gradient of its logarithm",
    scoped(() => {
      const slope = nd.grad((a) => nd.slogdet(a).logabsdet);
      expect(() => slope(nd.ones([2, 2]))).toThrow(ndError("singular", /^the gradient of slogdet/));
    }),
  );
});

describe("factors", () => {
  test.each([false, true])("cholesky, with upper %s", (upper) =>
    check((a) => nd.cholesky(positive(a), { upper }), [[2, 3, 3]]),
  );

  test("eigh and eigvalsh", () => {
    check((a) => nd.square(nd.eigh(positive(a)).eigenvectors), [[2, 3, 3]], { tolerance: 1e-5 });
    check((a) => nd.eigh(positive(a), { uplo: "U" }).eigenvalues, [[3, 3]]);
    check((a) => nd.eigvalsh(positive(a)), [[3, 3]]);
  });

  test(
    "a symmetric matrix has a symmetric gradient, also where eigenvalues repeat",
    scoped(() => {
      expect(
        nd
          .grad((a) => nd.cholesky(a).slice(1, 0))(nd.eye(2))
          .toArray(),
      ).toEqual([
        [0, 0.5],
        [0.5, 0],
      ]);
      expect(
        nd
          .grad((a) => nd.sum(nd.eigh(a).eigenvalues))(nd.eye(2))
          .toArray(),
      ).toEqual([
        [1, 0],
        [0, 1],
      ]);
    }),
  );

  test.each(RECTANGLES)("qr of %j", (shape) => {
    for (const f of [nd.qr, (a) => nd.qr(a).q, (a) => nd.qr(a, { mode: "r" }), (a) => nd.qr(a, { mode: "complete" }).r])
      check(f, [shape]);
  });

  test.each(RECTANGLES)("svd of %j", (shape) => {
    check((a) => Object.values(nd.svd(a, { fullMatrices: false })).map((part) => nd.square(part)), [shape], {
      tolerance: 1e-5,
    });
    check((a) => nd.svd(a).s, [shape]);
    check(nd.svdvals, [shape]);
  });

  test(
    "the vectors that complete a basis have none",
    scoped(() => {
      const tall = nd.defaultRng(1).normal([3, 2]);
      for (const f of [(a) => nd.svd(a).u, (a) => nd.svd(a.transpose()).vh, (a) => nd.qr(a, { mode: "complete" }).q]) {
        expect(() => nd.grad((a) => nd.sum(f(a)))(tall)).toThrow(ndError("unsupported", /extra vectors/));
      }
      check((a) => nd.square(nd.svd(a).vh), [[3, 2]]);
    }),
  );
});

describe("least squares", () => {
  test.each(RECTANGLES)("pinv of %j", (shape) => check(nd.pinv, [shape], { tolerance: 1e-5 }));

  test(
    "pinv of a low rank, and where singular values repeat",
    scoped(() => {
      check(
        (a, b) => nd.pinv(nd.matmul(a, b), { rcond: 1e-10 }),
        [
          [4, 2],
          [2, 3],
        ],
        { tolerance: 1e-5 },
      );
      expectGradients(nd.pinv, [nd.eye(3)]);
    }),
  );

  // biome-ignore format: a table
  test.each([[[4, 2], [4]], [[4, 2], [4, 2]], [[2, 3], [2]]])("lstsq of %j and %j", (...shapes) => {
    check(nd.lstsq, shapes, { tolerance: 1e-5 });
    check((a, b) => nd.lstsq(a, b).residuals, shapes);
  });
});
