import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { FLOAT_DTYPES } from "../../support/helpers.js";

const FUNCTIONS = { ...nd };

/** Lengths around a tile of results and a run of taps, and one that has several chunks. */
const LENGTHS = [0, 1, 2, 3, 4, 7, 15, 16, 17, 31, 32, 33, 34, 70, 131, 513, 1100, 5000];

function sliding(name, values, dtypes) {
  return {
    inputs(draw) {
      const a = draw.array({ shape: [draw.pick(LENGTHS)], values: values(draw), dtypes });
      const v = draw.array({
        shape: [draw.pick(LENGTHS)],
        values: values(draw),
        dtypes,
        dtype: draw.chance() ? a.dtype : undefined,
      });
      return { a, v, mode: draw.pick(["full", "same", "valid"]) };
    },
    ours: ({ a, v, mode }) => FUNCTIONS[name](a, v, { mode }),
    numpy: `precise(lambda a, v: np.${name}(a, v, mode), a, v)`,
    scale: `np.${name}(abs(a.astype(float)), abs(v.astype(float)), mode)`,
    tolerance: 8,
    signedZeros: false,
    trials: 120,
  };
}

const window = (name, ...parameters) => ({
  inputs: (draw) => ({ length: draw.pick(LENGTHS), periodic: draw.chance(), dtype: draw.pick(FLOAT_DTYPES) }),
  ours: ({ length, periodic, dtype }) => FUNCTIONS[name](length, ...parameters, { periodic, dtype }),
  numpy: `np.${name}(length + (periodic and length > 1), ${parameters})[:length].astype(dtype)`,
  scale: "1",
  tolerance: parameters.length > 0 ? 40 : 2,
  signedZeros: false,
  trials: 30,
});

agreeWithNumpy({
  convolve: sliding("convolve", () => "moderate"),
  correlate: sliding("correlate", () => "moderate"),
  "convolve, with infinities": sliding("convolve", (draw) => () => (draw.chance(0.02) ? Infinity : draw.real(1, 2)), [
    "float64",
    "float32",
  ]),
  hanning: window("hanning"),
  hamming: window("hamming"),
  blackman: window("blackman"),
  bartlett: window("bartlett"),
  kaiser: window("kaiser", 8.6),
  "kaiser, narrow": window("kaiser", 30),
  unwrap: {
    inputs(draw) {
      const a = draw.array({
        minRank: 1,
        dtype: "float64",
        values: draw.chance() ? "moderate" : () => draw.integer(-6, 6),
      });
      return {
        a,
        axis: draw.axis(a.shape),
        period: draw.pick([2 * Math.PI, 4, 1.5]),
        discont: draw.pick([undefined, 1, 5]),
      };
    },
    ours: ({ a, ...options }) => nd.unwrap(a, options),
    numpy: "np.unwrap(a, discont, axis, period=period)",
    scale: "10",
    tolerance: 200,
    signedZeros: false,
  },
});
