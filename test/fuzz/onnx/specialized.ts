// Sound models of the rarer operators.
import { bytes, count, factors, floats, giving, indices, list, scalar, single } from "./parts.js";

const IMAGE = floats(1, 4, 5, 6);
const STEPS = floats(3, 7, 5);
const BOXES = { dtype: "float32", shape: [2, 4], values: [0, 1, 3, 4, 2] };
const SCORES = [floats(3, 4, 2), indices("int64", 3, 2), floats(4)];
const NGRAMS = { ngram_counts: [0, 2], ngram_indexes: [0, 1, 2], pool_int64s: [1, 0, 1, 0], mode: "TFIDF" };

// biome-ignore format: a model to a line
export const SPECIALIZED = [
  single("GRU", [STEPS, floats(2, 6, 5), floats(2, 6, 2), floats(2, 12), indices("int32", 7), floats(2, 7, 2)], { hidden_size: 2, direction: "bidirectional", linear_before_reset: 1 }, giving(2)),
  single("RNN", [STEPS, floats(1, 2, 5), floats(1, 2, 2), floats(1, 4)], { hidden_size: 2, layout: 1, clip: { float: 2 } }, giving(2)),
  single("CausalConvWithState", [floats(2, 3, 5), floats(3, 1, 4), floats(3), floats(2, 3, 3)], { activation: "silu" }, giving(2, 27)),
  single("AffineGrid", [floats(2, 2, 3), list(2, 1, 3, 4)], { align_corners: 1 }),
  single("GridSample", [IMAGE, floats(1, 3, 7, 2)], { mode: "cubic", padding_mode: "reflection", align_corners: 0 }),
  single("GridSample", [floats(1, 2, 3, 4, 5), floats(1, 2, 3, 2, 3)], { mode: "linear", padding_mode: "zeros" }),
  single("DeformConv", [IMAGE, floats(8, 2, 2, 2), floats(1, 16, 4, 5), floats(8), floats(1, 8, 4, 5)], { group: 2, offset_group: 2, strides: [1, 1], pads: [0, 0, 0, 0] }),
  single("RoiAlign", [IMAGE, BOXES, list(0, 0)], { output_height: 2, output_width: 3, sampling_ratio: 0, spatial_scale: { float: 1 }, mode: "avg" }),
  single("MaxRoiPool", [IMAGE, { ...BOXES, shape: [2, 5] }], { pooled_shape: [2, 3], spatial_scale: { float: 1 } }),
  single("NonMaxSuppression", [{ ...BOXES, shape: [1, 7, 4] }, floats(1, 2, 7), list(3), factors(0.5), factors(0)], { center_point_box: 0 }),
  single("Col2Im", [floats(1, 8, 12), list(4, 5), list(2, 2)], { strides: [1, 1], pads: [0, 0, 0, 0], dilations: [1, 1] }),
  single("LpPool", [IMAGE], { kernel_shape: [2, 3], strides: [1, 2], p: 3, ceil_mode: 1 }),
  single("LRN", [IMAGE], { size: 3 }),
  single("MaxUnpool", [floats(1, 1, 2, 2), indices("int64", 1, 1, 2, 2), list(1, 1, 5, 5)], { kernel_shape: [2, 2], strides: [2, 2] }),
  single("MeanVarianceNormalization", [IMAGE], { axes: [0, 2, 3] }),
  single("CenterCropPad", [IMAGE, list(3, 9)], { axes: [2, 3] }),
  single("OneHot", [indices("int64", 2, 3), count(4), factors(0, 1)], { axis: 1 }),
  single("ReverseSequence", [STEPS, indices("int64", 7)], { batch_axis: 1, time_axis: 0 }),
  single("Unique", [IMAGE], { axis: 2, sorted: 0 }, giving(4)),
  single("BitShift", [bytes("uint8", 2, 3), bytes("uint8", 3)], { direction: "LEFT" }),
  single("BitCast", [IMAGE], { to: 6 }, { opset: 26 }),
  single("Einsum", [floats(2, 3, 4), floats(4, 5)], { equation: "...j,jk->...k" }),
  single("NegativeLogLikelihoodLoss", SCORES, { reduction: "mean", ignore_index: 1 }),
  single("SoftmaxCrossEntropyLoss", SCORES, { reduction: "sum" }, giving(2)),
  single("TfIdfVectorizer", [indices("int64", 2, 6)], { ...NGRAMS, min_gram_length: 1, max_gram_length: 2, max_skip_count: 1 }),
  single("DFT", [floats(2, 7, 2), count(9), count(1)], { inverse: 0, onesided: 0 }),
  single("STFT", [floats(2, 17, 1), count(3), floats(5), count(5)], { onesided: 1 }),
  single("MelWeightMatrix", [count(3), count(16), count(8000), scalar(0), scalar(4000)]),
  ...["Blackman", "Hamming", "Hann"].map((name) => single(`${name}Window`, [count(9)], { periodic: 0 })),
];
