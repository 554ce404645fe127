import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { DTYPES, scoped } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { awkwardValues, castValue, halfValue } from "./cast-reference.js";

function expectSame(actual, expected, label) {
  const at = expected.findIndex((value, index) => !Object.is(value, actual[index]));
  if (at >= 0) expect.fail(`${label}: element ${at} is ${actual[at]}, not ${expected[at]}`);
  if (actual.length !== expected.length) expect.fail(`${label}: ${actual.length} elements, not ${expected.length}`);
}

const LENGTHS = [...Array(35).keys(), 63, 64, 65, 127, 129, 511, 513];
/** Where a run starts and how it steps, in the source and then in the destination. A step of zero broadcasts. */
const RUNS = [
  [0, 1, 0, 1],
  [1, 1, 3, 1],
  [2, 2, 0, 1],
  [0, 1, 1, 2],
  [600, -1, 600, -1],
  [5, 0, 1, 1],
];

function run(array, start, step, length) {
  return step === 0 ? array.slice(start) : array.slice(`${start}:${start + step * length}:${step}`);
}

test.each(DTYPES)(
  "%s casts to every dtype at every length and alignment, and writes nothing else",
  scoped((from) => {
    const awkward = awkwardValues(from).toTypedArray();
    const values = Array.from({ length: 1200 }, (_, index) => awkward[index % awkward.length]);
    const source = nd.array(values, { dtype: from });
    for (const to of DTYPES) {
      const cast = values.map((value) => castValue(value, from, to));
      for (const length of LENGTHS) {
        for (const [start, step, toStart, toStep] of RUNS) {
          using target = nd.full([toStart + Math.max(toStep, 0) * length + 17], 1, { dtype: to });
          const expected = Array.from(target.toTypedArray());
          // A different stretch of the values each time, so that each meets both the vector loop and the tail.
          const first = start + (length % 64);
          for (let index = 0; index < length; index++) expected[toStart + index * toStep] = cast[first + index * step];
          nd.copyTo(run(target, toStart, toStep, length), run(source, first, step, length));
          expectSame(target.toTypedArray(), expected, `${length} to ${to}, steps ${step} and ${toStep}`);
        }
      }
    }
  }),
);

test(
  "a bool whose byte is neither 0 nor 1 still casts as 1",
  scoped(() => {
    const flags = nd.zeros([7], { dtype: "bool" });
    flags.data.set([2, 0, 255, 128, 0, 64, 3]);
    for (const dtype of DTYPES.filter((name) => name !== "bool")) {
      expect(Array.from(flags.astype(dtype).toTypedArray(), Number)).toEqual([1, 0, 1, 1, 0, 1, 1]);
    }
  }),
);

test(
  "all 65,536 float16 values widen exactly and narrow back",
  scoped(() => {
    const expected = Array.from({ length: 65536 }, (_, bits) => halfValue(bits));
    const halves = nd.zeros([65536], { dtype: "float16" });
    halves.data.set([...expected.keys()]);
    expectSame(
      expected.map((_, bits) => halves.get(bits)),
      expected,
      "get",
    );
    for (const dtype of ["float32", "float64"]) {
      const wide = halves.astype(dtype);
      expectSame(wide.data, expected, dtype);
      expectSame(Array.from(wide.astype("float16").data, halfValue), expected, `back from ${dtype}`);
    }
  }),
);

test.each([
  ["float32", 2 ** -23],
  ["float64", 2 ** -52],
])(
  "every tie between two float16 values goes to even from %s, and its neighbours to the nearer",
  scoped((dtype, epsilon) => {
    const values = [];
    const expected = [];
    for (let bits = 0; bits < 0x7c00; bits++) {
      const tie = (halfValue(bits) + Math.min(halfValue(bits + 1), 65536)) / 2;
      for (const sign of [0, 0x8000]) {
        values.push(...[1 - epsilon, 1, 1 + epsilon].map((nudge) => (sign ? -tie : tie) * nudge));
        expected.push(sign + bits, sign + bits + (bits & 1), sign + bits + 1);
      }
    }
    const source = nd.array(values, { dtype });
    expectSame(source.astype("float16").data, expected, "packed");
    expectSame(source.slice("::-1").astype("float16").data, expected.toReversed(), "strided");
  }),
);

const NUMPY_CASTS = `
import json, sys, numpy as np
np.seterr(all="ignore")
print(json.dumps([np.frombuffer(bytes.fromhex(data), source).astype(target).tobytes().hex()
                  for source, target, data in json.load(sys.stdin)]))`;

test("every cast agrees with NumPy wherever C defines it", (context) => {
  nd.scope(() => {
    const bytesOf = ({ data }) => Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    const casts = DTYPES.flatMap((from) =>
      DTYPES.map((to) => {
        const fits = (value) =>
          Number.isFinite(value) && BigInt(castValue(value, from, to)) === BigInt(Math.trunc(value));
        const values = Array.from(awkwardValues(from).toTypedArray());
        const defined = from.startsWith("float") && to.includes("int") ? values.filter(fits) : values;
        return { to, source: nd.array(defined, { dtype: from }) };
      }),
    );
    const questions = casts.map(({ to, source }) => [source.dtype, to, bytesOf(source).toString("hex")]);
    const answers = JSON.parse(runPython(context, ["-c", NUMPY_CASTS], JSON.stringify(questions)));
    for (const [index, { to, source }] of casts.entries()) {
      const theirs = nd.zeros(source.shape, { dtype: to });
      bytesOf(theirs).write(answers[index], "hex");
      expectSame(source.astype(to).toTypedArray(), theirs.toTypedArray(), `${source.dtype} to ${to}`);
    }
  });
});
