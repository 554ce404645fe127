import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { DTYPES } from "../../support/helpers.js";

const FUNCTIONS = { ...nd };
const SCALARS = [0, 1, 2, 3, -1, 7, 300, -129, 0.5, -2.5, 1e-3, NaN, Infinity, true, false, 5n];
/** Only as a bigint does an integer wrap 8 or 16 bits as Python's does; wrapping.test.ts has the numbers. */
const WRAPPING = { scalars: SCALARS.map((scalar) => (Number.isInteger(scalar) ? BigInt(scalar) : scalar)) };
const NUMBERS = DTYPES.filter((dtype) => dtype !== "bool");
const WIDE = DTYPES.filter((dtype) => !/int(8|16)/.test(dtype));
const INTEGERS = DTYPES.filter((dtype) => !dtype.startsWith("float"));

/** Arrays that broadcast together, often of one dtype. One in four trials has a scalar for one of them. */
function operands(draw, names, { scalars = SCALARS, ...limits } = {}) {
  const shape = draw.shape();
  const dtype = draw.chance() ? draw.pick(limits.dtypes ?? DTYPES) : undefined;
  const layout = draw.chance(0.3) ? draw.pick(["c", "f"]) : undefined;
  const scalar = names.length > 1 && draw.chance(0.25) ? draw.pick(names) : undefined;
  const next = () => draw.array({ shape: draw.broadcastable(shape), dtype, layout, ...limits });
  return Object.fromEntries(names.map((name) => [name, name === scalar ? draw.pick(scalars) : next()]));
}

function row(name, names, { limits, ...fields } = {}) {
  const snakeCase = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return {
    inputs: (draw) => operands(draw, names, limits),
    ours: (inputs, options) => FUNCTIONS[name](...Object.values(inputs), options),
    numpy: `np.${snakeCase}(${names})`,
    trials: 50 * names.length,
    out: true,
    ...fields,
  };
}

const unary = (name, fields) => [name, row(name, ["a"], fields)];
const binary = (name, fields) => [name, row(name, ["a", "b"], fields)];
/** NumPy's own vector maths errs too; accuracy.test.ts holds ours to its bounds. */
const CLOSE = { tolerance: 4 };
/** Which zero NumPy picks depends on the processor. */
const EITHER_ZERO = { signedZeros: false };

agreeWithNumpy(
  {
    ...Object.fromEntries([
      binary("add", { limits: WRAPPING }),
      binary("subtract", { limits: WRAPPING }),
      binary("multiply", { limits: WRAPPING }),
      binary("divide"),
      binary("floorDivide", { limits: WRAPPING, trials: 300 }),
      binary("mod", { trials: 300 }),
      binary("power", { ...CLOSE, limits: WRAPPING, trials: 300 }),
      ...["add", "subtract", "multiply", "floorDivide", "power"].map((name) => [
        `${name} with numbers`,
        row(name, ["a", "b"], { ...(name === "power" && CLOSE), limits: { dtypes: WIDE }, trials: 200 }),
      ]),
      binary("minimum", EITHER_ZERO),
      binary("maximum", EITHER_ZERO),
      binary("arctan2", CLOSE),
      binary("hypot", CLOSE),
      binary("copysign"),
      ...["negative", "abs", "sign", "square", "sqrt", "floor", "ceil", "trunc", "round"].map((name) => unary(name)),
      unary("reciprocal", { numpy: "np.where((a == 0) & (a.dtype.kind != 'f'), False, np.reciprocal(a))" }),
      ...["exp", "expm1", "log", "log1p", "log2", "log10"].map((name) => unary(name, CLOSE)),
      ...["sin", "cos", "tan", "sinh", "cosh", "tanh"].flatMap((name) => [
        unary(name, CLOSE),
        unary(`arc${name}`, CLOSE),
      ]),
      unary("erf", { ...CLOSE, numpy: "like_sqrt(np.vectorize(math.erf, otypes='d'), a)" }),
      unary("sigmoid", { ...CLOSE, numpy: "like_sqrt(lambda x: 1 / (1 + np.exp(-x)), a)" }),
      ...["isnan", "isinf", "isfinite", "logicalNot", "invert", "bitwiseNot"].map((name) => unary(name)),
      ...["equal", "notEqual", "less", "lessEqual", "greater", "greaterEqual"].map((name) => binary(name)),
      ...["logicalAnd", "logicalOr", "logicalXor"].map((name) => binary(name)),
      ...["bitwiseAnd", "bitwiseOr", "bitwiseXor", "leftShift", "rightShift"].map((name) =>
        binary(name, { limits: { ...WRAPPING, dtypes: INTEGERS } }),
      ),
      binary("isclose"),
    ]),
    clip: row("clip", ["a", "low", "high"], {
      ...EITHER_ZERO,
      inputs: (draw) => ({
        a: draw.array({ shape: [3, 37] }),
        low: draw.array({ shape: draw.broadcastable([3, 37]) }),
        high: draw.pick([5, 2.5, NaN, draw.array({ shape: [37] })]),
      }),
    }),
    where: row("where", ["condition", "a", "b"], { limits: { scalars: [0, 7, 0.5, NaN, true] } }),
    "clip on one side": {
      inputs: (draw) => ({
        a: draw.array({ dtypes: NUMBERS }),
        ...draw.pick([
          { low: -300, high: null },
          { low: null, high: 2.5 },
          { low: 1, high: 1000 },
        ]),
      }),
      ours: ({ a, low, high }) => nd.clip(a, low, high),
      numpy: "np.clip(a, low, high)",
    },
    "round to decimals": {
      inputs: (draw) => ({
        a: draw.array({ dtypes: ["float64", "float32", "int16", "uint64"], values: [-999, 999] }),
        decimals: draw.integer(-3, 5),
      }),
      ours: ({ a, decimals }, options) => nd.round(a, { decimals, ...options }),
      numpy: "np.round(a, decimals)",
      out: true,
    },
    "int64 beside uint64": {
      inputs: (draw) => {
        const edges = (dtype) => draw.array({ dtype, shape: [40], values: "edges" });
        const name = draw.pick(["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]);
        const [a, b] = draw
          .pick([
            ["int64", "uint64"],
            ["uint64", "int64"],
            ["uint64", "int8"],
          ])
          .map(edges);
        return { a, b, name };
      },
      ours: ({ a, b, name }) => FUNCTIONS[name.replace("_e", "E")](a, b),
      numpy: "getattr(np, name)(a, b)",
    },
    "allclose with tolerances": {
      inputs: (draw) => ({
        ...operands(draw, ["a", "b"], {
          dtypes: ["float64", "float32", "int32"],
          values: () => draw.pick([1, 1, 1, 2]),
        }),
        rtol: draw.pick([0, 0.6, 2]),
        atol: draw.pick([0, 1.5]),
      }),
      ours: ({ a, b, rtol, atol }) => nd.allclose(a, b, { rtol, atol }),
      numpy: "np.allclose(a, b, rtol, atol)",
    },
    "isclose with equal NaNs": {
      inputs: (draw) => operands(draw, ["a", "b"], { dtypes: ["float64", "float32"], values: "edges" }),
      ours: ({ a, b }) => nd.isclose(a, b, { equalNan: true }),
      numpy: "np.isclose(a, b, equal_nan=True)",
    },
    "an out of another dtype": {
      inputs: (draw) => ({ ...operands(draw, ["a", "b"], WRAPPING), dtype: draw.pick(DTYPES) }),
      ours: ({ a, b, dtype }) => nd.multiply(a, b, { out: nd.zeros(nd.equal(a, b).shape, { dtype }) }),
      numpy: "np.multiply(a, b, out=np.zeros(np.broadcast(a, b).shape, dtype))",
      trials: 300,
    },
  },
  `
import math

def like_sqrt(f, a):
    return np.asarray(f(a.astype(np.longdouble))).astype(np.sqrt(a).dtype)
`,
);
