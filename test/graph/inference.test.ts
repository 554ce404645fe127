import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";

/** `build` of inputs of float32 with the given shapes. */
function built(shapes, build) {
  const graph = new nd.Graph();
  return build(graph, ...shapes.map((shape, place) => graph.input(`x${place}`, { dtype: "float32", shape })));
}

test.each([
  [
    [
      [2, 3],
      [3, 4],
    ],
    (g, a, b) => g.matmul(a, b),
    "float32",
    [2, 4],
  ],
  [
    [
      ["batch", 3],
      [3, 4],
    ],
    (g, a, b) => g.argmax(g.matmul(a, b), { axis: 1 }),
    "int64",
    ["batch"],
  ],
  [
    [
      ["n", null],
      [3, 4],
    ],
    (g, a, b) => g.matmul(a, b),
    "float32",
    ["n", 4],
  ],
  [
    [
      ["n", 3],
      [5, 1],
    ],
    (g, a, b) => g.less(a, b),
    "bool",
    [5, 3],
  ],
  [[["n"], ["m"]], (g, a, b) => g.add(a, b), "float32", [null]],
  [
    [
      ["n", 2],
      ["n", 3],
    ],
    (g, a, b) => g.concatenate([a, b], { axis: 1 }),
    "float32",
    ["n", 5],
  ],
  [[["n", 2]], (g, a) => g.concatenate([a, a]), "float32", [null, 2]],
  [[["n", 4]], (g, a) => g.reshape(a, [2, 8]), "float32", [2, 8]],
  [[["n", 4]], (g, a) => g.transpose(g.reshape(a, [-1, 2, 2])), "float32", [2, 2, "n"]],
  [[["n", 4]], (g, a) => g.slice(a, ":5"), "float32", [null, 4]],
  [[["n", 1, 4]], (g, a) => g.squeeze(a), "float32", undefined],
  [[["n", 4]], (g, a) => g.topk(a, 2).pick("indices"), "int64", ["n", 2]],
  [[["n", 4]], (g, a) => g.take(a, [5000], { axis: 0 }), "float32", undefined],
  [[[3, 4]], (g, a) => g.argwhere(a), "int64", [null, null]],
  [[undefined], (g, a) => g.sum(g.astype(a, "int8"), { axis: 0 }), "int64", undefined],
])(
  "inputs of shapes %j: %s is %s %j",
  scoped((shapes, build, dtype, shape) => {
    const value = built(shapes, build);
    expect([value.dtype, value.shape]).toEqual([dtype, shape]);
  }),
);

test(
  "without a dtype it knows what does not depend on one, and the outputs tell",
  scoped(() => {
    const graph = new nd.Graph();
    const x = graph.input("x", { shape: [2, 3] });
    graph.output("y", graph.exp(x));
    graph.output("z", graph.argmin(x, { axis: 0 }));
    expect(graph.outputs).toEqual([
      { name: "y", dtype: undefined, shape: [2, 3] },
      { name: "z", dtype: "int64", shape: [3] },
    ]);
  }),
);

test.each([
  [[[2, 3], [4]], (g, a, b) => g.add(a, b), "shape", /\[2, 3\] and \[4\]/],
  [
    [
      ["batch", 2],
      [3, 4],
    ],
    (g, a, b) => g.matmul(g.tanh(a), b),
    "shape",
    /\[batch, 2\] and \[3, 4\]/,
  ],
  [
    [
      [null, 2],
      [null, 3],
    ],
    (g, a, b) => g.concatenate([a, b]),
    "shape",
    /\[\?, 3\]/,
  ],
  [[["n"]], (g, a) => g.sum(a, { axis: 1 }), "index", /axis 1/],
  [[undefined], (g, a) => g.sum(a, { axes: 1 }), "argument", /unknown option "axes"/],
  [[undefined], (g, a) => g.invert(a), "dtype", /float32/],
  [[["n", 4]], (g, a) => g.split(a, 2, { axis: 1 }).pick(2), "argument", /no part "2"/],
])(
  "inputs of shapes %j: %s is refused at its line",
  scoped((shapes, build, code, message) => {
    expect(() => built(shapes, build)).toThrow(ndError(code, message));
  }),
);

test.each([
  [[[null]], (g, a) => g.slice(a, 5000), [[6000]]],
  [[[null]], (g, a) => g.split(a, 7).pick(6), [[14]]],
  [[["n", "m"]], (g, a) => g.inv(g.add(a, nd.eye(2))), [[2, 1]]],
  [[["n", "n"]], (g, a) => g.add(g.add(a, nd.zeros([5])), nd.zeros([3, 1])), [[1, 1]]],
  [[[null]], (g, a) => g.add(g.slice(a, ":5"), nd.zeros([3])), [[3]]],
  [[undefined], (g, a) => g.transpose(a, [0, 1, 2, 4, 3]), [[1, 1, 1, 1, 2]]],
])(
  "inputs of shapes %j: %s is not refused, since it runs on %j",
  scoped((shapes, build, fed) => {
    const session = built(
      shapes,
      (graph, ...inputs) => graph.output("y", build(graph, ...inputs)) ?? new nd.Session(graph),
    );
    expect(session.run({ x0: nd.ones(fed[0], { dtype: "float32" }) }).y.size).toBeGreaterThan(0);
  }),
);

test("an extent that is the greater of two open ones is neither of them", () => {
  const value = built([["signal"], ["taps"]], (g, a, v) => g.convolve(a, v, { mode: "same" }));
  expect(value.shape).toEqual([null]);
});
