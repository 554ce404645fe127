// WebAssembly leaves the sign and payload of a computed NaN to the processor, and a file may hold any. None may matter.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import * as elementwise from "../../src/ops/elementwise/table.js";
import { scoped } from "../support/helpers.js";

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

const ON_ONE_ARRAY =
  `sum nansum prod mean nanmean var min max nanmin nanmax any all argmin argmax countNonzero norm cumsum
  logsumexp softmax logSoftmax median sort argsort unique flatnonzero round`.split(/\s+/);
const READS_THE_SIGN = ["signbit", "copysign"];

const CALLS = {
  ...Object.fromEntries(ON_ONE_ARRAY.map((name) => [name, (a) => [nd[name](a)]])),
  ...Object.fromEntries(
    Object.entries(elementwise)
      .filter(([name]) => !READS_THE_SIGN.includes(name) && !/^bitwise|Shift$|^(invert|gcd|lcm)$/.test(name))
      .map(([name, op]) => [name, (a) => (op.length === 3 ? [op(a, 1), op(1, a), op(a, a)] : [op(a)])]),
  ),
  power: (a) => [nd.power(a, 2), nd.power(1, a), nd.power(a, 0), nd.power(a, 1.5), nd.power(-2, a)],
  clip: (a) => [nd.clip(a, -1, 1), nd.clip(0, a, 1)],
  topk: (a) => Object.values(nd.topk(a, 3)),
  searchsorted: (a) => [nd.searchsorted(nd.sort(a), a)],
  astype: (a) =>
    ["float16", "float32", "float64", "int8", "int32", "uint32", "int64", "bool"].map((to) => a.astype(to)),
};

function withNaNs(dtype, length, Bits, pattern) {
  const a = nd.linspace(-2, 2, length, { dtype });
  const bits = new Bits(a.data.buffer, a.data.byteOffset, length);
  for (const at of [1, length - 1]) bits[at] = pattern;
  return a;
}

test.each(Object.keys(PATTERNS))(
  "every %s NaN gives what the usual one does",
  scoped((dtype) => {
    const [Bits, ...patterns] = PATTERNS[dtype];
    const differing = new Set();
    for (const length of [3, 99]) {
      for (const [name, call] of Object.entries(CALLS)) {
        const results = patterns.map((pattern) =>
          call(withNaNs(dtype, length, Bits, pattern)).map((each) => each.toArray()),
        );
        if (new Set(results.map(String)).size > 1) differing.add(name);
      }
    }
    expect([...differing]).toEqual([]);
  }),
);
