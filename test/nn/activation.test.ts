import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { activations } from "../../src/nn/activation.js";
import { convolve } from "../../src/nn/convolution.js";
import { FLOAT_DTYPES, ndError, scoped } from "../support/helpers.js";
import { ACTIVATIONS, drawing, expectFloats, expectSameOnAnyThreads } from "./support.js";

/** The activation as a layer's kernel applies it. */
function asEpilogue(x, activation) {
  const one = nd.full([1, 1, 1], 1, { dtype: x.dtype });
  return convolve(x.reshape([1, 1, x.size]), one, undefined, { activation }).reshape(x.shape);
}

test.each(ACTIVATIONS)(
  "activation %# matches its formula at every length, alone and as an epilogue, and keeps NaN",
  scoped((activation, formula) => {
    const draw = drawing(1);
    for (const dtype of FLOAT_DTYPES) {
      for (const length of [...Array(36).keys(), 1031].slice(1)) {
        const x = nd.multiply(draw.floats([length], dtype), 4);
        const expected = Array.from(x.toTypedArray(), formula);
        expectFloats(activation.apply(x), dtype, [length], expected);
        expectFloats(asEpilogue(x, activation), dtype, [length], expected);
      }
      const x = nd.full([3], NaN, { dtype });
      for (const y of [activation.apply(x), asEpilogue(x, activation)]) expect(y.toArray()).toEqual([NaN, NaN, NaN]);
    }
  }),
);

test(
  "a gated activation has its limits at the infinities",
  scoped(() => {
    for (const { apply } of [
      activations.gelu(),
      activations.geluTanh(),
      activations.swish(1),
      activations.hardSwish(),
    ]) {
      for (const dtype of FLOAT_DTYPES) {
        expect(nd.abs(apply(nd.array([-Infinity, -6e4, Infinity], { dtype }))).toArray()).toEqual([0, 0, Infinity]);
      }
    }
  }),
);

test(
  "the GELU epilogue of float32 is accurate everywhere, in proportion far into the negative tail, and has its limits",
  scoped(() => {
    const x = nd.array(Float32Array.from({ length: 40_001 }, (_, at) => at / 1000 - 20));
    const exact = asEpilogue(x.astype("float64"), activations.gelu()).toTypedArray();
    const errors = Array.from(asEpilogue(x, activations.gelu()).toTypedArray(), (value, at) =>
      Math.abs(value - exact[at]),
    );
    expect(Math.max(...errors.map((error, at) => error / Math.max(exact[at], 1)))).toBeLessThan(2e-7);
    expect(Math.max(...errors.slice(14_000, 20_000).map((error, at) => error / -exact[14_000 + at]))).toBeLessThan(
      1e-4,
    );
    const ends = nd.array([-Infinity, -1e30, 0, 1e30, Infinity], { dtype: "float32" });
    expect(asEpilogue(ends, activations.gelu()).toArray()).toEqual([0, 0, 0, Math.fround(1e30), Infinity]);
  }),
);

test("any number of threads gives the same bits", () =>
  expectSameOnAnyThreads((draw) => asEpilogue(draw.floats([100_003]), activations.gelu())));

test(
  "integers are refused where the result has fractions",
  scoped(() => {
    expect(() => activations.gelu().apply(nd.zeros([2], { dtype: "int32" }))).toThrow(ndError("dtype", /gelu.*int32/));
  }),
);
