import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { LAYOUTS, ndError, scoped, useThreads } from "../../support/helpers.js";

const EPSILON = { complex128: 2 ** -52, complex64: 2 ** -23 };

function noise(shape, dtype = "complex128") {
  const random = nd.defaultRng(1);
  const real = random.normal(shape);
  return (dtype.startsWith("complex") ? nd.complex(real, random.normal(shape)) : real).astype(dtype);
}

/** The norm of the difference, as a share of that of `expected`. */
function relativeError(actual, expected) {
  expect(actual.length).toBe(expected.length);
  let [errors, total] = [0, 0];
  for (let index = 0; index < expected.length; index++) {
    errors += (actual[index] - expected[index]) ** 2;
    total += expected[index] ** 2;
  }
  return Math.sqrt(errors / total);
}

/** Term `k` by the definition, with compensated sums. */
function termOf(z, k) {
  const n = z.length / 2;
  const [sums, lost] = [
    [0, 0],
    [0, 0],
  ];
  const add = (part, value) => {
    const next = sums[part] + (value - lost[part]);
    lost[part] = next - sums[part] - (value - lost[part]);
    sums[part] = next;
  };
  for (let j = 0; j < n; j++) {
    const power = (j * k) % n;
    const angle = (-2 * Math.PI * (power > n / 2 ? power - n : power)) / n;
    add(0, z[2 * j] * Math.cos(angle) - z[2 * j + 1] * Math.sin(angle));
    add(1, z[2 * j] * Math.sin(angle) + z[2 * j + 1] * Math.cos(angle));
  }
  return sums;
}

const sameBytes = (a, b) => Buffer.from(a.toTypedArray().buffer).equals(Buffer.from(b.toTypedArray().buffer));

test.each(Object.keys(EPSILON))("every length up to 210 agrees with the definition in %s", (dtype) => {
  for (let n = 1; n <= 210; n++) {
    nd.scope(() => {
      const z = noise([n], dtype);
      const values = z.toTypedArray();
      const expected = Array.from({ length: n }, (_, k) => termOf(values, k)).flat();
      expect(relativeError(nd.fft(z).toTypedArray(), expected), `${n}`).toBeLessThan(4 * EPSILON[dtype]);

      const x = nd.real(z);
      const whole = nd.fft(x.astype(dtype)).toTypedArray();
      const half = nd.rfft(x);
      expect(relativeError(nd.fft(x).toTypedArray(), whole), `${n}`).toBeLessThan(5 * EPSILON[dtype]);
      expect(relativeError(half.toTypedArray(), whole.subarray(0, 2 * half.size))).toBeLessThan(5 * EPSILON[dtype]);
      expect(relativeError(nd.irfft(half, { n }).toTypedArray(), x.toTypedArray())).toBeLessThan(6 * EPSILON[dtype]);
    });
  }
});

test.each([2 ** 17, 3 * 5 * 7 * 11 * 64, 65537])(
  "a line of %i is accurate, and the same on three threads",
  async (n) => {
    for (const dtype of Object.keys(EPSILON)) {
      using z = nd.scope(() => noise([n], dtype));
      await useThreads(1);
      using alone = nd.fft(z);
      await useThreads(3);
      using shared = nd.fft(z);
      expect(sameBytes(shared, alone)).toBe(true);
      const [values, terms] = [z.toTypedArray(), [0, 1, 77, 4099, n >> 1, n - 1]];
      const actual = terms.flatMap((k) => [alone.get(k).re, alone.get(k).im]);
      expect(
        relativeError(
          actual,
          terms.flatMap((k) => termOf(values, k)),
        ),
      ).toBeLessThan(8 * EPSILON[dtype]);
      using back = nd.ifft(alone);
      expect(relativeError(back.toTypedArray(), values)).toBeLessThan(8 * EPSILON[dtype]);
    }
  },
);

test.each([
  ["fft", "complex64"],
  ["ifft", "complex128"],
  ["rfft", "float32"],
  ["irfft", "complex64"],
])(
  "%s of %s gives a line the same bits in any batch and layout, beside a NaN",
  scoped((name, dtype) => {
    for (const length of [6, 35, 101, 202]) {
      const batch = noise([37, length], dtype);
      batch.set([3, 1], NaN);
      const clean = [0, 2, 4, 35, 36];
      const expected = clean.map((line) => nd[name](batch.slice(line)));
      const results = Object.values(LAYOUTS).map((layOut) => nd[name](layOut(batch)));
      results.push(nd[name](batch.transpose().copy(), { axis: 0 }).transpose());
      for (const result of results) {
        expect(clean.filter((line, at) => !sameBytes(result.slice(line), expected[at]))).toEqual([]);
      }
    }
  }),
);

test(
  "simple signals have exact spectra, with no negative zeros",
  scoped(() => {
    expect([...nd.fft([0, 1, 0, 0]).data]).toEqual([1, 0, 0, -1, -1, 0, 0, 1]);
    expect([...nd.ifft([4, 0, 0, 0]).data]).toEqual([1, 0, 1, 0, 1, 0, 1, 0]);
    expect([...nd.irfft([1, 1, 1]).data]).toEqual([1, 0, 0, 0]);
    expect([...nd.fft([], { n: 2 }).data]).toEqual([0, 0, 0, 0]);
    expect([...nd.fftn(3).data]).toEqual([3, 0]);
  }),
);

test(
  "out may be any view, another precision, or the input itself",
  scoped(() => {
    const z = noise([6, 10]);
    for (const name of ["fft", "irfft", "fft2", "irfft2"]) {
      const expected = nd[name](z);
      for (const layOut of Object.values(LAYOUTS)) {
        const out = layOut(nd.zeros(expected.shape, { dtype: expected.dtype }));
        expect(nd[name](z, { out })).toBe(out);
        expect(sameBytes(out, expected)).toBe(true);
      }
    }
    const expected = nd.fft(z);
    expect(sameBytes(nd.fft(z, { out: nd.zeros(z.shape, { dtype: "complex64" }) }), expected.astype("complex64"))).toBe(
      true,
    );
    expect(sameBytes(nd.fft(z, { out: z }), expected)).toBe(true);
  }),
);

test("tables take no linear memory, and a length gives the same bits when they are kept, dropped or outlive it", () => {
  const spectrumOf = (n) => nd.scope(() => nd.rfft(noise([300], "float64"), { n }).toTypedArray());
  const first = spectrumOf(422);
  const before = nd.memory().usedBytes;
  expect(spectrumOf(422)).toEqual(first);
  for (let n = 500; n < 600; n++) spectrumOf(n);
  expect(spectrumOf(422)).toEqual(first);
  expect(nd.memory().usedBytes).toBe(before);
  nd.shutdown();
  expect(spectrumOf(422)).toEqual(first);
});

test(
  "mistakes are named",
  scoped(() => {
    const a = nd.ones([2, 4]);
    expect(() => nd.rfft(noise([4]))).toThrow(ndError("dtype", /rfft: expected a real signal, got complex128/));
    expect(() => nd.fft([])).toThrow(ndError("shape", /axis 0, of length 0, gives no points/));
    expect(() => nd.irfft([1])).toThrow(ndError("shape", /axis 0, of length 1, gives no points/));
    expect(() => nd.fft(a, { n: 0 })).toThrow(ndError("argument", /fft: n/));
    expect(() => nd.fft(a, { n: 2 ** 28 + 1 })).toThrow(ndError("limit", /at most 268435456 points/));
    expect(() => nd.fft2(nd.broadcastTo(0, [2 ** 28 + 1, 1]))).toThrow(ndError("limit", /at most 268435456 points/));
    expect(() => nd.fft(a, { norm: "unit" })).toThrow(ndError("argument", /norm/));
    expect(() => nd.fft2([1, 2])).toThrow(ndError("index", /axis -2/));
    expect(() => nd.fft2(a, { s: [4] })).toThrow(ndError("argument", /a length for each of the axes/));
    expect(() => nd.fftn(a, { s: 4 })).toThrow(ndError("argument", /s must be a list/));
    expect(() => nd.rfftn(a, { axes: [] })).toThrow(ndError("shape", /no axis/));
    expect(() => nd.fftfreq(4, { d: 0 })).toThrow(ndError("argument", /spacing/));
  }),
);
