// Seeded random programs, compiled against eager.
import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { DTYPES, LAYOUTS, scoped, seeded, useThreads } from "../support/helpers.js";

const axisOf = (a, n) => n % Math.max(a.ndim, 1);
const along = (a, n, spec) => a.slice(...Array(axisOf(a, n)).fill(":"), spec);
const over = (a, n) => ({ axis: n % 5 === 4 || a.ndim === 0 ? null : axisOf(a, n), keepDims: n % 3 > 0 });
/** Sums of small whole numbers are exact in any order, so a fused reduction must give the eager bits too. */
const whole = (a) => nd.clip(nd.floor(a.astype("float64")), -9, 9);

/** No line goes far past this size. Eager code would run out of memory for a value that compiled code leaves out. */
const LARGEST = 1 << 18;

function spreadTooFar(a, b) {
  const extentOf = (array, back) => array.shape.at(-1 - back) ?? 1;
  const extents = Array.from({ length: Math.max(a.ndim, b.ndim) }, (_, back) =>
    Math.max(extentOf(a, back), extentOf(b, back)),
  );
  return extents.reduce((size, extent) => size * extent, 1) > LARGEST;
}

function product(a, b, options) {
  const isTooLarge = (a.size * b.size) / (a.shape.at(-1) || 1) ** 2 > LARGEST;
  return isTooLarge ? a : nd.matmul(whole(a), whole(b).transpose(), options);
}

/** Each takes two earlier values and a number. One that throws must throw when compiled too. */
const LINES = [
  ...[
    "add",
    "subtract",
    "multiply",
    "divide",
    "maximum",
    "minimum",
    "less",
    "equal",
    "logicalAnd",
    "bitwiseXor",
    "mod",
  ].map((name) => (a, b) => nd[name](a, b)),
  ...["negative", "abs", "sqrt", "exp", "tanh", "sin", "floor", "isnan", "square"].map((name) => (a) => nd[name](a)),
  (a, _, n) => nd.add(a, n),
  (a, _, n) => nd.multiply(n / 4, a),
  (a, b, n) => nd.where(nd.greater(a, n % 3), a, b),
  (a, b) => nd.clip(a, b, 2),
  (a, _, n) => a.astype(DTYPES[n % DTYPES.length]),
  (a, _, n) => a.copy({ order: n % 2 ? "c" : "f" }),
  (a, _, n) => nd.fullLike(a, n % 2),
  (a) => a.transpose(),
  (a) => a.reshape(-1),
  (a, b) => a.reshape(b.shape),
  (a, b) => nd.broadcastTo(a, b.shape),
  (a, _, n) => nd.expandDims(a, axisOf(a, n)),
  ...["::-1", "1:", ":-1", "::2", ":1", "-1:", "0:0", 0].map((spec) => (a, _, n) => along(a, n, spec)),
  (a, _, n) => nd.subtract(along(a, n, "1:"), along(a, n, ":-1")),
  (a, _, n) => nd.sum(whole(a), over(a, n)),
  (a, _, n) => nd.subtract(a, nd.max(a, { ...over(a, n), keepDims: true })),
  ...["max", "min", "any", "all", "argmax", "argmin", "countNonzero"].map(
    (name) => (a, _, n) => nd[name](a, over(a, n)),
  ),
  (a, b) => product(a, b),
  (a, _, n) => nd.take(a, [0, n % 4], { axis: axisOf(a, n) }),
  (a, b) => nd.concatenate([a, b]),
  (a, b) => nd.add(a, b, { out: a }),
  (a, b) => nd.multiply(b, 2n, { out: a }),
  (a, b) => nd.copyTo(a, b) ?? a,
  (a, _, n) => nd.copyTo(along(a, n, "1:"), nd.abs(along(a, n, ":-1"))) ?? a,
  (a, _, n) => nd.copyTo(along(a, n, "::2"), n % 2) ?? a,
  (a, _, n) => nd.negative(along(a, n, ":1"), { out: along(a, n, "-1:") }),
  (a, b, n) => nd.add(along(a, n, "::2"), b.size > 1 ? 1 : b, { out: along(a, n, "::2") }) && a,
  (a, b, n) => nd.abs(b, { out: along(a, n, "::-1") }),
  (a, b, n) => nd.square(nd.abs(b, { out: along(nd.negative(a, { out: a }), n, "::-1") })),
  (a, b) => nd.copyTo(a.transpose(), b) ?? a,
  (a, b, n) => nd.max(b, { ...over(b, n), out: along(a, n, 0) }),
  (a, b) => product(a, b, { out: b }),
  // A kernel on each side makes temporaries that are really stored, and whose memory can be inherited.
  (a) => nd.cumsum(whole(a), { axis: 0 }),
  (a) => nd.concatenate([a]),
  (a, _, n) => nd.mean(whole(a), over(a, n)),
  (a, _, n) => nd.sum(nd.multiply(whole(a), nd.max(whole(a), { axis: 0, keepDims: true })), over(a, n)),
  (a) => a.reshape(2, -1),
  (a, _, n) => nd.pad(a, n % 2),
  (a) => nd.flatnonzero(a),
  (a, b) => (a.size > 0 && a.get(a.shape.map(() => 0)) > 0 ? a : b),
  (a, _, n) =>
    a.set(
      a.shape.map(() => -1),
      n % 2,
    ) ?? a,
];

/** Each changes a program a little, or not at all. */
const VARIATIONS = [
  () => ({}),
  ({ inputs: [a] }) => ({ inputs: [a, a] }),
  ({ inputs: [a] }) => ({ inputs: [a, a.transpose()] }),
  ({ inputs: [a, b] }) => ({ inputs: [b, a] }),
  ({ inputs }) => ({ inputs: inputs.map((a) => nd.roll(a, 1)) }),
  ({ picks }) => ({ picks: picks.map((back) => back + 1) }),
  ({ lines }) => ({ lines: lines.map(([line, a, b, n]) => [line, a, b, n + 1]) }),
  ({ lines }) => ({ lines: lines.map(([line, a, b, n]) => [line, a, b + 1, n]) }),
];

function inputOf(shape, [dtype, layout, seed]) {
  const random = seeded(seed + 1);
  const special = [NaN, 0, Infinity, -1];
  const length = shape.reduce((a, b) => a * b, 1);
  const values = new Float64Array(length);
  for (let index = 0; index < length; index++) {
    values[index] = seed % 4 === 0 && random() < 0.05 ? special[(seed % 7) & 3] : random() * 9 - 3;
  }
  return LAYOUTS[layout](nd.array(values, { shape, dtype }));
}

function run({ lines, picks, inputs }) {
  const values = [...inputs];
  const errors = [];
  const recent = (back) => values.at(-1 - (back % values.length));
  for (const [line, a, b, n] of lines) {
    try {
      const value = LINES[line](recent(a), spreadTooFar(recent(a), recent(b)) ? recent(a) : recent(b), n);
      if (value.size <= LARGEST) values.push(value);
    } catch (error) {
      if (!(error instanceof nd.NdError) || error.code === "internal") throw error;
      errors.push(error.message);
    }
  }
  return { results: picks.map(recent), errors };
}

/** Every NaN counts as one, and -0 as 0: which of two equal extremes a reduction keeps is open. */
function describe(a) {
  const elements = a.toTypedArray();
  if (a.dtype.startsWith("float")) {
    for (let index = 0; index < elements.length; index++) {
      elements[index] = Number.isNaN(elements[index]) ? NaN : elements[index] + 0;
    }
  }
  return [a.dtype, a.shape, a.strides, Buffer.from(elements.buffer).toString("base64")];
}

function check(shapes, numRuns) {
  const input = fc.tuple(
    fc.oneof(fc.constantFrom("float32", "float64"), fc.constantFrom(...DTYPES)),
    fc.oneof(fc.constant("c"), fc.constantFrom(...Object.keys(LAYOUTS))),
    fc.nat(99),
  );
  const line = fc.tuple(fc.noBias(fc.nat(LINES.length - 1)), fc.nat(2), fc.nat(5), fc.nat(23));
  const property = fc.property(
    fc.constantFrom(...shapes),
    fc.tuple(input, input),
    fc.array(line, { maxLength: 16, size: "max" }),
    fc.array(fc.nat(4), { minLength: 1, maxLength: 3 }),
    fc.constantFrom(...VARIATIONS),
    scoped((shape, forms, lines, picks, vary) => {
      const outcomeOf = (call, change) => {
        const given = { lines, picks, inputs: forms.map((form) => inputOf(shape, form)) };
        const program = { ...given, ...change?.(given) };
        const { results, errors } = call(program);
        return { errors, arrays: [...results, ...program.inputs].map(describe) };
      };
      // The second call must find the plan of the first only if that still fits.
      for (const change of [undefined, vary])
        expect(outcomeOf(nd.compile(run), change)).toEqual(outcomeOf(run, change));
    }),
  );
  fc.assert(property, { numRuns });
}

test("a compiled program gives what it gives eagerly, and changes its inputs alike", () => {
  check([[], [1], [5], [67], [0, 3], [3, 3], [19, 19], [33, 4], [2, 37], [18, 17, 3], [3, 1, 20]], effort(200, 20_000));
});

test("so it does on several threads", async () => {
  await useThreads(3);
  check([[150_001], [301, 301], [40_000, 3], [5, 30_000]], effort(10, 1000));
});

test("a result does not take over the memory of an array that its own loop writes", () => {
  const f = (a, b) => {
    const x = nd.concatenate([a]);
    nd.negative(x, { out: x });
    return nd.concatenate([nd.square(nd.abs(b, { out: x.slice("::-1") }))]);
  };
  nd.scope(() =>
    expect(
      nd
        .compile(f)(nd.array([1, 2]), nd.array([3, 4]))
        .toArray(),
    ).toEqual([9, 16]),
  );
});

test("a lone map may go from one row of an array to another", () => {
  const f = (x) => nd.negative(x.slice(0), { out: x.slice(1) });
  nd.scope(() =>
    expect(
      nd
        .compile(f)(nd.arange(4, { dtype: "int32" }).reshape(2, 2))
        .toArray(),
    ).toEqual([0, -1]),
  );
});

test.each([
  [[200, 1000], 1],
  [[20, 100_000], 1],
  [[10_000, 100], 0],
])("fused sums of %j along axis %i are as accurate as eager ones", (shape, axis) => {
  const random = seeded(1);
  const total = (x) => nd.sum(nd.abs(x), { axis });
  nd.scope(() => {
    // Equal terms round the same way at each addition, which is the worst case.
    const terms = nd.array(Float32Array.from({ length: shape[1 - axis] }, random));
    const x = nd.broadcastTo(nd.expandDims(terms, axis), shape).copy();
    const exact = total(x.astype("float64"));
    const errorOf = (f) => nd.max(nd.abs(nd.divide(nd.subtract(f(x), exact), exact))).item();
    expect(errorOf(nd.compile(total))).toBeLessThanOrEqual(errorOf(total));
  });
});
