import { describe, expect, test } from "vitest";
import { SEED } from "../../support/effort.js";
import { seeded } from "../../support/helpers.js";
import { constant, drawing, expectAsPeer, expectHalvesAgree, input, run } from "./nodes.js";

const draw = drawing(seeded(SEED));
const weights = (...shape) => constant(draw(shape));
const x = draw([2, 3, 37], -2, 3);
const WITH_SUM = ["y", "", "", "sum"];

function embedding(segments, mask, positions) {
  const tables = [weights(11, 37), weights(6, 37), segments && weights(2, 37)];
  return {
    op: "com.microsoft.EmbedLayerNormalization",
    inputs: [draw([2, 3], 0, 11, "int32"), segments, ...tables, weights(37), weights(37), mask, positions],
    outputs: ["y", "lengths", "sum"],
  };
}

describe.for(
  Object.entries({
    SimplifiedLayerNormalization: { op: "SimplifiedLayerNormalization", inputs: [x, weights(37)] },
    "SimplifiedLayerNormalization of two axes": {
      op: "SimplifiedLayerNormalization",
      attributes: { axis: 1, epsilon: { float: 0.5 } },
      inputs: [x, weights(3, 37)],
    },
    SkipLayerNormalization: {
      op: "com.microsoft.SkipLayerNormalization",
      inputs: [x, draw([2, 3, 37]), weights(37), weights(37), weights(37)],
      outputs: WITH_SUM,
    },
    "SkipLayerNormalization of a skip that broadcasts": {
      op: "com.microsoft.SkipLayerNormalization",
      inputs: [x, draw([3, 37]), weights(37)],
    },
    SkipSimplifiedLayerNormalization: {
      op: "com.microsoft.SkipSimplifiedLayerNormalization",
      inputs: [x, draw([2, 3, 37]), weights(37), weights(37)],
      outputs: WITH_SUM,
    },
    EmbedLayerNormalization: embedding(draw([2, 3], 0, 2, "int32"), input("int32", [2, 3], [1, 1, 1, 1, 0, 0])),
    "EmbedLayerNormalization at given positions": embedding(undefined, undefined, draw([1, 3], 0, 6, "int32")),
  }),
)("%s", ([, node]) => {
  test("agrees with onnxruntime", (context) => expectAsPeer(context, node));
  test("takes float16", () => expectHalvesAgree(node));
});

test("QEmbedLayerNormalization agrees with onnxruntime", (context) => {
  const tables = [[11, 37], [6, 37], [2, 37], [37], [37]].map((shape) => constant(draw(shape, 0, 256, "uint8")));
  const scales = tables.map(() => constant(draw([], 0.01, 0.02)));
  const zeros = tables.map(() => constant(draw([], 100, 150, "uint8")));
  const [words, segments] = [11, 2].map((extent) => draw([2, 3], 0, extent, "int32"));
  return expectAsPeer(context, {
    op: "com.microsoft.QEmbedLayerNormalization",
    inputs: [words, segments, ...tables, input("int32", [2, 3], [1, 1, 1, 1, 0, 0]), ...scales, ...zeros],
    outputs: ["y", "lengths"],
  });
});

test("EmbedLayerNormalization counts negative ids from the end, and refuses those past it", async () => {
  const node = embedding(input("int32", [2, 3], [0, 1, 0, 1, 0, 1]));
  const runWith = (id) => run({ ...node, inputs: node.inputs.with(0, input("int32", [2, 3], [0, 1, 2, 3, 4, id])) });
  expect(await runWith(-1)).toEqual(await runWith(10));
  await expect(runWith(11)).rejects.toThrow(/index 11 is out of range/);
});
