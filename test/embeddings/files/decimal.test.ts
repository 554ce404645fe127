import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_DECIMAL_BYTES, parseNumber, readDecimals, writeDecimal } from "../../../src/embeddings/files/decimal.js";
import { seeded } from "../../support/helpers.js";

function written(value) {
  const target = Buffer.alloc(MAX_DECIMAL_BYTES);
  return target.toString("latin1", 0, writeDecimal(target, 0, value));
}

/** Undefined where the quick reader leaves the text to the careful one. */
function readQuickly(text) {
  const values = new Float32Array(1);
  return readDecimals(Buffer.from(` ${text}\n`), 0, values, 0, 1) === text.length + 1 ? values[0] : undefined;
}

test("what is written reads back, and no fewer digits would", () => {
  const random = seeded(1);
  const anyBits = new Float32Array(Uint32Array.from({ length: 20_000 }, () => random() * 2 ** 32).buffer);
  const ordinary = Float32Array.from({ length: 20_000 }, () => (random() - 0.5) * 10 ** (random() * 12 - 5));
  for (const value of [...anyBits, ...ordinary].filter(Number.isFinite)) {
    const text = written(value);
    const digits = text.replace(/e.*|[-.]/g, "").replace(/^0+|0+$/g, "").length;
    const isShortest = digits === 1 || Math.fround(Number(value.toPrecision(digits - 1))) !== value;
    if (Math.fround(Number(text)) !== value || !isShortest) expect.fail(`${value} is written as ${text}`);
  }
});

test("how numbers are spelt", () => {
  const values = Float32Array.of(0, -0, 1, -120, 0.1, 0.001, 1e-9, 1e10, Number.NaN, -Infinity);
  expect([...values].map(written).join(" ")).toBe("0 -0 1 -120 0.1 0.001 1e-9 1e+10 nan -inf");
});

test("the quick reader agrees with the host, even at a tie between two floats", () => {
  const tie = fc.integer({ min: 0x33000000, max: 0x4b000000 }).map((bits) => {
    const [below, above] = new Float32Array(Uint32Array.of(bits, bits + 1).buffer);
    return (below + above) / 2;
  });
  const values = fc.oneof(tie, fc.double({ min: -1e6, max: 1e6, noNaN: true }));
  fc.assert(
    fc.property(values, fc.nat(21), fc.constantFrom("toFixed", "toExponential"), (value, digits, style) => {
      const text = value[style](digits);
      expect([undefined, Math.fround(Number(text))]).toContain(readQuickly(text));
    }),
    { numRuns: 5000 },
  );
});

test.each(["-0.0", "-8.2e-05", "1.0E-4", "-0.20023240149021149", "1.234567890123456789e-03", "7"])(
  "%s is read quickly",
  (text) => {
    expect(readQuickly(text)).toBe(Math.fround(Number(text)));
  },
);

test.each(["", "-", ".", "1e", "1e+", "0x10", "1.2.3", "1,5", "1_000", "--1", "1f", "١"])("%j is no number", (text) => {
  expect([readQuickly(text), parseNumber(text)]).toEqual([undefined, undefined]);
});
