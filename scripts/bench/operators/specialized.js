// Recurrent layers, the operators of detectors and of speech models, and scatters.
import { asInt64, constant, floats, integers, scalar } from "../single-node/cases.js";

const IMAGE = [1, 64, 56, 56];
const GATES = { RNN: 1, GRU: 3, LSTM: 4 };

const indices = (draw, shape, extent) => asInt64(draw(Int32Array, shape, 0, extent));
const named = (name, inputs, attributes, rest) => ({ name, op: name.split(",")[0], inputs, attributes, ...rest });
const ofFloats = (name, shape, attributes, ...constants) =>
  named(name, (draw) => [draw(Float32Array, shape), ...constants], attributes);

function recurrent(name, [steps, batch, size], attributes = {}) {
  const ways = attributes.direction === "bidirectional" ? 2 : 1;
  const rows = GATES[name.split(",")[0]] * size;
  const shapes = [
    [ways, rows, size],
    [ways, rows, size],
    [ways, 2 * rows],
  ];
  const inputs = (draw) => [
    draw(Float32Array, [steps, batch, size]),
    ...shapes.map((shape) => constant(draw(Float32Array, shape, -0.05, 0.05))),
  ];
  return named(name, inputs, { hidden_size: size, ...attributes });
}

/** Boxes of up to a quarter of a square image's side, as their left, top, right and bottom. */
function boxes(draw, shape, side) {
  const { values } = draw(Float32Array, shape, 0, 0.75 * side);
  for (let at = 0; at < values.length; at++) if (at % 4 > 1) values[at] = values[at - 2] + values[at] / 3;
  return { values, shape };
}

/** Each pixel moves by up to a few, as under an optical flow. */
function warp(draw, side) {
  const { values, shape } = draw(Float32Array, [1, side, side, 2], -0.02, 0.02);
  const placeOf = (at) => (at % 2 ? Math.floor(at / 2 / side) : (at / 2) % side);
  return { values: values.map((shift, at) => shift + (2 * placeOf(at)) / side - 1), shape };
}

function warping(name, channels, side, attributes) {
  return named(name, (draw) => [draw(Float32Array, [1, channels, side, side]), warp(draw, side)], attributes);
}

function roiAlign(name, count, sampling_ratio) {
  const inputs = (draw) => [
    draw(Float32Array, [1, 256, 50, 50]),
    boxes(draw, [count, 4], 50),
    indices(draw, [count], 1),
  ];
  return named(name, inputs, { output_height: 7, output_width: 7, sampling_ratio });
}

function suppression(name, classes, count, most, floor) {
  return named(name, (draw) => [
    boxes(draw, [1, count, 4], 640),
    draw(Float32Array, [1, classes, count], 0, 1),
    integers(most),
    floats(0.5),
    floats(floor),
  ]);
}

/** Messages of 64 features go along 8,000 edges to 1,000 nodes, as in a graph network. */
function messages(reduction) {
  const inputs = (draw) => {
    const { values: targets } = indices(draw, [8000], 1000);
    const spread = {
      values: BigInt64Array.from({ length: 8000 * 64 }, (_, at) => targets[at >> 6]),
      shape: [8000, 64],
    };
    return [draw(Float32Array, [1000, 64]), spread, draw(Float32Array, [8000, 64])];
  };
  return named(`ScatterElements, ${reduction}`, inputs, { reduction });
}

/** No row is named twice, since the peer's result then depends on its threads. */
function rowUpdates(reduction) {
  const targets = asInt64({ values: Array.from({ length: 2000 }, (_, at) => (at * 7) % 4000), shape: [2000, 1] });
  const inputs = (draw) => [draw(Float32Array, [4000, 64]), targets, draw(Float32Array, [2000, 64])];
  return named(`ScatterND, ${reduction}`, inputs, { reduction });
}

/** Every other place of a square, each once. */
function checkered(side) {
  const placeOf = (at) => (at % 2 ? (at - 1) % side : Math.floor(at / side));
  return asInt64({ values: Array.from({ length: side * side }, (_, at) => placeOf(at)), shape: [side ** 2 / 2, 2] });
}

export const CASES = [
  recurrent("LSTM, one sequence", [50, 1, 256]),
  recurrent("LSTM, one step", [1, 1, 128]),
  recurrent("LSTM, a batch both ways", [32, 8, 128], { direction: "bidirectional" }),
  recurrent("GRU, one sequence", [50, 1, 256], { linear_before_reset: 1 }),
  recurrent("GRU, small", [200, 1, 32], { linear_before_reset: 1 }),
  recurrent("GRU, a batch both ways", [32, 8, 128], { direction: "bidirectional" }),
  recurrent("RNN", [50, 4, 256]),
  warping("GridSample, an image", 3, 256),
  warping("GridSample, an image with a border", 3, 256, { padding_mode: "border", align_corners: 1 }),
  warping("GridSample, features", 64, 64),
  warping("GridSample, nearest", 3, 256, { mode: "nearest" }),
  warping("GridSample, cubic", 3, 128, { mode: "cubic" }),
  named("GridSample, deformable attention", (draw) => [
    draw(Float32Array, [8, 32, 40, 40]),
    draw(Float32Array, [8, 300, 4, 2]),
  ]),
  ofFloats("AffineGrid", [2, 2, 3], {}, integers(2, 3, 224, 224)),
  roiAlign("RoiAlign, 100 boxes", 100, 2),
  roiAlign("RoiAlign, 10 boxes, adaptive", 10, 0),
  suppression("NonMaxSuppression, 80 classes", 80, 8400, 100, 0.99),
  suppression("NonMaxSuppression, proposals", 1, 4000, 1000, 0),
  named(
    "DeformConv",
    (draw) => [
      draw(Float32Array, [1, 64, 32, 32]),
      constant(draw(Float32Array, [64, 64, 3, 3])),
      draw(Float32Array, [1, 18, 32, 32], -2, 2),
      constant(draw(Float32Array, [64])),
      draw(Float32Array, [1, 9, 32, 32], 0, 1),
    ],
    { pads: [1, 1, 1, 1] },
  ),
  ...[400, 512].map((width) =>
    named(`STFT, frames of ${width}`, (draw) => [
      draw(Float32Array, [1, 16000, 1]),
      scalar(integers(160)),
      constant(draw(Float32Array, [width])),
    ]),
  ),
  ofFloats("DFT", [64, 1024, 2]),
  rowUpdates("add"),
  rowUpdates("max"),
  messages("add"),
  messages("max"),
  named("ScatterND, single elements", (draw) => [
    draw(Float32Array, [256, 256]),
    checkered(256),
    draw(Float32Array, [256 * 128]),
  ]),
  named("OneHot", (draw) => [indices(draw, [256], 1000), scalar(integers(1000)), floats(0, 1)]),
  named("Unique", (draw) => [indices(draw, [20000], 1000)], {}, { outputs: 4 }),
  ofFloats("Hardmax", [128, 1000]),
  ofFloats("LRN", IMAGE, { size: 5 }),
  ofFloats("LpPool", IMAGE, { kernel_shape: [2, 2], strides: [2, 2] }),
  ofFloats("ReverseSequence", [100, 4, 256], {}, integers(100, 80, 60, 40)),
  ofFloats("Col2Im", [1, 32 * 9, 28 * 28], { pads: [1, 1, 1, 1] }, integers(28, 28), integers(3, 3)),
  named("com.microsoft.BiasGelu", (draw) => [draw(Float32Array, [1, 128, 1536]), constant(draw(Float32Array, [1536]))]),
  ofFloats("com.microsoft.FastGelu", [1, 128, 1536]),
  ofFloats("com.microsoft.QuickGelu", [1, 128, 1536]),
  named(
    "com.microsoft.FusedMatMul",
    (draw) => [draw(Float32Array, [1, 12, 128, 64]), draw(Float32Array, [1, 12, 128, 64])],
    { transB: 1, alpha: { float: 0.125 } },
  ),
];
