// WebAssembly leaves the sign and payload of a computed NaN to the processor, and a file may hold any. None may matter.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { functionOf, inputsOf, leavesOf, SAMPLES } from "../support/samples.js";
import { oneIn } from "./sample.js";

/** The usual NaN first; then with a sign, with the least payload, with both, and with every bit. */
const PATTERNS = {
  float16: [Uint16Array, 0x7e00, 0xfe00, 0x7c01, 0xfc01, 0xffff, 0x7fff],
  float32: [Uint32Array, 0x7fc00000, 0xffc00000, 0x7f800001, 0xff800001, 0xffffffff, 0x7fffffff],
  float64: [
    BigUint64Array,
    0x7ff8n << 48n,
    0xfff8n << 48n,
    (0x7ffn << 52n) + 1n,
    (0xfffn << 52n) + 1n,
    -1n,
    ~(1n << 63n),
  ],
};

/** These are there to read the sign. */
const READ_THE_SIGN = ["signbit", "copysign"];

/** Calls that the table of samples lacks. Each takes a matrix. */
const MORE = {
  "power, to and of constants": (a) => [
    nd.power(a, 2),
    nd.power(1, a),
    nd.power(a, 0),
    nd.power(a, 1.5),
    nd.power(-2, a),
  ],
  "clip, by NaN": (a) => [nd.clip(a, -1, 1), nd.clip(0, a, 1)],
  "astype, to each kind": (a) =>
    ["float16", "float32", "float64", "int8", "int32", "uint32", "int64", "bool"].map((to) => a.astype(to)),
};
const ROWS = {
  ...SAMPLES,
  ...Object.fromEntries(
    Object.entries(MORE).map(([name, call]) => [name, { ...SAMPLES.abs, call: (_, a) => call(a) }]),
  ),
};

/** The text of what a row gives or throws, with the pattern among the elements of the floats that `hasNaNs(place)` picks. */
function outcomeOf(row, variant, pattern, hasNaNs) {
  const [Bits] = PATTERNS[variant.dtype];
  const inputs = inputsOf(row, variant);
  for (const { data } of inputs.filter((input, place) => input.dtype === variant.dtype && hasNaNs(place))) {
    // One lies in a whole vector, and one in the tail.
    for (const at of [1, data.length - 1]) new Bits(data.buffer, data.byteOffset, data.length)[at] = pattern;
  }
  try {
    const result = functionOf(row, variant)(...inputs) ?? inputs[0];
    return JSON.stringify(
      leavesOf(result).map((leaf) => (leaf instanceof nd.NDArray ? leaf.toArray() : leaf)),
      textOf,
    );
  } catch (error) {
    if (!(error instanceof nd.NdError) || error.code === "internal") throw error;
    return error.code;
  }
}

const textOf = (_, value) => (value instanceof Object ? value : String(value));

/** The dtypes for which some NaN, in any one input of a row or in all, gives other results than the usual NaN does. */
function dtypesThatDiffer(row) {
  const choices = [() => true, ...(row.inputs.length > 1 ? row.inputs.map((_, one) => (place) => place === one) : [])];
  return Object.keys(PATTERNS).filter((dtype) =>
    choices.some((hasNaNs) => {
      const variant = { side: 7, dtype, layout: "c" };
      const outcomes = PATTERNS[dtype]
        .slice(1)
        .map((pattern) => nd.scope(() => outcomeOf(row, variant, pattern, hasNaNs)));
      return new Set(outcomes).size > 1;
    }),
  );
}

const NAMES = Object.keys(ROWS).filter((name) => ROWS[name].inputs.length > 0 && !READ_THE_SIGN.includes(name));

test.each(oneIn(7, NAMES))("%s gives for every NaN what it gives for the usual one", (name) => {
  expect(dtypesThatDiffer(ROWS[name])).toEqual([]);
});

test.each(READ_THE_SIGN)("%s is left out because it does tell them apart", (name) => {
  expect(dtypesThatDiffer(ROWS[name])).toEqual(Object.keys(PATTERNS));
});
