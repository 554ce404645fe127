// What holds of every array function, checked on each row of the table of samples.
import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eagerFunctions } from "../../src/graph/eager.js";
import { Stage } from "../../src/graph/stage.js";
import * as nd from "../../src/index.js";
import { expectGradients } from "../support/gradients.js";
import { expectClose, ndError, scoped, useThreads } from "../support/helpers.js";
import {
  FORMS,
  functionOf,
  GRADIENT_VARIANT,
  inputsOf,
  isFloat,
  leavesOf,
  namesOverFloats,
  overFloats,
  refusesDType,
  SAMPLES,
} from "../support/samples.js";

const NAMES = Object.keys(SAMPLES);
const SIDE = 6;
const OTHER_SIDE = 7;
/** Its square is past the size from which any kernel uses threads. */
const LARGE_SIDE = 370;

const asArray = (leaf) => (leaf instanceof nd.NDArray ? leaf : nd.array(leaf));
const described = (array) => ({ dtype: array.dtype, shape: array.shape, values: array.toTypedArray() });

const LAST_DIGITS = { float64: 1e-14, float32: 4e-6, float16: 2e-3 };

/** Planned results have the eager bits, unless a sum within the function may be fused and add in another order. */
function expectEagerResults(sample, actual, expected, label) {
  const [ours, theirs] = [actual, expected].map((results) => results.map(described));
  for (const [place, { dtype, values }] of theirs.entries()) {
    if (!sample.fusesSums || !(dtype in LAST_DIGITS)) continue;
    expectClose(ours[place].values, values, LAST_DIGITS[dtype] * Math.max(...values.map(Math.abs)));
    ours[place].values = values;
  }
  expect(ours, label).toEqual(theirs);
}

/** The arrays that a row gives or writes, when `transform` is applied to it. Call it inside a scope. */
function resultsOf(sample, variant, transform = (call) => call) {
  const inputs = inputsOf(sample, variant);
  const result = transform(functionOf(sample, variant))(...inputs);
  return sample.writes ? inputs : leavesOf(result).map(asArray);
}

const takenVariants = new Map();

/** The variants of the usual side whose dtype the row takes. */
function variantsOf(sample) {
  if (takenVariants.has(sample)) return takenVariants.get(sample);
  const variants = FORMS.map((form) => ({ ...form, side: SIDE })).filter((variant) => {
    try {
      nd.scope(() => void resultsOf(sample, variant));
      return true;
    } catch (error) {
      if (refusesDType(error)) return false;
      throw error;
    }
  });
  expect(variants).not.toEqual([]);
  takenVariants.set(sample, variants);
  return variants;
}

/** The graph's values for the arrays in `result`, which the same call gave eagerly. */
function pickLike(result, built) {
  if (result instanceof nd.NDArray || !(result instanceof Object)) return [built];
  const partOf = (key) => (Array.isArray(built) ? built[key] : built.pick(key));
  return Object.entries(result).flatMap(([key, part]) => pickLike(part, partOf(key)));
}

/** A session of the row, whose inputs are declared with `shapes`, and what the graph says of its outputs. */
function build(sample, variant, inputs, shapes) {
  const graph = new nd.Graph();
  const declared = inputs.map(({ dtype }, place) => graph.input(`in${place}`, { dtype, shape: shapes[place] }));
  const values = pickLike(functionOf(sample, variant)(...inputs), sample.call(graph, ...declared, variant));
  for (const [place, value] of values.entries()) graph.output(`out${place}`, value);
  const session = new nd.Session(graph);
  const feed = (arrays) => Object.fromEntries(arrays.map((array, place) => [`in${place}`, array]));
  return { values, run: (arrays) => Object.values(session.run(feed(arrays))) };
}

/** What a graph knows must be so. An open extent is null, or the name of one in `named`. */
function expectConsistent(values, results, named = {}) {
  const known = values.map(({ dtype, shape }, place) => ({
    dtype,
    shape: shape?.map((extent, axis) => named[extent] ?? extent ?? results[place].shape[axis]),
  }));
  expect(known).toEqual(results.map(({ dtype, shape }) => ({ dtype, shape })));
}

test("every array function has a row", () => {
  const families = Object.values(
    import.meta.glob(["../../src/ops/*/index.ts", "../../src/nn/index.ts"], { eager: true }),
  );
  const names = [...families.flatMap(Object.keys), ...eagerFunctions().map(([name]) => name), "array", "copyTo"];
  expect(names).toEqual(expect.arrayContaining(["add", "defaultRng", "reshape", "conv"]));
  expect(names.filter((name) => !(name in SAMPLES))).toEqual([]);
});

function checkInGraph(sample) {
  const tracing = vi.spyOn(Stage, "trace");
  const running = vi.spyOn(Stage.prototype, "run");
  onTestFinished(() => vi.restoreAllMocks());
  for (const variant of variantsOf(sample)) {
    nd.scope(() => {
      const [inputs, expected] = [inputsOf(sample, variant), resultsOf(sample, variant)];
      const { values, run } = build(
        sample,
        variant,
        inputs,
        inputs.map(({ shape }) => shape),
      );
      expectConsistent(values, expected);
      if (!sample.needsElements) expect(values.map(({ shape }) => shape)).toEqual(expected.map(({ shape }) => shape));

      vi.clearAllMocks();
      for (const pass of ["cold", "warm"]) expectEagerResults(sample, run(inputs), expected, pass);
      const [[nodes]] = tracing.mock.calls;
      expect(running.mock.contexts[0].end === nodes.length, "is one stage").toBe(!sample.needsElements);
    });
  }
}

function checkOpenExtents(sample) {
  const variant = variantsOf(sample).at(-1);
  const [inputs, larger] = [SIDE, OTHER_SIDE].map((side) => inputsOf(sample, { ...variant, side }));
  const shapes = inputs.map(({ shape }, place) =>
    shape.map((extent, axis) => (extent === larger[place].shape[axis] ? extent : `was ${extent}`)),
  );
  const { values, run } = build(sample, variant, inputs, shapes);
  for (const arrays of [inputs, larger, inputs]) {
    const expected = leavesOf(functionOf(sample, variant)(...arrays)).map(asArray);
    const extents = shapes.flatMap((shape, place) => shape.map((each, axis) => [each, arrays[place].shape[axis]]));
    expectConsistent(values, expected, Object.fromEntries(extents));
    expectEagerResults(sample, run(arrays), expected, "run");
  }
}

function checkCompiled(sample) {
  for (const variant of variantsOf(sample)) {
    const expected = resultsOf(sample, variant);
    for (const pass of ["cold", "warm"]) {
      expectEagerResults(sample, resultsOf(sample, variant, nd.compile), expected, `${variant.dtype}, ${pass}`);
    }
  }
}

// A row's checks run together, while the loops that it generates are still in the cache.
describe.each(NAMES)("%s", (name) => {
  const sample = SAMPLES[name];
  test("compiled, gives the eager result", () => scoped(checkCompiled)(sample));
  if (sample.eagerOnly) return;
  test("in a graph, has the dtype, shape and values of the eager call", () => checkInGraph(sample));
  test("in a graph, runs on any size of an open extent", () => scoped(checkOpenExtents)(sample));
});

test("every result has the same bits on one thread and on three", async () => {
  const digestOf = (sample) =>
    nd.scope(() => {
      const variant = { ...variantsOf(sample).at(-1), side: sample.largeSide ?? LARGE_SIDE };
      const hash = createHash("sha1");
      for (const result of resultsOf(sample, variant)) hash.update(result.toTypedArray());
      return hash.digest("hex");
    });
  const digests = () => Object.fromEntries(NAMES.map((name) => [name, digestOf(SAMPLES[name])]));
  await useThreads(1);
  const alone = digests();
  await useThreads(3);
  expect(digests()).toEqual(alone);
});

test.each(namesOverFloats())(
  "the gradient of %s agrees with central differences",
  scoped((name) => {
    const sample = SAMPLES[name];
    const inputs = inputsOf(sample, GRADIENT_VARIANT);
    expectGradients(overFloats(sample, GRADIENT_VARIANT, inputs), inputs.filter(isFloat), { order: 1 });
  }),
);

test.each(NAMES.filter((name) => SAMPLES[name].writes))(
  "%s refuses to overwrite an array that carries a gradient",
  scoped((name) => {
    const [a, ...others] = inputsOf(SAMPLES[name], GRADIENT_VARIANT);
    const write = functionOf(SAMPLES[name], GRADIENT_VARIANT);
    expect(() => nd.grad((x) => write(x, ...others))(a)).toThrow(ndError("argument", /cannot be overwritten/));
  }),
);
