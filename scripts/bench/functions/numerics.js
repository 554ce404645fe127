// Maths, signals, statistics and polynomials. numpy-ts has no windows and no `cdist`.
const LONG = [100_000];
const TABLE = [2000, 50];

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const dtypeOf = (Type) => Type.name.replace("Array", "").toLowerCase();

/** A case for each of `names`. Unless told otherwise, both libraries' functions take just the inputs. */
function each(names, label, inputs, ours = (f, ...arrays) => f(...arrays), theirs = ours) {
  return names.split(" ").map((name) => ({
    name: `${name} ${label}`,
    inputs,
    ndwasm: (nd, ...arrays) => ours(nd[name], ...arrays),
    numpyTs: (np, ...arrays) => theirs(np[snakeCase(name)], ...arrays),
  }));
}

function ascending(input) {
  input.values.sort();
  return input;
}

/** Roots come in any order. */
function sortedMagnitudes(parts) {
  return parts.map(Math.abs).sort();
}

function withGaps(input) {
  for (let index = 3; index < input.values.length; index += 7) input.values[index] = NaN;
  return input;
}

function elementwise(Type) {
  const long = (draw) => draw(Type, LONG, -4, 4);
  const label = `100,000 ${dtypeOf(Type)}`;
  return [
    ...each("exp2 cbrt sinc deg2rad rad2deg signbit diff gradient", label, (draw) => [long(draw)]),
    ...each("logaddexp logaddexp2 heaviside fmod fmax fmin", label, (draw) => [long(draw), long(draw)]),
    ...each("nanToNum", label, (draw) => [withGaps(long(draw))]),
    ...[5, 200].flatMap((taps) =>
      each(
        "convolve correlate",
        `${label} by ${taps}`,
        (draw) => [long(draw), draw(Type, [taps])],
        (f, a, v) => f(a, v, { mode: "full" }),
        (f, a, v) => f(a, v, "full"),
      ),
    ),
  ];
}

const vectors = (count, low, high) => (draw) =>
  Array.from({ length: count }, () => draw(Float64Array, LONG, low, high));
const gapped = (shape) => (draw) => [withGaps(draw(Float64Array, shape, 0.99, 1.01))];
const knots = (draw) => [ascending(draw(Float64Array, [1000])), draw(Float64Array, [1000])];
const NAN_FUNCTIONS = "nanvar nanstd nanprod nanargmin nanargmax nanmedian nancumsum nancumprod";

export const CASES = [
  ...[Float64Array, Float32Array].flatMap(elementwise),
  ...each("gcd lcm", "100,000 int32", (draw) => [draw(Int32Array, LONG, 1, 9999), draw(Int32Array, LONG, 1, 9999)]),
  ...each("i0 ptp trapezoid", "100,000", vectors(1, -3.5, 3.5)),
  // numpy-ts's results differ from NumPy's once the angles jump, so these do not.
  ...each("unwrap", "100,000", vectors(1, -1.5, 1.5)),
  ...each(
    "logspace geomspace",
    "100,000",
    () => [],
    (f) => f(1, 3, ...LONG),
  ),
  ...each("interp", "100,000 among 1,000", (draw) => [draw(Float64Array, LONG), ...knots(draw)]),
  ...each("interp", "100,000 in order among 1,000", (draw) => [ascending(draw(Float64Array, LONG)), ...knots(draw)]),

  ...each(NAN_FUNCTIONS, "100,000", gapped(LONG)),
  ...each(
    NAN_FUNCTIONS,
    "2,000 × 50 by column",
    gapped(TABLE),
    (f, a) => f(a, { axis: 0 }),
    (f, a) => f(a, 0),
  ),
  ...each("nanquantile nanpercentile", "100,000", gapped(LONG), (f, a) => f(a, 0.9)),
  ...each(
    "average",
    "100,000 weighted",
    vectors(2, 0, 1),
    (f, a, weights) => f(a, { weights }),
    (f, a, weights) => f(a, undefined, weights),
  ),
  ...each("cov corrcoef", "50 × 2,000", (draw) => [draw(Float64Array, TABLE.toReversed())]),
  ...each("cov corrcoef", "two of 100,000", vectors(2)),
  ...each("histogram2d", "100,000", vectors(2)),

  ...each("polyval", "100,000 of degree 5", (draw) => [draw(Float64Array, [6]), draw(Float64Array, LONG)]),
  ...each("polyfit", "100,000 of degree 3", vectors(2), (f, x, y) => f(x, y, 3)),
  ...each("roots", "of degree 30", (draw) => [draw(Float64Array, [31])]).map((task) => ({
    ...task,
    summarize: sortedMagnitudes,
  })),
  ...each(
    "vander",
    "10,000 × 8",
    (draw) => [draw(Float64Array, [10_000])],
    (f, x) => f(x, { n: 8 }),
    (f, x) => f(x, 8),
  ),
  ...[10, 1000].flatMap((degree) => [
    ...each("polyder polyint", `of degree ${degree}`, (draw) => [draw(Float64Array, [degree + 1])]),
    ...each("polyadd polysub", `of degree ${degree}`, (draw) => [
      draw(Float64Array, [degree + 1]),
      draw(Float64Array, [degree]),
    ]),
  ]),
];
