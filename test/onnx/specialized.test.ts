// What the kernels behind the specialized operators promise besides their values, which test/oracles checks.
import { expect, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { expectSameOnAnyThreads } from "../nn/support.js";
import { expectClose, randomArray, seeded, useThreads } from "../support/helpers.js";
import { integers, model, randomTensor, scalar, tensor, withSession } from "./models.js";

/** Parts are a thousandth of their usual size, so that small layers are cut as large ones are. */
const cuts = vi.hoisted(() => ({ most: 0 }));
vi.mock("../../src/ndarray/split.js", async (importOriginal) => {
  const original = await importOriginal();
  function rangesFor(work, ...rest) {
    const ranges = original.rangesFor(1000 * work, ...rest);
    cuts.most = Math.max(cuts.most, ranges.length);
    return ranges;
  }
  return { ...original, rangesFor };
});

const random = seeded(1);

/** The node, the shape of `x`, and for a float dtype the weights. */
// biome-ignore format: a layer on each line
const LAYERS = {
  GRU: [["y = GRU x a b c", { direction: "bidirectional" }], [30, 3, 8], (some) => [some([2, 144, 8]), some([2, 144, 48], -0.1, 0.1), some([2, 288])]],
  LSTM: [["y = LSTM x a b", { direction: "reverse" }], [40, 2, 8], (some) => [some([1, 192, 8]), some([1, 192, 48], -0.1, 0.1)]],
  RoiAlign: [["y = RoiAlign x a b", { output_height: 7, output_width: 7 }], [1, 20, 9, 9], (some) => [some([24, 4], 0, 9), integers(...Array(24).fill(0))]],
  DeformConv: ["y = DeformConv x a b", [2, 20, 15, 15], (some) => [some([24, 20, 3, 3]), some([2, 18, 13, 13])]],
  "Conv by Winograd's method": [["y = Conv x a", { pads: [1, 1, 1, 1] }], [2, 24, 37, 20], (some) => [some([24, 24, 3, 3])]],
  "Conv with strides": [["y = Conv x a", { pads: [2, 0, 3, 1], strides: [2, 1], dilations: [2, 1] }], [1, 16, 71, 20], (some) => [some([24, 16, 3, 2])]],
  "Conv along one axis": ["y = Conv x a b", [1, 16, 1000], (some) => [some([24, 16, 5]), some([24])]],
  ConvTranspose: [["y = ConvTranspose x a", { strides: [2, 2] }], [1, 24, 20, 20], (some) => [some([24, 21, 3, 3])]],
};
const GRID_SAMPLE = ["y = GridSample x a", [2, 20, 9, 9], (some) => [some([2, 30, 30, 2], -1.2, 1.2)]];

function modelOf([node, , weightsOf], dtype = "float32", seed = 1) {
  const draws = seeded(seed);
  const weights = weightsOf((shape, low, high) => randomTensor(draws, shape, low, high, dtype));
  return model({
    opset: 20,
    nodes: [node],
    inputs: { x: [] },
    weights: Object.fromEntries(weights.map((weight, at) => ["abc"[at], weight])),
  });
}

async function expectSameInParts(bytes, x) {
  using graph = await loadOnnx(bytes);
  using session = new nd.Session(graph);
  cuts.most = 0;
  using inParts = (await session.runAsync({ x })).y;
  using whole = session.run({ x }).y;
  expect(cuts.most).toBeGreaterThan(1);
  expect(nd.arrayEqual(inParts, whole)).toBe(true);
}

test.for(Object.entries(LAYERS))("%s has the same bits when it is run in parts", async ([, layer]) => {
  using x = randomArray(random, layer[1], "float32");
  await expectSameInParts(modelOf(layer), x);
});

test.for([
  ["MatMulInteger", "x w", [300, 128], [128, 128]],
  ["QLinearConv", "x small zero w small zero large zero", [1, 32, 30, 30], [32, 32, 3, 3]],
  ["ConvInteger", "x w", [9, 32, 6, 6], [32, 32, 3, 3]],
])("%s has the same bits when it is run in parts", async ([type, inputs, shape, weightShape]) => {
  const nodes = [[`y = ${type} ${inputs}`, type === "MatMulInteger" ? {} : { pads: [2, 1, 1, 0] }]];
  const w = randomTensor(random, weightShape, 0, 256, "uint8");
  const weights = { w, small: scalar(0.003), large: scalar(0.03), zero: tensor("uint8", [], [120]) };
  using x = nd.defaultRng(1).integers(shape, { low: 0, high: 256, dtype: "uint8" });
  await expectSameInParts(model({ nodes, inputs: { x: ["uint8"] }, weights }), x);
});

const KERNELS = Object.entries({ ...LAYERS, GridSample: GRID_SAMPLE }).filter(([name]) => !name.startsWith("Conv"));

test.for(KERNELS)("%s has the same bits on any number of threads", async ([, layer]) => {
  using graph = await loadOnnx(modelOf(layer));
  using session = new nd.Session(graph);
  await expectSameOnAnyThreads(({ floats }) => session.run({ x: floats(layer[1]) }).y);
});

test.for(KERNELS)("%s gives in float64 what it gives in float32", async ([, layer]) => {
  await useThreads(1);
  const results = [];
  for (const dtype of ["float32", "float64"]) {
    const run = (session) =>
      session.run({ x: randomArray(seeded(2), layer[1], "float32").astype(dtype) }).y.toTypedArray();
    results.push(await withSession(modelOf(layer, dtype), run));
  }
  expect(results[1]).toBeInstanceOf(Float64Array);
  expectClose(results[0], results[1], 1e-4);
});

test.for([[[9]], [[4, 5, 6]]])(
  "DeformConv over %j is Conv of an image that is moved as its offsets say",
  async ([extents]) => {
    const rank = extents.length;
    const kernel = extents.map(() => 2);
    const places = extents.map((extent) => extent - 1);
    const count = places.reduce((a, b) => a * b);
    // Every tap moves on by one along the first axis, and so past its end at the last place.
    const moves = Array.from({ length: 2 ** rank * rank * count }, (_, at) =>
      Number(Math.floor(at / count) % rank === 0),
    );
    const pads = [...kernel, ...kernel].fill(0).with(0, -1).with(rank, 1);
    const bytes = model({
      opset: 19,
      nodes: ["y = DeformConv x w moves", "moved = Pad x pads", "z = Conv moved w"],
      weights: {
        w: randomTensor(random, [3, 2, ...kernel]),
        moves: tensor("float32", [1, 2 ** rank * rank, ...places], moves),
        pads: integers(0, 0, ...pads.slice(0, rank), 0, 0, ...pads.slice(rank)),
      },
      outputs: ["y", "z"],
    });
    await withSession(bytes, (session) => {
      const { y, z } = session.run({ x: randomArray(random, [1, 2, ...extents], "float32") });
      expectClose(y.toTypedArray(), z.toTypedArray(), 1e-5);
    });
  },
);
