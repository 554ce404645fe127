// Differential tests against NumPy. Call `agreeWithNumpy` once in a test file, with one row for each test:
//
//   agreeWithNumpy({
//     sum: {
//       inputs: (draw) => ({ a: draw.array({ values: "moderate" }), axis: draw.pick([undefined, 0, -1]) }),
//       ours: ({ a, axis }, options) => nd.sum(a, { axis, ...options }),
//       numpy: "np.sum(a, axis)",
//       tolerance: 4, scale: "np.abs(a).sum(axis)", out: true,
//     },
//   });
//
// `inputs` names the values of one trial (see draw.ts). In Python undefined is None, a list is a tuple, and a whole
// number is an int. Both sides must refuse the trial, or give the same shape, dtype and values: one array, or a list
// or object of arrays against a tuple. Our inputs must come back unchanged. The other fields are optional:
//
//   trials       how many to draw (60). The quick form takes two in five, but at least 24. NDWASM_SEED changes them all.
//   tolerance    for floats, in epsilons of the result's dtype times |NumPy's value| (0); or a function of the dtype.
//   scale        a NumPy expression for a magnitude to use where it exceeds |NumPy's value|: for sums that cancel.
//                Each part of a complex result is compared on its own, with its element's scale.
//   signedZeros  false if 0 and -0 count as equal.
//   out          true to run `ours` again with `{ out }`, a view, as its second argument.
//
// `precise(f, *arrays)` is `f(*arrays)` worked out in long double. A second argument may define more Python names.
import { afterAll, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { LAYOUTS, mapValues, scoped } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { Draw, Sample } from "./draw.js";

const EPSILON = { float64: 2 ** -52, float32: 2 ** -23, float16: 2 ** -10 };
const SMALLEST_NORMAL = { float64: 2 ** -1022, float32: 2 ** -126, float16: 2 ** -14 };
const PARTS = { complex128: "float64", complex64: "float32" };

function bytesOf(array) {
  using packed = array.copy();
  const { buffer, byteOffset, byteLength } = packed.data;
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

function toWire(value) {
  if (value instanceof Sample) {
    return { dtype: value.dtype, shape: value.shape, bytes: nd.scope(() => bytesOf(value.build())) };
  }
  if (Array.isArray(value)) return value.map(toWire);
  if (Object.is(value, -0)) return { float: "-0.0" };
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return { int: String(value) };
  return typeof value === "number" ? { float: String(value) } : (value ?? null);
}

function fromWire({ dtype, shape, bytes }) {
  const array = nd.zeros(shape, { dtype });
  const { buffer, byteOffset, byteLength } = array.data;
  Buffer.from(buffer, byteOffset, byteLength).write(bytes, "base64");
  return array;
}

function build(value) {
  if (value instanceof Sample) return value.build();
  return Array.isArray(value) ? value.map(build) : value;
}

function describe(value) {
  return Array.isArray(value) ? `[${value.map(describe).join(", ")}]` : String(value);
}

function arraysIn(result) {
  if (typeof result !== "object") return [nd.array(result)];
  return result instanceof nd.NDArray ? [result] : Object.values(result);
}

function expectSame(actual, expected, scale, { tolerance = 0, signedZeros = true }) {
  const [ourType, theirType] = [actual, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
  if (ourType !== theirType) expect.fail(`the result is ${ourType}, but NumPy's is ${theirType}`);
  const dtype = PARTS[expected.dtype] ?? expected.dtype;
  const parts = expected.dtype in PARTS ? 2 : 1;
  const epsilons = typeof tolerance === "function" ? tolerance(dtype) : tolerance;
  const [ours, theirs] = [actual.toTypedArray(), expected.toTypedArray()];
  const scales = scale && fromWire(scale).toTypedArray();
  for (let index = 0; index < theirs.length; index++) {
    const got = ours[index];
    const wanted = theirs[index];
    if (Object.is(got, wanted) || (got === wanted && !signedZeros)) continue;
    if (dtype in EPSILON && got !== wanted && Number.isFinite(got) && Number.isFinite(wanted)) {
      const magnitude = Math.max(Math.abs(wanted), scales?.[Math.floor(index / parts)] || 0, SMALLEST_NORMAL[dtype]);
      if (Math.abs(got - wanted) <= epsilons * EPSILON[dtype] * magnitude) continue;
    }
    const [shownGot, shownWanted] = [got, wanted].map((value) => (Object.is(value, -0) ? "-0" : value));
    expect.fail(`element ${index} of the ${dtype} result is ${shownGot}, but NumPy has ${shownWanted}`);
  }
}

function checkTrial(row, trial, answer, draw) {
  const inputs = mapValues(trial, build);
  if (answer.error) {
    expect(() => row.ours(inputs), `NumPy refuses this with ${answer.error}`).toThrow(nd.NdError);
    return;
  }
  const given = Object.values(inputs)
    .flat()
    .filter((input) => input instanceof nd.NDArray);
  const before = given.map(bytesOf);
  const expected = answer.arrays.map(fromWire);
  const actual = arraysIn(row.ours(inputs));
  expect(actual.length, "the number of results").toBe(expected.length);
  for (const [index, array] of actual.entries()) expectSame(array, expected[index], answer.scales?.[index], row);
  if (row.out) {
    const out = draw.pick(Object.values(LAYOUTS))(nd.full(expected[0].shape, 1, { dtype: expected[0].dtype }));
    expect(row.ours(inputs, { out }) === out, "the result is `out`").toBe(true);
    expectSame(out, expected[0], answer.scales?.[0], row);
  }
  expect(given.map(bytesOf), "the inputs afterwards").toEqual(before);
}

/** For each row, its trials and NumPy's answer to each. One process answers them all. */
function askNumpy(context, rows, prelude) {
  const drawn = Object.entries(rows).map(([name, { inputs, numpy, scale, trials: most = 60 }]) => {
    const count = effort(Math.min(most, Math.max(Math.ceil(0.4 * most), 24)), most);
    return { name, numpy, scale, trials: new Draw(name).trials(count, inputs) };
  });
  const questions = Object.fromEntries(
    drawn.map(({ name, trials, ...code }) => [
      name,
      { ...code, trials: trials.map((trial) => mapValues(trial, toWire)) },
    ]),
  );
  const answers = JSON.parse(runPython(context, ["test/oracles/answer.py"], JSON.stringify({ prelude, questions })));
  return new Map(drawn.map(({ name, trials }) => [name, { trials, answers: answers[name] }]));
}

export function agreeWithNumpy(rows, prelude = "") {
  let asked = null;
  // The process goes on to other files, and keeps this one's tests.
  afterAll(() => asked?.clear());

  for (const [name, row] of Object.entries(rows)) {
    test(`${name} agrees with NumPy`, (context) => {
      asked ??= askNumpy(context, rows, prelude);
      const { trials, answers } = asked.get(name);
      const refusals = answers.filter((answer) => answer.error);
      expect(refusals.length, `trials that NumPy refuses (${refusals[0]?.error})`).toBeLessThan(trials.length * 0.75);
      const draw = new Draw(name);
      for (const [index, trial] of trials.entries()) {
        try {
          scoped(checkTrial)(row, trial, answers[index], draw);
        } catch (error) {
          const inputs = Object.entries(trial).map(([input, value]) => `\n  ${input} = ${describe(value)}`);
          error.message += `\nin trial ${index} of ${row.numpy}${inputs.join("")}`;
          throw error;
        }
      }
    });
  }
}
