// Operators on inputs that they were not made for, and in corners that the oracles in test/oracles do not reach.
import { expect, onTestFinished, test, vi } from "vitest";
import { Stage } from "../../src/graph/stage.js";
import * as nd from "../../src/index.js";
import { operatorsFor } from "../../src/onnx/ops/table.js";
import { drawing, sizeOf } from "../nn/support.js";
import { effort } from "../support/effort.js";
import { integers, model, tensor, withSession } from "./models.js";

/** What an operator cannot be built without. */
function drawAttributes(draw, type) {
  const small = draw.integer(-1, 2);
  const required = {
    AveragePool: { kernel_shape: draw.list(draw.integer(1, 2), 0, 2) },
    Cast: { to: draw.integer(1, 13) },
    Concat: { axis: small },
    DepthToSpace: { blocksize: small },
    Einsum: { equation: draw.pick(["ij,jk", "...i->...", "ii", "i,i,i"]) },
    GroupNormalization: { num_groups: small },
    MaxPool: { kernel_shape: draw.list(draw.integer(1, 2), 0, 2) },
    BitCast: { to: draw.integer(1, 13) },
    LpPool: { kernel_shape: draw.list(draw.integer(1, 2), 0, 2) },
    LRN: { size: small },
    MaxRoiPool: { pooled_shape: draw.list(2, 1, 2) },
    MaxUnpool: { kernel_shape: draw.list(draw.integer(1, 2), 1, 2) },
    SpaceToDepth: { blocksize: small },
  };
  return required[type] ?? {};
}

function drawArray(draw, common) {
  const shape = draw.pick([common, common, [], [draw.integer(0, 4)], draw.list(draw.integer(0, 4), 0, 3)]);
  const values = draw.list(sizeOf(shape), -2, 3).map((value) => draw.pick([...Array(20).fill(value), NaN, Infinity]));
  const dtype = draw.pick(["float32", "float32", "float32", "int64", "int64", "float16", "uint8", "bool"]);
  return nd.array(Float64Array.from(values), { shape }).astype(dtype);
}

/** Those for which the elements of some input decide a shape, an axis or a mode, or are checked, as an integer exponent is. */
const READ_ELEMENTS =
  /^(AffineGrid|.*Window|CenterCropPad|Col2Im|DFT|MaxUnpool|MelWeightMatrix|NonMaxSuppression|OneHot|STFT|Unique|Compress|ConstantOfShape|Cum.*|Dropout|Expand|NonZero|Pad|Range|Reduce.*|Reshape|Resize|Slice|Split|Squeeze|Tile|TopK|Unsqueeze|Upsample)$/;

test("whatever its inputs, an operator can be planned, gives a result or an error of ours, and never changes them", async () => {
  const planning = vi.spyOn(Stage.prototype, "run");
  onTestFinished(() => planning.mockRestore());
  const faults = new Map();
  for (const [type, operator] of (await operatorsFor()).operators) {
    if (operator.subgraphs || type.includes(".")) continue;
    const [least, most] = operator.inputs;
    for (let seed = 0; seed < effort(3, 100); seed++) {
      const draw = drawing(seed);
      const names = Array.from({ length: draw.integer(least, Math.min(most, 8)) }, (_, index) => `x${index}`);
      const nodes = [[["y =", type, ...names].join(" "), drawAttributes(draw, type)]];
      const bytes = model({ opset: 26, nodes, inputs: Object.fromEntries(names.map((name) => [name, []])) });
      const note = (error) => {
        if (!(error instanceof nd.NdError) || error.code === "internal") faults.set(type, error.stack);
      };
      await withSession(bytes, (session) => {
        for (let run = 0; run < effort(8, 20); run++) {
          const common = draw.list(draw.integer(0, 4), 1, 2);
          const feeds = Object.fromEntries(names.map((name) => [name, drawArray(draw, common)]));
          const before = JSON.stringify(feeds);
          try {
            session.run(feeds);
          } catch (error) {
            note(error);
          }
          if (JSON.stringify(feeds) !== before) faults.set(type, "it changed an input");
        }
      }).catch(note);
    }
    const isSplit = planning.mock.contexts.some(({ end }) => end === 0);
    if (isSplit && !READ_ELEMENTS.test(type)) faults.set(type, "it needs elements to be planned");
    planning.mockClear();
  }
  expect(Object.fromEntries(faults)).toEqual({});
});

const FLOAT32_MAX = 3.4028234663852886e38;
const HALF_SCALE = [["s = Cast tenth", { to: 10 }]];
const TENTH = { tenth: tensor("float32", [], [0.1]) };

// biome-ignore format: a name, the model, the input's dtype and elements, and the result
test.for([
  ["Clip's absent bound is finite before opset 11", { opset: 10, nodes: [["y = Clip x", { min: { float: 0 } }]] },
    "float32", [-1, Infinity], [0, FLOAT32_MAX]],
  ["and open afterwards", { opset: 11, nodes: ["y = Clip x"] }, "float32", [-Infinity], [-Infinity]],
  ["ReduceL2 has room for the squares of float16", { nodes: ["y = ReduceL2 x"] }, "float16", [300, 400], [500]],
  ["and of integers", { nodes: ["y = ReduceL2 x"] }, "int32", [300_000, 400_000], [500_000]],
  ["and for those of the largest float32", { nodes: ["y = ReduceL2 x"] }, "float32", [3 * 2 ** 100, 4 * 2 ** 100], [5 * 2 ** 100]],
  ["and of the smallest", { nodes: ["y = ReduceL2 x"] }, "float32", [3 * 2 ** -100, 4 * 2 ** -100], [5 * 2 ** -100]],
  ["LpNormalization has room too", { nodes: ["y = LpNormalization x"] }, "float32", [0, -(2 ** 100)], [0, -1]],
  ["as has RMSNormalization", { opset: 23, nodes: ["y = RMSNormalization x one"], weights: { one: tensor("float32", [1], [1]) } },
    "float32", [2 ** 100, 0, 0, 0], [2, 0, 0, 0]],
  ["ReduceSumSquare keeps the small squares of float16", { nodes: ["y = ReduceSumSquare x"] },
    "float16", Array(64).fill(2 ** -13), [2 ** -20]],
  ["ReduceMean of int64 is exact", { nodes: ["y = ReduceMean x"] }, "int64", [2n ** 63n - 1n, 2n ** 63n - 4n], [2n ** 63n - 3n]],
  ["as is its ReduceL2", { nodes: [["y = ReduceL2 x", { axes: [0] }]] },
    "int64", [[3n * (2n ** 60n + 1n), 2n ** 62n - 1n, 0n, 1n], [-4n * (2n ** 60n + 1n), 2n ** 31n, 0n, 1n]], [[5n * (2n ** 60n + 1n), 2n ** 62n - 1n, 0n, 1n]]],
  ["ReduceMean of integers rounds toward zero", { nodes: [["y = ReduceMean x", { axes: [-1], keepdims: 0 }]] },
    "int32", [[-3, -4], [3, 4], [-3, -5], [-1, 0]], [-3, 3, -4, 0]],
  ["Clip keeps every digit of an int64 bound", { nodes: ["s = Squeeze low", "y = Clip x s"], weights: { low: integers(2n ** 53n + 1n) } },
    "int64", [0n], [2n ** 53n + 1n]],
  ["ScatterElements may cover a corner", { nodes: [["y = ScatterElements x at values", { axis: 1 }]],
      weights: { at: tensor("int64", [1, 2], [-1, 0]), values: tensor("float32", [1, 2], [8, 9]) } },
    "float32", [[1, 2, 3], [4, 5, 6]], [[9, 2, 8], [4, 5, 6]]],
  ["a scatter's extreme of int64 keeps every digit", { nodes: [["y = ScatterElements x at x", { reduction: "max" }]], weights: { at: integers(1, 0) } },
    "int64", [2n ** 62n + 1n, 2n ** 62n], [2n ** 62n + 1n, 2n ** 62n + 1n]],
  ["and its product of bytes wraps", { nodes: [["y = ScatterElements x at x", { reduction: "mul" }]], weights: { at: integers(0, 0) } },
    "uint8", [16, 3], [0, 3]],
  ["a negative power of an integer rounds toward zero", { nodes: ["y = Pow x b"], weights: { b: integers(-1, -3, -3, -2, 2) } },
    "int64", [2n, 1n, -1n, -1n, -3n], [0n, 1n, -1n, 1n, 9n]],
  ["Concat passes over an empty input of any shape", { nodes: [["y = Concat none x", { axis: 1 }]], weights: { none: tensor("float32", [0], []) } },
    "float32", [[1, 2]], [[1, 2]]],
  ["Split with an empty list makes even parts", { nodes: ["y, z = Split x none"], weights: { none: integers() } }, "float32", [1, 2], [1]],
  ["Compress ignores the rest of a long condition", { nodes: ["y = Compress x on"], weights: { on: tensor("bool", [3], [0, 1, 1]) } },
    "float32", [1, 2], [2]],
  ["a number may be reduced along axis -1", { nodes: [["y = ReduceMax x", { axes: [-1] }]] }, "float32", 3, 3],
  ["the mean of nothing is zero", { nodes: ["y = ReduceMean x"] }, "float32", [], [0]],
  ["Gemm takes a vector for a row", { nodes: ["y = Gemm x w"], weights: { w: tensor("float32", [2, 1], [1, 2]) } }, "float32", [3, 4], [[11]]],
  ["GroupNormalization scales whole groups at opset 18", { opset: 18, nodes: [["y = GroupNormalization x s s", { num_groups: 2, epsilon: { float: 0 } }]],
      weights: { s: tensor("float32", [2], [1, 2]) } }, "float32", [[0, 1, 2, 3]], [[0, 2, 0, 4]]],
  ["a cast to bfloat16 rounds halfway to even", { nodes: [["y = Cast x", { to: 16 }]] },
    "float32", [257, 259, 257.5, FLOAT32_MAX, NaN], [256, 260, 258, Infinity, NaN]],
  ["one to int4 rounds a half away from zero, and wraps", { opset: 21, nodes: [["y = Cast x", { to: 22 }]] },
    "float32", [0.5, 2.5, -1.7, -2.5, 9, 259], [1, 3, -2, -3, -7, 3]],
  ["BitCast sees the 16 bits of a bfloat16", { opset: 26, nodes: [["a = BitCast x", { to: 16 }], "b = Neg a", ["y = BitCast b", { to: 4 }]] },
    "uint16", [0x3f80], [0xbf80]],
  ["OneHot marks nothing for an index that would wrap into range", { nodes: ["y = OneHot x two values"],
      weights: { two: integers(2), values: tensor("float32", [2], [5, 7]) } }, "int64", [2n ** 32n, -1n, -3n], [[5, 5], [5, 7], [5, 5]]],
  ["GridSample reads nothing at a coordinate that is not finite", { nodes: ["y = GridSample image x"], weights: { image: tensor("float32", [1, 1, 1, 1], [3]) } },
    "float32", [[[[NaN, 0], [Infinity, 0], [0, -1e30], [0, 0]]]], [[[[NaN, 0, 0, 3]]]]],
  ["RoiAlign takes no longer for a vast box", { nodes: ["y = RoiAlign image x at"], weights: { image: tensor("float32", [1, 1, 1, 1], [3]), at: integers(0, 0, 0) } },
    "float32", [[-1e30, -1e30, 1e30, 1e30], [0, 0, Infinity, NaN], [0, 0, 1, 1]], [[[[0]]], [[[0]]], [[[3]]]]],
  ["ReduceLogSum has room for its sum", { nodes: ["y = ReduceLogSum x"] }, "float16", [60_000, 60_000], [11.6953125]],
  ["and so has Mean", { nodes: ["y = Mean x x"] }, "float16", [60_000], [60_000]],
  ["Det takes float16", { nodes: ["y = Det x"] }, "float16", [[[1, 2], [3, 4]]], [-2]],
  ["Erf takes an intermediate of integers", { opset: 9, nodes: ["a = Neg x", "b = Erf a", "y = Neg b"] },
    "int32", [0, 9], [0, 1]],
  // The quotient is 149.49 in float32, and 149.5 in float16.
  ["QuantizeLinear divides in float32 before opset 23",
    { opset: 21, nodes: [...HALF_SCALE, "y = QuantizeLinear x s"], weights: TENTH }, "float16", [14.9453125], [149]],
  ["then in the dtype of the scale",
    { opset: 23, nodes: [...HALF_SCALE, "y = QuantizeLinear x s"], weights: TENTH }, "float16", [14.9453125], [150]],
  ["or in the precision that is asked for",
    { opset: 23, nodes: [["y = QuantizeLinear x tenth", { precision: 10 }]], weights: TENTH }, "float32", [14.946], [150]],
  ["a crop that starts halfway between two elements rounds as its mode says",
    { nodes: [["y = Resize x roi _ size", { coordinate_transformation_mode: "tf_crop_and_resize" }]],
      weights: { roi: tensor("float32", [2], [0.1, 0.9]), size: integers(2) } },
    "float32", [0, 1, 2, 3, 4, 5], [0, 4]],
])("%s", async ([, description, dtype, elements, expected]) => {
  await withSession(model({ ...description, inputs: { x: [] } }), (session) => {
    expect(session.run({ x: nd.array(elements, { dtype }) }).y.toArray()).toEqual(expected);
  });
});

const IMAGE = tensor("float32", [1, 1, 2, 2], [1, 2, 3, 4]);

// biome-ignore format: the node, its weights, the elements of an int64 input, and the error
test.for([
  ["y = RoiAlign image boxes x", { image: IMAGE, boxes: tensor("float32", [1, 4], [0, 0, 1, 1]) }, [1], /images must be from 0 to 0, got 1/],
  ["y = ReverseSequence image x", { image: IMAGE }, [-1], /sequence_lens must be from 0 to 1, got -1/],
  [["y = MaxUnpool image x", { kernel_shape: [1, 1] }], { image: IMAGE }, [[[[0, 1], [2, 4]]]], /indices must be from 0 to 3, got 4/],
  ["y = NegativeLogLikelihoodLoss scores x", { scores: tensor("float32", [1, 2], [0, 0]) }, [-1], /targets must be from 0 to 1, got -1/],
  ["y = GridSample image image", { image: tensor("float32", [1, 1, 2, 3], [0, 0, 0, 0, 0, 0]) }, [], /grid of shape .* does not fit/],
  ["y = DeformConv image image image", { image: IMAGE }, [], /offsets must have shape .1, 8, 1, 1./],
  [["y = GRU x x x", { activations: { strings: ["Selu", "Tanh"] } }], {}, [], /"Selu" is not supported in a cell/],
  [["y = RoiAlign x x x", { sampling_ratio: 5000 }], {}, [], /sampling_ratio must be from 1 to 1024/],
])("%j refuses what is out of range", async ([node, weights, elements, message]) => {
  const bytes = model({ opset: 19, nodes: [node], weights, inputs: { x: [] } });
  const run = (session) => session.run({ x: nd.array(elements, { dtype: "int64" }) });
  await expect(withSession(bytes, run)).rejects.toThrow(message);
});
