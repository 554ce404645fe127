// Sound models of the common operators, and of the patterns that the passes fuse.
import { bytes, chain, factors, floats, giving, indices, list, microsoft, scalar, single } from "./parts.js";

const IMAGE = floats(1, 4, 5, 6);
const WINDOW = { strides: [1, 2], dilations: [1, 1], pads: [1, 0, 1, 1], auto_pad: "NOTSET" };
const POOL = { ...WINDOW, kernel_shape: [2, 3], ceil_mode: 0 };
const RESIZE = { mode: "linear", coordinate_transformation_mode: "half_pixel", antialias: 0, exclude_outside: 0 };
const [TWO, THREE] = [giving(2), giving(3)];
const STATE = floats(1, 7, 2);
const BRANCH = { nodes: ["b = Neg x"], outputs: ["b"] };

const BODY = {
  inputs: { turn: ["int64"], on: ["bool"], sum: ["float32"] },
  nodes: ["next = Add sum x"],
  outputs: ["on", "next", "sum"],
};
const STEP = {
  inputs: { sum: ["float32"], row: ["float32"] },
  nodes: ["next = Add sum row"],
  outputs: ["next", "row"],
};
const EACH = { inputs: { item: ["float32"] }, nodes: ["b = Neg item"], outputs: ["b"] };

export const COMMON = [
  single("Conv", [IMAGE, floats(8, 2, 3, 3), floats(8)], { ...WINDOW, group: 2 }),
  single("Conv", [IMAGE, floats(4, 1, 3, 3)], { ...WINDOW, group: 4, kernel_shape: [3, 3] }),
  single("Conv", [IMAGE, floats(7, 4, 1, 1)]),
  single("Conv", [floats(2, 4, 9), floats(7, 4, 3)], { auto_pad: "SAME_UPPER", strides: [2] }),
  single("ConvTranspose", [IMAGE, floats(4, 7, 2, 3)], { ...WINDOW, group: 1, output_padding: [0, 1] }),
  single("ConvTranspose", [IMAGE, floats(4, 7, 2, 2)], { strides: [2, 2], output_shape: [10, 12] }),
  single("MaxPool", [IMAGE], POOL),
  single("MaxPool", [IMAGE], { ...POOL, storage_order: 1 }, TWO),
  single("AveragePool", [IMAGE], { ...POOL, count_include_pad: 1 }),
  single("BatchNormalization", [IMAGE, ...Array(4).fill(floats(4))], { epsilon: { float: 2 } }),
  single("LayerNormalization", [IMAGE, floats(6), floats(6)], { axis: -1 }, THREE),
  single("Gemm", [floats(3, 4), floats(5, 4), floats(5)], { transA: 0, transB: 1, alpha: { float: 2 } }),
  single("MatMul", [IMAGE, floats(6, 7)]),
  single("MatMulInteger", [bytes("uint8", 3, 9), bytes("int8", 9, 5), bytes("uint8"), bytes("int8", 5)]),
  single("DequantizeLinear", [bytes("int8", 3, 4), floats(4), bytes("int8", 4)], { axis: 1 }),
  single("DequantizeLinear", [bytes("uint8", 3, 4), floats(3, 2)], { axis: 1, block_size: 2 }),
  single("DynamicQuantizeLinear", [IMAGE], {}, THREE),
  single(
    "LSTM",
    [floats(3, 7, 5), floats(1, 8, 5), floats(1, 8, 2), floats(1, 16), { ...bytes("int32", 7), values: [3, 1] }].concat(
      STATE,
      STATE,
      floats(1, 6),
    ),
    { hidden_size: 2, direction: "forward", layout: 0 },
    THREE,
  ),
  single("Resize", [IMAGE, null, factors(1, 1, 2, 0.5)], RESIZE),
  single("Resize", [IMAGE, null, null, list(3, 9)], { ...RESIZE, axes: [2, 3], keep_aspect_ratio_policy: "stretch" }),
  single("Resize", [floats(5, 6), factors(0, 0.5, 1, 1), null, list(3, 9)], {
    ...RESIZE,
    coordinate_transformation_mode: "tf_crop_and_resize",
  }),
  single("Upsample", [IMAGE, factors(1, 1, 2, 2)], { mode: "nearest" }, { opset: 9 }),
  single("Slice", [IMAGE, list(1, -1), list(4, 0), list(2, 3), list(2, -1)]),
  single("Pad", [IMAGE, list(1, -1, 2, 3), scalar(1), list(2, 3)], { mode: "reflect" }),
  single("Split", [IMAGE, list(1, 3)], { axis: 1 }, TWO),
  single("Concat", [IMAGE, IMAGE], { axis: 2 }),
  single("Gather", [IMAGE, list(3, -1)], { axis: 1 }),
  single("GatherElements", [floats(3, 4), { ...list(0, 2), shape: [2, 2] }], { axis: 1 }),
  single("Reshape", [IMAGE, list(0, -1, 6)], { allowzero: 0 }),
  single("Tile", [floats(2, 3), list(2, 1)]),
  single("Squeeze", [IMAGE, list(0)]),
  single("Unsqueeze", [IMAGE, list(1, -1)]),
  single("Transpose", [IMAGE], { perm: [0, 2, 3, 1] }),
  single("Flatten", [IMAGE], { axis: 2 }),
  single("ReduceMax", [IMAGE, list(1, 3)], { keepdims: 0, noop_with_empty_axes: 0 }),
  single("ArgMax", [IMAGE], { axis: 2, select_last_index: 1 }),
  single("Softmax", [IMAGE], { axis: 1 }, { opset: 11 }),
  single("Range", [scalar(1), scalar(9), scalar(2)]),
  single("Cast", [IMAGE], { to: 7 }),
  single("Clip", [IMAGE, scalar(0), scalar(1)]),
  single("Compress", [IMAGE, bytes("bool", 3)], { axis: 1 }),
  single("GatherND", [floats(2, 3, 4), indices("int64", 2, 1)], { batch_dims: 1 }),
  single("Scatter", [floats(3, 4), indices("int64", 2, 4), floats(2, 4)], { axis: 0 }, { opset: 9 }),
  single("ScatterElements", [floats(3, 4), indices("int64", 3, 2), floats(3, 2)], { axis: 1, reduction: "add" }),
  single("ScatterND", [floats(3, 4), indices("int64", 2, 1), floats(2, 4)], { reduction: "max" }),
  single("TopK", [IMAGE, list(2)], { axis: 2, largest: 0, sorted: 1 }, TWO),
  single("Trilu", [IMAGE, indices("int64")], { upper: 0 }),
  single("CumSum", [IMAGE, indices("int64")], { exclusive: 1, reverse: 1 }),
  single("CumProd", [IMAGE, indices("int64")], { exclusive: 1, reverse: 0 }, { opset: 26 }),
  single("DepthToSpace", [IMAGE], { blocksize: 2, mode: "CRD" }),
  single("SpaceToDepth", [floats(1, 2, 4, 6)], { blocksize: 2 }),
  single("EyeLike", [floats(3, 4)], { k: 1, dtype: 6 }),
  single("Mod", [floats(3, 4), floats(4)], { fmod: 1 }),
  single("Where", [bytes("bool", 6), IMAGE, scalar(1)]),
  single("GroupNormalization", [IMAGE, floats(4), floats(4)], { num_groups: 2 }),
  single("InstanceNormalization", [IMAGE, floats(4), floats(4)]),
  single("RMSNormalization", [IMAGE, floats(6)], { axis: -1 }, { opset: 23 }),
  microsoft("BiasGelu", [IMAGE, floats(6)]),
  microsoft("FusedConv", [IMAGE, floats(7, 4, 1, 1), floats(7), floats(1, 7, 5, 6)], { activation: "Relu" }),
  microsoft("FusedGemm", [floats(3, 4), floats(4, 5), floats(5)], { activation: "Tanh" }),
  microsoft("FusedMatMul", [floats(2, 4, 3), floats(2, 4, 5)], { transA: 1, transBatchA: 0, alpha: { float: 2 } }),
  chain(
    { x: floats(3, 4), at: indices("int64") },
    ..."a = SequenceEmpty,b = SequenceConstruct x x,c = SequenceAt b at,d = SequenceInsert a c".split(","),
    ..."e = SequenceLength d,f = Optional e,y = OptionalHasElement f".split(","),
  ),
  {
    ...chain({ x: floats(2, 3) }, ["y = local.Outer x", { along: 1 }]),
    functions: {
      Outer: { nodes: ["a = local.Inner x", ["y = Softmax a", { axis: { reference: "along" } }]] },
      Inner: { nodes: [["y = Concat x x", { axis: { reference: "along" } }]], defaults: { along: 0 } },
    },
  },
  single("Constant", [], { value_ints: [1, 2] }),
  chain({ x: floats(3, 1), n: list(2, 3, 4) }, "e = Expand x n", "y = Abs e"),
  chain({ x: IMAGE, n: list(-1) }, "s = Shape x", "z = ConstantOfShape s", "a = Add z x", "y = Reshape a n"),
  chain({ x: floats(2, 3), n: list(3) }, ["y z = Loop n _ x", { body: BODY }]),
  chain({ x: floats(2, 3), s: floats(2) }, [
    "y z = Scan s x",
    { body: STEP, num_scan_inputs: 1, scan_input_axes: [1], scan_output_axes: [-1] },
  ]),
  {
    ...chain({ x: floats(2, 3), s: floats(2), n: list(1, 3) }, [
      "y z = Scan n s x",
      { body: STEP, num_scan_inputs: 1 },
    ]),
    opset: 8,
  },
  chain(
    { x: floats(3, 4), n: list(1, 3), at: indices("int64") },
    ["a = SplitToSequence x n", { axis: 1 }],
    ..."b = SequenceInsert a x at,c = SequenceErase b,d = Optional c,e = OptionalGetElement d".split(","),
    ["f = SequenceMap e", { body: EACH }],
    ["y = ConcatFromSequence f", { axis: 1, new_axis: 0 }],
  ),
  chain({ x: IMAGE, c: bytes("bool") }, ["y = If c", { then_branch: BRANCH, else_branch: BRANCH }]),
  chain(
    { x: IMAGE, w: floats(7, 4, 3, 3), s: { ...floats(7), values: [1] }, k: floats(7, 1, 1) },
    "a = Conv x w s",
    "b = BatchNormalization a s s s s",
    "c = Mul b k",
    "d = Add c k",
    "y = Relu d",
  ),
  chain(
    { x: floats(3, 4), w: floats(4, 5), b: floats(5), root: scalar(Math.SQRT2), one: scalar(1), half: scalar(0.5) },
    ..."m = MatMul x w,h = Add m b,d = Div h root,e = Erf d,f = Add e one,g = Mul h f,y = Mul g half".split(","),
  ),
  chain(
    { x: floats(3, 8), s: floats(8), two: scalar(2), small: scalar(0.01) },
    ["a = ReduceMean x", { axes: [-1] }],
    ..."c = Sub x a,p = Pow c two".split(","),
    ["q = ReduceMean p", { axes: [-1] }],
    ..."r = Add q small,d = Sqrt r,n = Div c d,o = Mul s n,y = Add o s".split(","),
  ),
  chain(
    { x: floats(3, 9), w: bytes("int8", 9, 5), wz: bytes("int8", 5), ws: floats(5) },
    ..."q qs qz = DynamicQuantizeLinear x,ss = Mul qs ws,i = MatMulInteger q w qz wz".split(","),
    ["f = Cast i", { to: 1 }],
    ..."e = Mul f ss,y = Add ws e".split(","),
  ),
];
