// The rows of the table of sample calls (see samples.ts) for maths, signals, statistics and polynomials.
import * as nd from "../../src/index.js";
import { between, each, matrix, ofOne, ofTwo, vector } from "./samples-builders.js";

const long = between(-1, 1, (side) => [side * side]);
const cubic = between(-1, 1, () => [4]);
const positives = between(0.2, 0.8, (side) => [side]);
const knots = (random, side, dtype) => nd.subtract(nd.cumsum(positives(random, side, dtype), { dtype }), 1);
const withGaps = (random, side, dtype) =>
  dtype === "int32" ? matrix(random, side, dtype) : nd.where(nd.eye(side), NaN, matrix(random, side, dtype));

const SUMS = { fusesSums: true };
const CUBIC = { ...SUMS, largeSide: 120 };

const alongColumns = (op, a) => op(a, { axis: 0 });
const metric = (name, p) =>
  each("cdist", [matrix, matrix], (op, a, b) => op(a, b, { metric: name, p }), { ...CUBIC, variant: name });

export const NUMERICS = {
  ...each("exp2 cbrt sinc deg2rad rad2deg signbit i0 nanToNum", [matrix], ofOne),
  ...each("logaddexp logaddexp2 heaviside fmax fmin gcd lcm", [matrix, matrix], ofTwo),
  ...each("fmod", [matrix, positives], ofTwo),
  ...each("logspace geomspace", [], (op, { side, dtype }) => op(1, 3, side * side, { dtype })),

  ...each("hanning hamming blackman bartlett", [], (op, { side, dtype }) => op(side * side, { dtype })),
  ...each("kaiser", [], (op, { side, dtype }) => op(side * side, 5, { dtype, periodic: true })),
  ...each("convolve correlate", [long, cubic], (op, a, v) => op(a, v, { mode: "same" })),
  ...each("unwrap", [matrix], (op, a) => op(a, { period: 1 })),
  ...each("diff", [matrix], (op, a) => op(a, { n: 2, axis: 0, prepend: 1 })),
  ...each("gradient", [matrix], (op, a) => op(a, { spacing: 0.5 })),
  ...each("gradient", [matrix, knots], (op, a, spacing) => op(a, { axis: 0, spacing, edgeOrder: 2 }), {
    variant: "unevenly",
  }),
  ...each("trapezoid", [matrix, knots], ofTwo, SUMS),
  ...each("interp", [matrix, knots, vector], (op, x, xp, fp) => op(x, xp, fp)),

  ...each("nanvar nanstd nanprod", [withGaps], alongColumns, SUMS),
  ...each("ptp", [matrix], alongColumns),
  ...each("nanargmin nanargmax nanmedian nancumsum nancumprod", [withGaps], alongColumns),
  ...each("nanquantile nanpercentile", [withGaps], (op, a) => op(a, [0.1, 0.7], { axis: 0 })),
  ...each("average", [matrix, positives], (op, a, weights) => op(a, { axis: 0, weights }), SUMS),
  ...each("cov corrcoef cdist", [matrix, matrix], ofTwo, CUBIC),
  ...each("cov", [matrix, positives], (op, a, aWeights) => op(a, a, { aWeights }), { ...CUBIC, variant: "weighted" }),
  ...metric("chebyshev"),
  ...metric("minkowski", 3),
  ...metric("correlation"),
  ...each(
    "histogram2d",
    [vector, vector, positives],
    (op, x, y, weights) => op(x, y, { weights, bins: [-9, 0, 9], density: true }),
    SUMS,
  ),

  ...each("polyval polyadd polysub", [cubic, long], ofTwo),
  ...each("polyder polyint", [vector], (op, p) => op(p, { m: 2 })),
  ...each("vander", [vector], (op, x) => op(x, { n: 3 })),
  ...each("roots", [cubic], ofOne, { needsElements: "leading zeros lower the degree" }),
  ...each("polyfit", [knots, matrix], (op, x, y) => op(x, y, 2, { rcond: 1e-12 }), {
    ...SUMS,
    needsElements: "it checks the rank of the powers",
  }),
};
