import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { COMPLEX_DTYPES, complexArray } from "./draws.js";

const one = (values) => (draw) => ({ a: complexArray(draw, { values }) });

/** A complex array, and on either side of it a number or an array of any dtype that broadcasts against it. */
function two(values) {
  return (draw) => {
    const a = complexArray(draw, { values });
    const shape = draw.broadcastable(a.shape);
    const others = [
      () => complexArray(draw, { shape, values }),
      () => complexArray(draw, { shape, values }),
      () => draw.array({ shape, values: "moderate" }),
      () => draw.pick([3, -0.25]),
    ];
    const b = draw.pick(others)();
    return draw.chance() ? { a, b } : { a: b, b: a };
  };
}

const alike = (values) => (draw) => {
  const a = complexArray(draw, { values });
  return { a, b: complexArray(draw, { values, dtype: a.dtype, shape: a.shape }) };
};

const unary = (name, inputs, traits) => ({
  inputs,
  ours: ({ a }, options) => nd[name](a, options),
  numpy: `np.${name}(a)`,
  out: true,
  ...traits,
});

const binary = (name, inputs, traits) => ({
  inputs,
  ours: ({ a, b }, options) => nd[name](a, b, options),
  numpy: `np.${name}(a, b)`,
  out: true,
  ...traits,
});

/** Each part is within a few roundings of the true value, however small it is beside the other. */
const accurate = (name, values, traits) =>
  unary(name, one(values), { numpy: `precise(np.${name}, a)`, tolerance: 4, ...traits });

const reduction = (name, traits) => ({
  inputs(draw) {
    const a = complexArray(draw, { maxSize: 600, values: traits.values });
    return { a, axis: a.shape.length > 0 && draw.chance(0.7) ? draw.axis(a.shape) : undefined };
  },
  ours: ({ a, axis }, options) => nd[name](a, { axis, ...options }),
  numpy: `precise(lambda a: np.${name}(a, axis), a)`,
  out: true,
  signedZeros: false,
  ...traits,
});

function factors(draw) {
  const [m, k, n] = [0, 1, 2].map(() => draw.pick([0, 1, 2, 3, 7, 20, 45]));
  const shapes = [draw.pick([[k], [m, k], [2, m, k]]), draw.pick([[k], [k, n], [3, 1, k, n]])];
  const real = draw.pick([0, 1, undefined, undefined]);
  const [a, b] = shapes.map((shape, place) =>
    place === real ? draw.array({ shape, values: "moderate" }) : complexArray(draw, { shape }),
  );
  return { a, b };
}

const product = (name) =>
  binary(name, factors, {
    numpy: `precise(np.${name}, a, b)`,
    scale: `np.${name}(np.abs(a.astype(complex)), np.abs(b.astype(complex)))`,
    tolerance: 8,
    signedZeros: false,
  });

const whole = (draw, shape) => complexArray(draw, { shape, values: "whole" });

const exactly = (names, inputs, row) => Object.fromEntries(names.split(" ").map((name) => [name, row(name, inputs)]));

agreeWithNumpy({
  "a cast": {
    inputs: (draw) => ({
      a: draw.chance() ? draw.array() : complexArray(draw, { values: "edges" }),
      dtype: draw.pick([...COMPLEX_DTYPES, "bool"]),
    }),
    ours: ({ a, dtype }) => a.astype(dtype),
    numpy: "a.astype(dtype)",
  },
  complex: {
    inputs(draw) {
      const a = draw.array({ values: [1, 9] });
      const shape = draw.broadcastable(a.shape);
      return {
        a,
        b: draw.chance(0.2) && a.dtype.startsWith("float") ? 2 : draw.array({ shape, dtype: a.dtype, values: [1, 9] }),
      };
    },
    ours: ({ a, b }, options) => nd.complex(a, b, options),
    numpy: "a + 1j * b",
    out: true,
  },
  "real and imag": { inputs: one("edges"), ours: ({ a }) => [nd.real(a), nd.imag(a)], numpy: "a.real, a.imag" },
  ...exactly("conj negative isnan isinf isfinite", one("edges"), unary),
  ...exactly("add subtract", two("edges"), binary),
  equal: binary("equal", two("whole")),
  notEqual: binary("notEqual", two("edges"), { numpy: "np.not_equal(a, b)" }),
  "a complex scalar": {
    inputs: (draw) => ({ a: draw.chance() ? draw.array() : complexArray(draw) }),
    ours: ({ a }) => nd.subtract({ re: 0.1, im: -2 }, a),
    numpy: "np.subtract(0.1 - 2j, a)",
  },
  multiply: binary("multiply", two("moderate"), { tolerance: 2, scale: "np.abs(a * b)" }),
  square: unary("square", one("moderate"), { tolerance: 2, scale: "np.abs(a * a)" }),
  divide: binary("divide", two("moderate"), { tolerance: 4, scale: "np.abs(np.divide(a, b))" }),
  "divide, by zero too": binary("divide", alike("whole"), { tolerance: 4, scale: "np.abs(a / b)" }),
  "divide, at any size": binary("divide", alike("wide"), {
    numpy: "precise(np.divide, a, b)",
    scale: "np.minimum(np.abs(a.astype(np.clongdouble) / b), 1e308)",
    tolerance: 4,
    signedZeros: false,
  }),
  reciprocal: accurate("reciprocal", "wide", { numpy: "precise(lambda a: 1 / a, a)", signedZeros: false }),
  "reciprocal, on the axes": unary("reciprocal", one("on the axes")),
  ...Object.fromEntries(
    ["abs", "angle", "sqrt", "log"].flatMap((name) =>
      ["moderate", "edges", "wide", "on the axes", "on the unit circle"].map((values) => [
        `${name}, ${values}`,
        accurate(name, values),
      ]),
    ),
  ),
  // The squares are exact, but their rounding errors are added in float64.
  "log, on the unit circle": accurate("log", "on the unit circle", { scale: "1e-16" }),
  "exp, moderate": accurate("exp", "moderate"),
  "exp, edges": accurate("exp", "edges", { signedZeros: false }),
  "exp, where the modulus overflows": accurate("exp", (draw, dtype) => [
    (dtype === "complex64" ? 88 : 709) + draw.real(0, 4),
    draw.real(-4, 4),
  ]),
  power: binary("power", two("moderate"), { tolerance: 200, scale: "np.abs(np.power(a, b))", signedZeros: false }),
  "power, whole": binary(
    "power",
    (draw) => {
      const a = complexArray(draw, { values: "whole", dtype: "complex128" });
      return {
        a,
        b: draw.chance() ? draw.integer(0, 12) : draw.array({ shape: a.shape, dtype: "int8", values: [0, 12] }),
      };
    },
    { signedZeros: false },
  ),
  "power, negative and large": binary(
    "power",
    (draw) => ({ a: complexArray(draw, { values: "on the unit circle" }), b: draw.integer(-120, 120) }),
    { tolerance: 500, scale: "np.abs(np.power(a, b))", signedZeros: false },
  ),
  "power, of zero": binary("power", (draw) => ({ a: 0, b: complexArray(draw, { values: "whole" }) })),
  where: {
    inputs(draw) {
      const { a, b } = two("edges")(draw);
      return { a, b, c: draw.chance(0.2) ? 0.5 : draw.array({ shape: draw.broadcastable(a.shape ?? b.shape) }) };
    },
    ours: ({ a, b, c }, options) => nd.where(c, a, b, options),
    numpy: "np.where(c, a, b)",
    out: true,
  },
  isclose: {
    inputs: (draw) => ({ ...alike(draw.pick(["whole", "edges"]))(draw), equalNan: draw.chance() }),
    ours: ({ a, b, equalNan }) => nd.isclose(a, b, { rtol: 0.31, atol: 1.13, equalNan }),
    numpy: "np.isclose(a, b, rtol=0.31, atol=1.13, equal_nan=equalNan)",
  },
  sum: reduction("sum", { tolerance: 4, scale: "np.abs(a).sum(axis)" }),
  mean: reduction("mean", { tolerance: 4, scale: "np.abs(a).mean(axis)" }),
  cumsum: reduction("cumsum", { tolerance: 16, scale: "np.abs(a).cumsum(axis)" }),
  prod: reduction("prod", { values: "on the unit circle", tolerance: 64, scale: "np.abs(a).prod(axis)" }),
  norm: reduction("norm", { numpy: "np.linalg.norm(a, axis=axis)", tolerance: 16 }),
  "a sum in another dtype": {
    inputs: (draw) => ({
      a: draw.chance() ? draw.array({ values: () => 3 }) : complexArray(draw, { values: "whole" }),
      dtype: draw.pick(COMPLEX_DTYPES),
    }),
    ours: ({ a, dtype }) => [nd.sum(a, { dtype }), nd.cumsum(a, { dtype })],
    numpy: "np.sum(a, dtype=dtype), np.cumsum(a, dtype=dtype)",
    signedZeros: false,
  },
  matmul: product("matmul"),
  dot: product("dot"),
  ...Object.fromEntries(
    ["outer", "inner", "vdot", "vecdot", "kron", "cross"].map((name) => [
      name,
      binary(name, (draw) => ({ a: whole(draw, [2, 3]), b: whole(draw, [2, 3]) }), {
        ours: ({ a, b }) => nd[name](a, b),
        signedZeros: false,
        out: false,
        trials: 10,
      }),
    ]),
  ),
  "tensordot and matrixPower": {
    inputs: (draw) => ({ a: whole(draw, [3, 3]), b: whole(draw, [3, 3]) }),
    ours: ({ a, b }) => [nd.tensordot(a, b), nd.matrixPower(a, 3)],
    numpy: "np.tensordot(a, b), np.linalg.matrix_power(a, 3)",
    signedZeros: false,
  },
  nonzero: {
    inputs: (draw) => ({
      a: complexArray(draw, { minRank: 1, values: () => [0, 1].map(() => draw.pick([0, -0, 0, 2, NaN])) }),
    }),
    ours: ({ a }) => [nd.flatnonzero(a), nd.argwhere(a), ...nd.nonzero(a)],
    numpy: "(np.flatnonzero(a), np.argwhere(a), *np.nonzero(a))",
  },
  einsum: {
    inputs: (draw) => ({
      a: complexArray(draw, { shape: [3, 3, 4], values: "whole" }),
      b: complexArray(draw, { shape: [4, 5], values: "whole" }),
      c: draw.array({ shape: [5], values: () => 2 }),
      subscripts: draw.pick(["iij,jk,k->i", "ijk,kl,l->", "ijk,kl,m->lmi", "ijk,kl,l->ijkl"]),
    }),
    ours: ({ subscripts, a, b, c }) => nd.einsum(subscripts, a, b, c),
    numpy: "np.einsum(subscripts, a, b, c)",
    signedZeros: false,
  },
});
