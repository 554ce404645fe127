import * as nd from "../../../src/index.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { DTYPES } from "../../support/helpers.js";

const NUMBERS = DTYPES.filter((dtype) => dtype !== "bool" && dtype !== "float16");
const coefficients = (draw) => draw.array({ shape: [draw.integer(1, 7)], values: "moderate", dtypes: NUMBERS });
const pair = (draw) => ({ a: coefficients(draw), b: coefficients(draw) });

agreeWithNumpy({
  polyval: {
    inputs: (draw) => ({ p: coefficients(draw), x: draw.array({ values: "moderate", dtypes: NUMBERS }) }),
    ours: ({ p, x }) => nd.polyval(p, x),
    numpy: "np.polyval(p, x)",
    signedZeros: false,
  },
  polyder: {
    inputs: (draw) => ({ p: coefficients(draw), m: draw.integer(1, 4) }),
    ours: ({ p, m }) => nd.polyder(p, { m }),
    numpy: "np.polyder(p, m)",
  },
  polyint: {
    inputs: (draw) => ({ p: coefficients(draw), m: draw.integer(1, 3), k: draw.pick([0, 2.5]) }),
    ours: ({ p, m, k }) => nd.polyint(p, { m, k }),
    numpy: "np.polyint(p, m, k)",
  },
  roots: {
    inputs: (draw) => ({
      p: draw.array({ shape: [draw.integer(2, 9)], dtype: "float64", values: "moderate", layout: "strided" }),
    }),
    ours: ({ p }) => [nd.real, nd.imag].map((part) => nd.sort(part(nd.roots(p)))),
    numpy: "[np.sort(part(np.roots(p))) for part in (np.real, np.imag)]",
    scale: "abs(np.roots(p)).max()",
    tolerance: 2000,
    signedZeros: false,
  },
  polyadd: { inputs: pair, ours: ({ a, b }) => nd.polyadd(a, b), numpy: "np.polyadd(a, b)" },
  polysub: { inputs: pair, ours: ({ a, b }) => nd.polysub(a, b), numpy: "np.polysub(a, b)" },
  vander: {
    inputs: (draw) => ({
      x: draw.array({ maxRank: 2, maxSize: 17, values: "moderate" }),
      n: draw.pick([undefined, 0, 1, 5]),
      increasing: draw.chance(),
    }),
    ours: ({ x, ...options }) => nd.vander(x, options),
    numpy: "np.vander(x, n, increasing)",
    tolerance: 4,
  },
  polyfit: {
    inputs(draw) {
      const count = draw.pick([12, 40, 3000]);
      const vector = (values) =>
        draw.array({ shape: [count], dtype: "float64", values, layout: draw.pick(["c", "strided"]) });
      const y = draw.array({
        shape: draw.pick([[count], [count, 3]]),
        values: "moderate",
        dtypes: ["float64", "int32"],
      });
      return {
        x: vector([-1, 1]),
        y,
        degree: draw.integer(0, 4),
        weights: draw.chance() ? vector([0.5, 2]) : undefined,
      };
    },
    ours: ({ x, y, degree, weights }) => nd.polyfit(x, y, degree, { weights }),
    numpy: "np.polyfit(x, y, degree, w=weights)",
    scale: "10 + abs(np.polyfit(x, y, degree, w=weights)).max()",
    tolerance: 2000,
    signedZeros: false,
  },
});
