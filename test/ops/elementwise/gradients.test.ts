import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { scoped } from "../../support/helpers.js";

const words = (text) => text.trim().split(/\s+/);
const fractions = () =>
  nd.array([
    [0.15, 0.4, 0.85],
    [0.3, 0.55, 0.7],
  ]);
const mixed = () => nd.array([-1.3, 0.45, 2.2]);

const ANYWHERE =
  words(`negative abs sign square reciprocal floor ceil trunc round exp expm1 sin cos tan arctan sinh cosh
  tanh arcsinh erf sigmoid`);
test.each(ANYWHERE)(
  "%s",
  scoped((name) => expectGradients((a) => nd[name](a), [mixed()], { order: 3 })),
);

const ON_FRACTIONS = words("sqrt log log1p log2 log10 arcsin arccos arctanh");
test.each(ON_FRACTIONS)(
  "%s",
  scoped((name) => expectGradients((a) => nd[name](a), [fractions()])),
);

test(
  "arccosh",
  scoped(() => expectGradients((a) => nd.arccosh(a), [nd.array([1.2, 7])])),
);

const BINARY = words("add subtract multiply divide floorDivide mod minimum maximum arctan2 hypot copysign power");
test.each(BINARY)(
  "%s, with broadcasting and with a number on either side",
  scoped((name) => {
    expectGradients((a, b) => nd[name](a, b), [fractions(), mixed()]);
    expectGradients((a) => [nd[name](a, 0.62), nd[name](1.75, a)], [fractions()]);
  }),
);

test(
  "power by the exponents that have a shortcut",
  scoped(() => {
    expectGradients((a) => [-1, 0, 0.5, 1, 2, 3, 4].map((exponent) => nd.power(a, exponent)), [fractions()]);
  }),
);

test(
  "where and clip",
  scoped(() => {
    expectGradients((a, b) => nd.where(nd.less(a, 0.5), a, b), [fractions(), mixed()]);
    expectGradients(
      (a, low, high) => [nd.clip(a, low, high), nd.clip(a, low), nd.clip(a, null, 0.5), nd.clip(a)],
      [fractions(), mixed(), nd.array(0.6)],
    );
  }),
);

test.each([
  ["abs", (a) => nd.abs(a), 0, 1],
  ["maximum", (a) => nd.maximum(a, 0), 0, 0.5],
  ["minimum of an array with itself", (a) => nd.minimum(a, a), 3, 1],
  ["clip", (a) => nd.clip(a, 0, 1), 1, 0.5],
  ["hypot", (a) => nd.hypot(a, 0), 0, 0],
  ["power by zero", (a) => nd.power(a, 0), 0, 0],
  ["power by an array of zero", (a) => nd.power(a, nd.array(0)), 0, 0],
  ["power of zero", (a) => nd.power(0, a), 2, 0],
])(
  "at a tie or a kink, %s has the slope that JAX gives",
  scoped((_, f, at, slope) => {
    expect(nd.grad(f)(nd.array(at)).item()).toBe(slope);
  }),
);
