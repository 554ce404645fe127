import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";
import { expectClose, ndError, scoped } from "../../support/helpers.js";

test.each(["float64", "float32"])(
  "what is exact in %s comes out exactly",
  scoped((dtype) => {
    const whole = nd.arange(-120, 121, { dtype });
    expect(nd.cbrt(nd.power(whole, 3)).toArray()).toEqual(whole.toArray());
    expect(nd.exp2(whole).toArray()).toEqual(whole.toArray().map((exponent) => 2 ** exponent));
    expect(nd.sinc(whole).toArray()).toEqual(whole.toArray().map((x) => Number(x === 0)));
  }),
);

test(
  "i0 is finite as far as its value is",
  scoped(() => {
    const [large, ...others] = nd.i0([713, 714, -Infinity, NaN]).toArray();
    expectClose([large / 6.705128263670996e307], [1], 1e-14);
    expect(others).toEqual([Infinity, Infinity, NaN]);
  }),
);

test(
  "geomspace keeps its ends, and refuses to cross zero",
  scoped(() => {
    const values = nd.geomspace(-0.3, -7, 9).toArray();
    expect([values[0], values[8]]).toEqual([-0.3, -7]);
    for (const start of [0, -1]) expect(() => nd.geomspace(start, 1)).toThrow(ndError("argument", /one side of zero/));
  }),
);

test(
  "second derivatives hold at ties, at zero and on both sides of a change of series",
  scoped(() => {
    expectGradients(nd.sinc, [nd.array([0, 1e-9, 0.099, 0.101, -2, 3.3])]);
    expectGradients(nd.i0, [nd.array([0, -0.5, 3])], { order: 3 });
    expectGradients(nd.i0, [nd.array([21.9, -22.1])]);
    for (const f of [nd.logaddexp, nd.logaddexp2]) expectGradients(f, [nd.array([1, -2, 40]), nd.array([1, 3, 0])]);
  }),
);

test(
  "gradients pass over what the function does",
  scoped(() => {
    const slopes = (f, values) =>
      nd
        .grad((a) => nd.sum(f(a)))(nd.array(values))
        .toArray();
    expect(slopes((a) => nd.logaddexp(a, -Infinity), [-Infinity, 0])).toEqual([0.5, 1]);
    expect(slopes((a) => nd.fmax(a, [1, NaN, 2]), [NaN, 1, 2])).toEqual([0, 1, 0.5]);
    expect(slopes(nd.nanToNum, [NaN, Infinity, 2])).toEqual([0, 0, 1]);
    expect(slopes((b) => nd.fmod(1, b), [0.1])).toEqual([-9]);
  }),
);

test(
  "nanToNum does not pass a complex NaN on",
  scoped(() => {
    expect(() => nd.nanToNum(nd.complex([NaN], [1]))).toThrow(ndError("dtype", /^nanToNum: complex128/));
  }),
);
