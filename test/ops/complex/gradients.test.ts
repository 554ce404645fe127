import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { ndError, scoped } from "../../support/helpers.js";

/** Functions of two complex matrices, and of a real one. */
const CASES = {
  "add and subtract": (a, b, x) => nd.subtract(nd.add(a, x), nd.negative(b.slice(0))),
  multiply: (a, b, x) => nd.multiply(nd.multiply(a, b), nd.multiply(x, { re: 2, im: -1 })),
  divide: (a, b, x) => nd.add(nd.divide(a, b), nd.divide(x, a)),
  "square and reciprocal": (a, b) => nd.add(nd.square(a), nd.reciprocal(b)),
  "exp, log and sqrt": (a, b) => nd.add(nd.exp(a), nd.multiply(nd.log(b), nd.sqrt(a))),
  power: (a, b, x) =>
    nd.stack([nd.power(a, b), nd.power(a, 3), nd.power(nd.negative(x), b), nd.power(-2, b), nd.power(a, x)]),
  "abs, angle and conj": (a, b) => nd.multiply(nd.multiply(nd.abs(a), nd.angle(b)), nd.conj(a)),
  where: (a, _, x) => nd.where(nd.greater(x, 1), a, x),
  casts: (a, _, x) => nd.multiply(x.astype("complex128"), a.copy({ order: "f" })),
  sums: (a, b, x) =>
    nd.add(nd.multiply(nd.sum(a, { axis: 0 }), nd.mean(b)), nd.cumsum(x, { axis: 1, dtype: "complex128" })),
  "cumsum, prod and norm": (a, b) =>
    nd.multiply(nd.cumsum(a, { axis: 1 }), nd.add(nd.prod(b, { axis: 1 }), nd.norm(a))),
  products: (a, b, x) => nd.add(nd.matmul(nd.matmul(a, b), x), nd.einsum("ij,j->i", b, a.slice(0))),
  "views and gathers": (a, b, x) =>
    nd.concatenate([
      a.slice("::2").T.reshape(-1),
      nd.take(b, [0, 4, 4]),
      x.slice(1),
      nd.roll(nd.tile(a.slice(0), 2), 1),
    ]),
  "pads and windows": (a) => nd.slidingWindowView(nd.pad(a, 1, { mode: "reflect" }), [2, 2]),
};

test.each(Object.keys(CASES))(
  "the gradient through %s agrees with central differences",
  scoped((name) => {
    const random = nd.defaultRng(3);
    const args = Array.from({ length: 5 }, () => random.uniform([3, 3], { low: 0.5, high: 1.5 }));
    expectGradients(
      (p, q, r, s, x) => {
        const result = CASES[name](nd.complex(p, q), nd.complex(nd.negative(r), s), x);
        return [nd.real(result), nd.imag(result)];
      },
      args,
      { tolerance: 1e-5 },
    );
  }),
);

test.each(["complex128", "complex64"])(
  "the gradient by a %s argument points uphill",
  scoped((dtype) => {
    const a = nd.array([{ re: 3, im: 4 }, 0], { dtype });
    // |z|² = x² + y² has the slopes 2x and 2y.
    const gradient = nd.grad((z) => nd.sum(nd.square(nd.abs(z))))(a);
    expect([gradient.dtype, nd.allclose(gradient, nd.multiply(a, 2))]).toEqual([dtype, true]);
    expect(nd.arrayEqual(nd.grad((z) => nd.sum(nd.imag(z)))(a), nd.full([2], { re: 0, im: 1 }))).toBe(true);
    expect(nd.allclose(nd.grad((z) => nd.sum(nd.angle(z)))(a), [{ re: -4 / 25, im: 3 / 25 }, 0])).toBe(true);
  }),
);

test(
  "a pullback multiplies by the conjugate of a holomorphic derivative",
  scoped(() => {
    using product = nd.vjp((z) => nd.multiply(z, { re: 2, im: 3 }), nd.array({ re: 1, im: 1 }));
    expect(product.pullback(nd.array({ re: 0, im: 1 }))[0].item()).toEqual({ re: 3, im: 2 });
  }),
);

test(
  "a gradient is not lost through a complex array",
  scoped(() => {
    const [x, out] = [nd.ones([2]), nd.zeros([2], { dtype: "complex128" })];
    expect(() => nd.grad((x) => nd.sum(nd.complex(x, x)))(x)).toThrow(ndError("dtype", /must be real/));
    expect(() => nd.grad((x) => nd.complex(x, 1, { out }))(x)).toThrow(ndError("argument", /would lose the gradient/));
    expect(() => nd.grad((x) => nd.complex(x, 1).toArray())(x)).toThrow(ndError("argument", /carries a gradient/));
    expect(() => nd.grad((x) => nd.imag(nd.complex(1, x)).toArray())(x)).toThrow(
      ndError("argument", /carries a gradient/),
    );
  }),
);
