import { expect, test } from "vitest";
import { Curve } from "../../assembly/abi/nn.js";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";
import { ACTIVATIONS, expectFloats, expectSameOnAnyThreads, forSeeds, lstmOf } from "./support.js";

const CURVES = { Sigmoid: Curve.Sigmoid, Tanh: Curve.Tanh, HardSigmoid: Curve.HardSigmoid, Clip: Curve.Clip };
// The last clip is bounded on both sides.
const named = (name) => ACTIVATIONS.findLast(([{ curve }]) => curve === CURVES[name]);
const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

/** One step of one sequence, from the equations of ONNX's specification. */
function plainStep({ w, r, bias, peepholes, clip = Infinity, inputForget, curves: [f, g, h] }, x, [hidden, cell]) {
  const size = hidden.length;
  const states = hidden.map((_, unit) => {
    const sum = (gate, peeped) => {
      const row = gate * size + unit;
      const offset =
        (bias ? bias[row] + bias[4 * size + row] : 0) + (peepholes && gate < 3 ? peepholes[row] * peeped : 0);
      return Math.min(Math.max(dot(w[row], x) + dot(r[row], hidden) + offset, -clip), clip);
    };
    const input = f(sum(0, cell[unit]));
    const next = (inputForget ? 1 - input : f(sum(2, cell[unit]))) * cell[unit] + input * g(sum(3));
    return [f(sum(1, next)) * h(next), next];
  });
  return [states.map(([value]) => value), states.map(([, value]) => value)];
}

test("every combination of options follows the equations", () =>
  forSeeds(200, (draw) => {
    const dtype = draw.dtype();
    const [steps, batch, features] = draw.list(3, 1, 5);
    const size = draw.integer(1, 10);
    const direction = draw.pick(["forward", "reverse", "bidirectional"]);
    const count = direction === "bidirectional" ? 2 : 1;
    const floats = (...shape) => draw.floats(shape, dtype);
    const [x, w, r] = [
      floats(steps, batch, features),
      floats(count, 4 * size, features),
      floats(count, 4 * size, size),
    ];
    const [bias, peepholes] = [8, 3].map((gates) => draw.maybe(() => floats(count, gates * size)));
    const initial = [0, 1].map(() => draw.maybe(() => floats(count, batch, size)));
    const lengths = draw.maybe(() => draw.list(batch, 0, steps));
    const chosen = draw.maybe(() =>
      Array.from({ length: 3 * count }, () => named(draw.pick(["HardSigmoid", "Tanh", "Clip"]))),
    );
    const curves = (chosen ?? ["Sigmoid", "Tanh", "Tanh", "Sigmoid", "Tanh", "Tanh"].map(named)).map(
      ([, curve]) => curve,
    );
    const settings = { clip: draw.maybe(() => 0.5), inputForget: draw.maybe(() => true) };

    const ys = nd.zeros([steps, count, batch, size]).toArray();
    const [hs, cs] = initial.map((state) => (state ?? nd.zeros([count, batch, size])).toArray());
    for (let way = 0; way < count; way++) {
      const own = (array) => array?.toArray()[way];
      const cell = {
        w: own(w),
        r: own(r),
        bias: own(bias),
        peepholes: own(peepholes),
        curves: curves.slice(3 * way),
        ...settings,
      };
      for (let row = 0; row < batch; row++) {
        const order = [...Array(lengths?.[row] ?? steps).keys()];
        if (order.length === 0) for (const states of [hs, cs]) states[way][row].fill(0);
        for (const step of direction === "reverse" || way === 1 ? order.reverse() : order) {
          [hs[way][row], cs[way][row]] = plainStep(cell, x.slice(step, row).toArray(), [hs[way][row], cs[way][row]]);
          ys[step][way][row] = hs[way][row];
        }
      }
    }

    const batchFirst = draw.pick([false, true]);
    const laid = (array, axes = [1, 0, 2]) => (batchFirst ? array?.transpose(axes) : array);
    const activations = chosen?.map(([activation]) => activation);
    const layer = lstmOf(w, r, bias, peepholes, { direction, batchFirst, activations, ...settings });
    const results = layer(
      laid(x),
      lengths && nd.array(lengths, { dtype: "int32" }),
      laid(initial[0]),
      laid(initial[1]),
    );
    [laid(nd.array(ys), [2, 0, 1, 3]), laid(nd.array(hs)), laid(nd.array(cs))].forEach((expected, at) => {
      expectFloats(results[at], dtype, expected.shape, expected.toTypedArray(), 16);
    });
  }));

test(
  "no steps leave a state of zeros, and what does not fit is refused",
  scoped(() => {
    const [w, r] = [nd.zeros([1, 8, 3]), nd.zeros([1, 8, 2])];
    const layer = lstmOf(w, r);
    const x = nd.zeros([2, 1, 3]);
    expect(layer(nd.zeros([0, 1, 3]), undefined, nd.array([[[4, 5]]]))[1].toArray()).toEqual([[[0, 0]]]);
    expect(() => layer(nd.zeros([2, 1, 4]))).toThrow(ndError("shape", /3 features/));
    expect(() => layer(x, nd.array([3], { dtype: "int32" }))).toThrow(ndError("argument", /0 to 2, got 3/));
    expect(() => layer(x, undefined, nd.zeros([1, 2, 2]))).toThrow(ndError("shape", /initialH/));
    expect(() => lstmOf(w, r, undefined, undefined, { direction: "bidirectional" })).toThrow(ndError("shape"));
    expect(() => lstmOf(w, r, undefined, nd.zeros([1, 5]))).toThrow(ndError("shape", /peepholes/));
  }),
);

test("any number of threads gives the same bits, whether they share the directions or each step", async () => {
  for (const [batch, size] of [
    [2, 40],
    [16, 170],
  ]) {
    await expectSameOnAnyThreads(({ floats }) => {
      const [w, r] = [floats([2, 4 * size, 9]), floats([2, 4 * size, size])];
      return lstmOf(w, r, undefined, undefined, { direction: "bidirectional" })(floats([12, batch, 9]))[0];
    });
  }
});
