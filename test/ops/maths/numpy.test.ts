import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { FLOAT_DTYPES } from "../../support/helpers.js";

const FUNCTIONS = { ...nd };

const unary = (name, traits) => ({
  inputs: (draw) => ({ a: draw.array() }),
  ours: ({ a }, options) => FUNCTIONS[name](a, options),
  numpy: `precise(np.${name}, a)`,
  out: true,
  ...traits,
});

const binary = (name, traits) => ({
  inputs(draw) {
    const a = draw.array();
    return { a, b: draw.array({ shape: draw.broadcastable(a.shape), dtype: draw.chance() ? a.dtype : undefined }) };
  },
  ours: ({ a, b }, options) => FUNCTIONS[name](a, b, options),
  numpy: `np.${name}(a, b)`,
  out: true,
  ...traits,
});

/** A sum of exponentials near one has a logarithm that cancels. */
const NEAR_ONE = { tolerance: 3, scale: "1", signedZeros: false };

const range = (name, ends) => ({
  inputs: (draw) => ({
    ends: ends(draw),
    count: draw.integer(0, 12),
    endpoint: draw.chance(),
    dtype: draw.pick(FLOAT_DTYPES),
  }),
  ours: ({ ends, count, endpoint, dtype }) => FUNCTIONS[name](...ends, count, { endpoint, dtype }),
  numpy: `np.${name}(*ends, count, endpoint=endpoint, dtype=dtype)`,
  tolerance: 16,
});

agreeWithNumpy(
  {
    exp2: unary("exp2", { tolerance: 1.5 }),
    cbrt: unary("cbrt", { tolerance: 1 }),
    deg2rad: unary("deg2rad", { tolerance: 1 }),
    rad2deg: unary("rad2deg", { tolerance: 1 }),
    signbit: unary("signbit", {
      inputs: (draw) => ({
        a: draw.array({ values: () => draw.pick([0, -0, 1, -1, -Infinity]), dtypes: FLOAT_DTYPES }),
      }),
    }),
    sinc: unary("sinc", {
      inputs: (draw) => ({ a: draw.array({ values: "moderate" }) }),
      numpy: "np.sinc(a.astype(float)).astype(quotient(a))",
      tolerance: 3,
      scale: "1",
      signedZeros: false,
    }),
    i0: unary("i0", {
      inputs: (draw) => ({ a: draw.array({ values: draw.pick(["moderate", [-40, 40], [0, 120]]) }) }),
      numpy: "np.i0(a.astype(float)).astype(quotient(a))",
      tolerance: 12,
    }),
    logaddexp: binary("logaddexp", NEAR_ONE),
    logaddexp2: binary("logaddexp2", NEAR_ONE),
    heaviside: binary("heaviside"),
    fmod: binary("fmod"),
    fmax: binary("fmax", { signedZeros: false }),
    fmin: binary("fmin", { signedZeros: false }),
    gcd: binary("gcd"),
    lcm: binary("lcm"),
    nanToNum: {
      inputs: (draw) => ({
        a: draw.array(),
        nan: draw.pick([0, 7, Infinity]),
        high: draw.pick([undefined, 9, NaN]),
        low: draw.pick([undefined, -3]),
      }),
      ours: ({ a, nan, high, low }, options) => nd.nanToNum(a, { nan, posInf: high, negInf: low, ...options }),
      numpy: "np.nan_to_num(a, nan=nan, posinf=high, neginf=low)",
      out: true,
    },
    logspace: range("logspace", (draw) => [draw.real(-2, 2), draw.real(-2, 2)]),
    geomspace: range("geomspace", (draw) =>
      [draw.pick([-1, 1])].flatMap((sign) => [sign * draw.real(0.01, 1), sign * draw.real(0.1, 99)]),
    ),
  },
  'def quotient(a): return a.dtype if a.dtype.kind == "f" else float',
);
