// Attention that is spelt out gives the same whether or not it is fused.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { SEED } from "../../support/effort.js";
import { expectClose, randomArray, seeded } from "../../support/helpers.js";
import { model, scalar, withSession } from "../models.js";

const FUSED = "MatMul+Softmax+MatMul";
const softmax = (from, axis = -1) => [`p = Softmax ${from}`, { axis }];
const PLAIN = ["s = MatMul q k", softmax("s"), "y = MatMul p v"];
const MASKED = ["s = MatMul q k", "t = Div s three", "u = Add t mask", softmax("u", 3), "y = MatMul p v"];
const GUARDED = [
  ...["a = Mul q three", "b = Mul three k", "s = MatMul a b", "u = Add mask s", softmax("u")],
  ...["bad = IsNaN p", "w = Where bad zero p", "y = MatMul w v"],
];
const BIASED = [
  ...["s = MatMul q k", "t = Add s mask", "u = Add t mask", softmax("u")],
  ...[["w = Cast p", { to: 1 }], "y = MatMul w v"],
];
const SHAPES = { q: [2, 3, 14, 8], k: [2, 3, 8, 5], v: [2, 3, 5, 4], mask: [2, 1, 14, 5] };

/** The result, and whether attention ran as one node. An output from its midst keeps it from being fused. */
function resultOf(nodes, { dtype = "float32", outputs = ["y"], ...given }) {
  const random = seeded(SEED);
  const shapes = Object.entries({ ...SHAPES, ...given });
  const source = model({
    nodes,
    inputs: Object.fromEntries(shapes.map(([name]) => [name, [dtype]])),
    weights: { three: scalar(3), zero: scalar(0) },
    outputs,
  });
  return withSession(source, (session) => {
    const feeds = Object.fromEntries(shapes.map(([name, shape]) => [name, randomArray(random, shape, dtype)]));
    // The first token sees no key.
    nd.copyTo(feeds.mask.reshape([-1]).slice(":5"), -Infinity);
    const { y } = session.run(feeds);
    const isFused = session.profile(feeds).some(({ op }) => op.includes(FUSED));
    return { isFused, shape: y.shape, data: y.toTypedArray(), peakBytes: session.stats().peakBytes };
  });
}

test.for(
  Object.entries({
    "with nothing between": [PLAIN, {}],
    "with a scale and a mask": [MASKED, {}],
    "as PyTorch guards it": [GUARDED, {}],
    "with two masks and a cast": [BIASED, {}],
    "in three axes": [GUARDED, { q: [3, 14, 8], k: [3, 8, 5], v: [3, 5, 4], mask: [3, 1, 5] }],
    "with keys that broadcast": [MASKED, { k: [8, 5] }],
    "with a mask that widens the scores": [MASKED, { q: [2, 3, 1, 8] }],
    "along another axis": [["s = MatMul q k", softmax("s", 2), "y = MatMul p v"], {}],
    "in float64": [PLAIN, { dtype: "float64" }],
  }),
)("%s", async ([, [nodes, form]]) => {
  const [fused, apart] = [await resultOf(nodes, form), await resultOf(nodes, { ...form, outputs: ["y", "s"] })];
  expect([fused.isFused, apart.isFused]).toEqual([true, false]);
  expect(fused.shape).toEqual(apart.shape);
  const marked = ({ data }) => data.map((value) => (Number.isNaN(value) ? 99 : value));
  expectClose(marked(fused), marked(apart), form.dtype ? 0 : 5e-6);
});

test("the scores take no memory", async () => {
  const long = { q: [1, 1, 300, 4], k: [1, 1, 4, 300], v: [1, 1, 300, 4], mask: [300] };
  expect((await resultOf(MASKED, long)).peakBytes).toBeLessThan(300 * 300);
});
