// The public layers: PyTorch's conventions, and what they refuse. Their kernels have tests of their own.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import * as nn from "../../src/nn/index.js";
import { expectClose, FLOAT_DTYPES, ndError, scoped } from "../support/helpers.js";
import { drawing, forSeeds, indicesOf, positionOf } from "./support.js";

const line = (...values) => nd.array([[values]]);
const valuesOf = (a) => [...a.toTypedArray()];

test(
  "conv slides its kernel unflipped, and takes its options with or without a bias",
  scoped(() => {
    const [x, w] = [line(1, 2, 3, 4), line(10, 1)];
    expect(valuesOf(nn.conv(x, w))).toEqual([12, 23, 34]);
    expect(valuesOf(nn.conv(x, w, nd.array([0.5]), { stride: 2n }))).toEqual([12.5, 34.5]);
    expect(valuesOf(nn.conv(x, w, null, { padding: 1 }))).toEqual([1, 12, 23, 34, 40]);
    expect(valuesOf(nn.conv(x, w, { dilation: [2], padding: "valid" }))).toEqual([13, 24]);
    expect(valuesOf(nn.conv(x, w, { padding: "same" }))).toEqual([12, 23, 34, 40]);
    expect(valuesOf(nn.conv(x.reshape([1, 2, 2]), w.reshape([2, 1, 1]), { groups: 2 }))).toEqual([10, 20, 3, 4]);
    const options = { stride: [1, 2], padding: [0, 3] };
    expect(nn.conv(nd.zeros([2, 3, 9, 9]), nd.zeros([5, 3, 2, 4]), options).shape).toEqual([2, 5, 8, 6]);
  }),
);

test(
  "convTranspose lays a copy of its kernel for each element",
  scoped(() => {
    const [x, w] = [line(1, 2), line(100, 10, 1)];
    expect(valuesOf(nn.convTranspose(x, w, { stride: 2 }))).toEqual([100, 10, 201, 20, 2]);
    const options = { stride: 2, padding: 1, outputPadding: 1 };
    expect(valuesOf(nn.convTranspose(x, w, nd.array([0.5]), options))).toEqual([10.5, 201.5, 20.5, 2.5]);
  }),
);

test(
  "a pool steps by its window, and an average counts the padding, unless told otherwise",
  scoped(() => {
    const x = line(-1, -5, -2, -4, -3);
    expect(valuesOf(nn.maxPool(x, 2))).toEqual([-1, -2]);
    expect(valuesOf(nn.maxPool(x, 2n, { ceilMode: true }))).toEqual([-1, -2, -3]);
    expect(valuesOf(nn.maxPool(x, [2], { padding: 1 }))).toEqual([-1, -2, -3]);
    expect(valuesOf(nn.maxPool(x.astype("int8"), 2, { stride: 1, dilation: 2 }))).toEqual([-1, -4, -2]);
    expect(valuesOf(nn.averagePool(x, 2, { padding: 1 }))).toEqual([-0.5, -3.5, -3.5]);
    expect(valuesOf(nn.averagePool(x, 2, { padding: 1, countIncludePad: false }))).toEqual([-1, -3.5, -3.5]);
    expect(valuesOf(nn.averagePool(x, 2, { ceilMode: true }))).toEqual([-3, -3, -3]);
  }),
);

test.each([
  [{ size: 6 }, [0, 0, 8, 16, 16, 40]],
  [{ size: 3 }, [0, 8, 16]],
  [{ size: 3n, mode: "nearest-exact" }, [0, 16, 40]],
  [{ scaleFactor: 2, mode: "linear" }, [0, 2, 6, 10, 14, 22, 34, 40]],
  [{ scaleFactor: [1.8], mode: "linear", alignCorners: true }, [0, 4, 8, 12, 16, 28, 40]],
  // The factor itself decides the coordinates: 0.3 and 1.9.
  [{ scaleFactor: 0.625, mode: "linear" }, [2.4, 15.2]],
  // Halfway between two elements, the weights are -3, 19, 19 and -3 over 32.
  [{ size: 2, mode: "cubic" }, [3.25, 28.75]],
  // Weights of 3, 3 and 1 over 7, from the edge.
  [{ size: 2, mode: "linear", antialias: true }, [40 / 7, 176 / 7]],
])(
  "resize with %o",
  scoped((options, expected) => expectClose(nn.resize(line(0, 8, 16, 40), options).toTypedArray(), expected, 1e-12)),
);

test(
  "resize leaves the batch and the channels alone",
  scoped(() => {
    const y = nn.resize(nd.zeros([2, 3, 4, 5], { dtype: "uint8" }), { scaleFactor: [2, 0.5], mode: "bilinear" });
    expect([y.dtype, y.shape]).toEqual(["uint8", [2, 3, 8, 2]]);
  }),
);

test(
  "layerNorm works over the last axis, or over the shape of its weight",
  scoped(() => {
    const x = nd.array([1, 3, 7, 5], { shape: [1, 2, 2] });
    const eps = { eps: 0 };
    expect(valuesOf(nn.layerNorm(x, eps))).toEqual([-1, 1, 1, -1]);
    expect(valuesOf(nn.layerNorm(x, nd.array([2, 3]), nd.array([10, 20]), eps))).toEqual([8, 23, 12, 17]);
    expect(valuesOf(nn.layerNorm(x, null, nd.array([10, 20]), eps))).toEqual([9, 21, 11, 19]);
    const whole = [-3, -1, 3, 1].map((offset) => offset / Math.sqrt(5 + 1e-5));
    expectClose(nn.layerNorm(x, nd.ones([2, 2])).toTypedArray(), whole, 1e-14);
    expectClose(nn.layerNorm(x, { normalizedShape: [2n, 2] }).toTypedArray(), whole, 1e-14);
  }),
);

test(
  "the activations have their known values, and the same bits when compiled",
  scoped(() => {
    const x = nd.array([-1, 0, 2]);
    const tanhGelu = (a) => nn.gelu(a, { approximate: "tanh" });
    expect(valuesOf(nn.relu(x.astype("int16")))).toEqual([0, 0, 2]);
    expectClose(nn.gelu(x).toTypedArray(), [-0.15865525393145707, 0, 1.9544997361036416], 1e-14);
    expectClose(tanhGelu(x).toTypedArray(), [-0.1588080093917233, 0, 1.954597694087775], 1e-14);
    expectClose(nn.silu(x).toTypedArray(), [-0.2689414213699951, 0, 1.7615941559557646], 1e-14);
    for (const dtype of FLOAT_DTYPES) {
      const many = drawing(1).floats([7, 143], dtype);
      for (const activation of [nn.relu, nn.gelu, tanhGelu, nn.silu]) {
        const chain = (a) => nd.add(activation(nd.multiply(a, 5)), 1);
        expect(nd.compile(chain)(many).toArray()).toEqual(chain(many).toArray());
      }
    }
  }),
);

test("crossEntropy matches its definition, for labels and for probabilities, with every option", () =>
  forSeeds(60, (draw) => {
    const samples = draw.list(draw.integer(0, 3), 1, 3);
    const axis = Math.min(samples.length, 1);
    const classes = draw.integer(1, 5);
    const shape = samples.toSpliced(axis, 0, classes);
    const [logits, shares] = [nd.multiply(draw.floats(shape, "float64"), 9), nd.abs(draw.floats(shape, "float64"))];
    const weight = draw.maybe(() => nd.abs(draw.floats([classes], "float64")));
    const options = {
      weight,
      labelSmoothing: draw.maybe(() => 0.25),
      reduction: draw.pick([undefined, "sum", "none"]),
    };
    const ignoreIndex = draw.maybe(() => 1);
    const labels = indicesOf(samples).map(() => draw.pick([ignoreIndex ?? -100, ...draw.list(3, 0, classes - 1)]));
    const [xs, ps, ws] = [logits, shares, weight ?? nd.ones([classes])].map(valuesOf);
    const smoothing = options.labelSmoothing ?? 0;
    const lossesFor = (targetAt) =>
      indicesOf(samples).map((index, sample) => {
        const places = ws.map((_, c) => positionOf(index.toSpliced(axis, 0, c), shape));
        const total = places.reduce((sum, at) => sum + Math.exp(xs[at]), 0);
        const cost = (at, c) =>
          ws[c] * (targetAt(sample, c, at) * (1 - smoothing) + smoothing / classes) * (Math.log(total) - xs[at]);
        return places.reduce((sum, at, c) => sum + cost(at, c), 0);
      });
    const check = (actual, losses, total) => {
      const sum = losses.reduce((a, b) => a + b);
      expect(actual.shape).toEqual(options.reduction === "none" ? samples : []);
      // The mean of no samples.
      if (total === 0 && !options.reduction) return expect(actual.item()).toBeNaN();
      expectClose(actual.toTypedArray(), { none: losses, sum: [sum] }[options.reduction] ?? [sum / total], 1e-12);
    };
    check(
      nn.crossEntropy(logits, shares, options),
      lossesFor((_, __, at) => ps[at]),
      labels.length,
    );
    const counts = labels.map((label) => label !== (ignoreIndex ?? -100));
    check(
      nn.crossEntropy(logits, nd.array(labels, { dtype: draw.pick(["int8", "int64"]), shape: samples }), {
        ...options,
        ignoreIndex,
      }),
      lossesFor((sample, c) => Number(labels[sample] === c)).map((loss, sample) => (counts[sample] ? loss : 0)),
      labels.reduce((sum, label, sample) => sum + (counts[sample] ? ws[label] : 0), 0),
    );
  }));

test(
  "crossEntropy keeps the dtype, takes a list or bytes as labels, and copes with huge and masked logits",
  scoped(() => {
    for (const dtype of FLOAT_DTYPES) {
      const logits = nd.array([[1000, 0, -Infinity]], { dtype });
      for (const target of [[1], Uint8Array.of(1), nd.array([[0, 1, 0]])]) {
        const loss = nn.crossEntropy(logits, target);
        expect([loss.dtype, loss.item()]).toEqual([dtype, 1000]);
      }
    }
  }),
);

// biome-ignore format: a call, the error's code, and its message
test.each([
  [(x) => nn.conv(x, x, { strides: 2 }), "argument", /unknown option "strides"/],
  [(x) => nn.conv(x, x, { stride: 0 }), "argument", /stride must be an integer/],
  [(x) => nn.conv(x, x, { stride: null }), "argument", /stride must be an integer/],
  [(x) => nn.conv(x, x, { padding: [1, 1] }), "argument", /padding must be one number or a list of 1/],
  [(x) => nn.conv(x, x, { padding: "full" }), "argument", /"same", "valid"/],
  [(x) => nn.conv(x, x, "2"), "argument", /bias must be an ndwasm array/],
  [(x) => nn.conv(x, x, {}, {}), "argument", /too many/],
  [(x) => nn.conv(x, x, null, {}, 1), "argument", /too many/],
  [(x) => nn.conv(x, x, null, null), "argument", /options must be an object/],
  [(x) => nn.conv(x, x.slice(0)), "shape", /as many axes/],
  [(x) => nn.conv(x.slice(0), x.slice(0)), "shape", /batch, channels/],
  [(x) => nn.conv(x, x.astype("float32")), "dtype", /float32, got float64/],
  [(x) => nn.convTranspose(x, x, { stride: 2, outputPadding: 2 }), "argument", /less than the stride/],
  [(x) => nn.convTranspose(x, x, { padding: "same" }), "argument", /padding must be an integer/],
  [(x) => nn.maxPool(x), "argument", /kernelSize/],
  [(x) => nn.maxPool(x, 2, 2), "argument", /options must be an object/],
  [(x) => nn.maxPool(x, 2, {}, 1), "argument", /too many/],
  [(x) => nn.maxPool(x, 5), "shape", /does not fit/],
  [(x) => nn.maxPool(x, 9, { ceilMode: true, stride: 3 }), "shape", /does not fit/],
  [(x) => nn.maxPool(x, 2, { padding: 2 }), "argument", /at most half/],
  [(x) => nn.maxPool(x, 2, { ceilMode: 1 }), "argument", /true or false/],
  [(x) => nn.averagePool(x, 2, { dilation: 1 }), "argument", /unknown option/],
  [(x) => nn.averagePool(x.astype("uint8"), 2), "dtype", /float/],
  [(x) => nn.resize(x), "argument", /options must be an object/],
  [(x) => nn.resize(x, { size: 2, scaleFactor: 2 }), "argument", /exactly one/],
  [(x) => nn.resize(x, { scaleFactor: 0.1 }), "argument", /leaves no element/],
  [(x) => nn.resize(x, { size: 2, mode: "bilinear" }), "shape", /2 spatial axes/],
  [(x) => nn.resize(x, { size: 2, alignCorners: true }), "argument", /neither/],
  [(x) => nn.layerNorm(x, nd.ones([3])), "shape", /last extents/],
  [(x) => nn.layerNorm(x, nd.ones([4]), nd.ones([1])), "shape", /bias must have shape \[4\]/],
  [(x) => nn.layerNorm(x, { eps: -1 }), "argument", /negative/],
  [(x) => nn.relu(x, 0), "argument", /too many/],
  [() => nn.relu("1"), "argument", /ndwasm array/],
  [(x) => nn.gelu(x, { approximate: true }), "argument", /"none", "tanh"/],
  [(x) => nn.silu(x.astype("int32")), "dtype", /silu: x must have a float dtype/],
  [(x) => nn.crossEntropy(x.slice(0), [4]), "index", /from 0 to 3, got 4/],
  [(x) => nn.crossEntropy(x.slice(0), [-1]), "index", /got -1/],
  [(x) => nd.compile(nn.crossEntropy)(x.slice(0), [4]), "index", /got 4/],
  [(x) => nn.crossEntropy(x.slice(0), [0, 1]), "shape", /labels must have shape \[1\]/],
  [(x) => nn.crossEntropy(x.slice(0), nd.array([1])), "shape", /astype/],
  [(x) => nn.crossEntropy(x, x, { ignoreIndex: 0 }), "argument", /for labels/],
  [(x) => nn.crossEntropy(x, x, { labelSmoothing: 2 }), "argument", /from 0 to 1/],
])("bad call %# is refused", scoped((call, code, message) => {
  expect(() => call(line(1, 2, 3, 4))).toThrow(ndError(code, message));
}));
