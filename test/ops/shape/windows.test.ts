import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { Draw } from "../../oracles/draw.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { expectGradients } from "../../support/gradients.js";
import { ndError, scoped } from "../../support/helpers.js";

agreeWithNumpy({
  slidingWindowView: {
    inputs: (draw) => {
      const a = draw.array({ minRank: 1, maxSize: 300 });
      const axis = Array.from({ length: draw.integer(1, 2) }, () => draw.axis(a.shape));
      return { a, axis, window: axis.map(() => draw.integer(0, 4)) };
    },
    ours: ({ a, window, axis }) => nd.slidingWindowView(a, window, { axis }),
    numpy: "np.lib.stride_tricks.sliding_window_view(a, window, axis)",
    trials: 120,
  },
  "slidingWindowView, with steps": {
    inputs: (draw) => ({ a: draw.array({ minRank: 2, maxRank: 2, minExtent: 3 }), step: draw.integer(1, 5) }),
    ours: ({ a, step }) => nd.slidingWindowView(a, [2, 3], { step: [step, 2] }),
    numpy: "np.lib.stride_tricks.sliding_window_view(a, (2, 3))[::step, ::2]",
  },
});

test(
  "the windows are a read-only view",
  scoped(() => {
    const a = nd.arange(4);
    const windows = nd.slidingWindowView(a, 3);
    a.set(1, 9);
    expect(windows.toTypedArray()).toEqual(Float64Array.of(0, 9, 2, 9, 2, 3));
    expect(() => windows.set([0, 0], 1)).toThrow(ndError("argument", /read-only/));
  }),
);

test(
  "an element's gradient counts the windows that hold it",
  scoped(() => {
    const counts = (...args) =>
      nd
        .grad((a) => nd.sum(nd.slidingWindowView(a, ...args)))(nd.zeros(6))
        .toArray();
    expect(counts(2)).toEqual([1, 2, 2, 2, 2, 1]);
    expect(counts(4)).toEqual([1, 2, 3, 3, 2, 1]);
    expect(counts(3, { step: 2 })).toEqual([1, 1, 2, 1, 1, 0]);
    expect(counts(0)).toEqual([0, 0, 0, 0, 0, 0]);
  }),
);

test.for([
  [[2, 3], {}],
  [4, { axis: 1 }],
  [[2, 2], { axis: [1, 1] }],
  [[3, 2], { step: [1, 2] }],
])("the gradient of windows of %j agrees with central differences", ([window, options]) =>
  nd.scope(() => {
    const windowed = (a) => nd.sin(nd.slidingWindowView(nd.flip(nd.exp(a)), window, options).slice("::2"));
    expectGradients(windowed, [nd.defaultRng(1).uniform([4, 5])], { order: 3 });
  }),
);

test("compiled loops read windows of a result as eager calls do", () => {
  const draw = new Draw("windows");
  for (let trial = 0; trial < 60; trial++) {
    nd.scope(() => {
      const [length, step] = [draw.integer(4, 12), draw.integer(1, 3)];
      const end = draw.integer(2, length);
      const width = draw.integer(1, end);
      const f = (a) => {
        const windows = nd.slidingWindowView(nd.square(a).slice(`:${end}`), width, { step });
        return [nd.add(windows, 1), nd.sum(windows, { axis: trial % 2 })];
      };
      const [eager, compiled] = [f, nd.compile(f)].map((each) => each(nd.arange(length)).map((a) => a.toArray()));
      expect(compiled).toEqual(eager);
    });
  }
});

test(
  "too many windows are refused, and a step makes them few enough",
  scoped(() => {
    const signal = nd.zeros(2 ** 21, { dtype: "int8" });
    expect(() => nd.slidingWindowView(signal, 2048)).toThrow(ndError("limit", /step/));
    expect(nd.slidingWindowView(signal, 2048, { step: 512 }).shape).toEqual([4093, 2048]);
  }),
);
