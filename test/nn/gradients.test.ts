import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import * as nn from "../../src/nn/index.js";
import { expectGradients } from "../support/gradients.js";
import { expectClose, scoped } from "../support/helpers.js";
import { drawing, forSeeds } from "./support.js";

const IMAGE = [2, 2, 4, 3];

// biome-ignore format: a name, the function, and the shapes of its arguments
test.each([
  ["conv", (x, w, b) => nn.conv(x, w, b, { stride: [2, 1], padding: 1 }), [IMAGE, [3, 2, 2, 2], [3]]],
  ["conv in groups", (x, w) => nn.conv(x, w, { groups: 2, dilation: 2, padding: "same" }), [[2, 4, 5], [2, 2, 2]]],
  ["convTranspose", (x, w, b) => nn.convTranspose(x, w, b, { stride: 2, padding: 1, outputPadding: 1, groups: 2 }),
    [[2, 2, 3], [2, 2, 3], [4]]],
  ["maxPool", (x) => nn.maxPool(x, 2, { stride: 1, padding: [1, 0] }), [IMAGE]],
  ["averagePool", (x) => nn.averagePool(x, [3, 2], { stride: 2, padding: 1, ceilMode: true }), [IMAGE]],
  ["averagePool without its padding", (x) => nn.averagePool(x, 3, { stride: 2, padding: 1, countIncludePad: false }), [IMAGE]],
  ["nearest resize", (x) => nn.resize(x, { size: [3, 7] }), [IMAGE]],
  ["bilinear resize", (x) => nn.resize(x, { scaleFactor: 1.5, mode: "bilinear", alignCorners: true }), [IMAGE]],
  ["bicubic resize", (x) => nn.resize(x, { size: [2, 5], mode: "bicubic", antialias: true }), [IMAGE]],
  ["layerNorm", nn.layerNorm, [[2, 2, 3], [2, 3], [2, 3]]],
  ["layerNorm with only a bias", (x, b) => nn.layerNorm(x, null, b), [[2, 5], [5]]],
  ["relu", nn.relu, [[9]]],
  ["gelu", nn.gelu, [[9]]],
  ["gelu by tanh", (x) => nn.gelu(x, { approximate: "tanh" }), [[9]]],
  ["silu", nn.silu, [[9]]],
  ["crossEntropy of labels", (x, w) => nn.crossEntropy(x, [2, -100, 0], { weight: nd.exp(w), labelSmoothing: 0.1 }), [[3, 4], [4]]],
  ["crossEntropy of probabilities", (x, p) => nn.crossEntropy(x, p, { reduction: "none" }), [[2, 3, 2], [2, 3, 2]]],
])("%s has first and second derivatives", scoped((_name, layer, shapes) => {
  const draw = drawing(1);
  // The square keeps the second derivatives of a linear layer from being zero.
  expectGradients((...args) => nd.square(layer(...args)), shapes.map((shape) => draw.floats(shape, "float64")));
}));

const dot = (a, b) => nd.sum(nd.multiply(a.astype("float64"), b));

/** A function that is linear in each argument has ⟨gradient, v⟩ = ⟨f(v), g⟩ for any v. */
function expectAdjoint(draw, f, args, tolerance) {
  const { shape, dtype } = f(...args);
  const g = draw.floats(shape, dtype);
  const gradients = nd.grad((...all) => dot(f(...all), g), { argnums: [...args.keys()] })(...args);
  gradients.forEach((gradient, place) => {
    expect([gradient.dtype, gradient.shape]).toEqual([dtype, args[place].shape]);
    const v = draw.floats(gradient.shape, dtype);
    const y = f(...args.with(place, v));
    expect(Math.abs(dot(gradient, v).item() - dot(y, g).item())).toBeLessThan(
      tolerance * nd.norm(y.astype("float64")).item() + 1e-12,
    );
  });
}

test("the gradients of convolutions of any geometry are their adjoints", () =>
  forSeeds(200, (draw) => {
    const rank = draw.pick([1, 2, 2, 3]);
    const [images, groups, channels, filters] = [
      draw.integer(1, 3),
      draw.pick([1, 1, 3]),
      draw.pick([1, 2, 4, 5]),
      draw.pick([1, 1, 2, 5]),
    ];
    const [kernel, stride, dilation] = [3, draw.pick([1, 3]), 2].map((most) => draw.list(rank, 1, most));
    const options = { groups, stride, dilation, padding: draw.list(rank, 0, 2) };
    const extents = kernel.map((taps, axis) => (taps - 1) * dilation[axis] + draw.integer(1, rank === 3 ? 3 : 9));
    const dtype = draw.pick(["float32", "float64"]);
    const tolerance = dtype === "float32" ? 1e-5 : 1e-13;
    const x = draw.floats([images, groups * channels, ...extents], dtype);
    const weights = draw.floats([groups * filters, channels, ...kernel], dtype);
    expectAdjoint(draw, (a, w) => nn.conv(a, w, options), [x, weights], tolerance);
    const outputPadding = stride.map((step) => step - 1);
    const y = draw.floats(nn.conv(x, weights, options).shape, dtype);
    expectAdjoint(draw, (a, w) => nn.convTranspose(a, w, { ...options, outputPadding }), [y, weights], tolerance);
  }));

test(
  "the gradients of convolutions by Winograd's tiles are their adjoints, in either direction",
  scoped(() => {
    const draw = drawing(2);
    const args = (...shapes) => shapes.map((shape) => draw.floats(shape));
    expectAdjoint(draw, (x, w) => nn.conv(x, w, { padding: 1 }), args([2, 32, 21, 23], [24, 32, 3, 3]), 1e-5);
    // Here it is the cotangent that is 3 by 3.
    expectAdjoint(draw, nn.conv, args([32, 3, 22, 23], [24, 3, 20, 21]), 1e-5);
  }),
);

test("the gradients of average pools of any geometry are their adjoints", () =>
  forSeeds(100, (draw) => {
    const kernel = draw.list(draw.integer(1, 3), 1, 6);
    const [ceilMode, countIncludePad] = [0, 1].map(() => draw.pick([true, false]));
    const padding = kernel.map((taps) => draw.integer(0, taps >> 1));
    const options = { stride: draw.list(kernel.length, 1, 4), padding, ceilMode, countIncludePad };
    const x = draw.floats([2, 2, ...kernel.map((taps) => taps + draw.integer(0, 5))], "float64");
    expectAdjoint(draw, (a) => nn.averagePool(a, kernel, options), [x], 1e-13);
  }));

const slopesOf = (layer, x) => [
  ...nd
    .grad((a) => nd.sum(layer(a)))(x)
    .toTypedArray(),
];

test(
  "a tie in a max pool goes to the first, once for each window, and a window of padding to none",
  scoped(() => {
    expect(slopesOf((x) => nn.maxPool(x, 2, { stride: 1 }), nd.array([[[1, 3, 3, 0]]]))).toEqual([0, 2, 1, 0]);
    expect(slopesOf((x) => nn.maxPool(x, 2), nd.array([0, 5, 5, 5], { shape: [1, 1, 2, 2] }))).toEqual([0, 1, 0, 0]);
    expect(slopesOf((x) => nn.maxPool(x, 2, { padding: 1, dilation: 3 }), nd.array([[[1, 2]]]))).toEqual([0, 0]);
  }),
);

test(
  "the activations' slopes are right at zero and far from it",
  scoped(() => {
    const x = nd.array([-Infinity, -1e4, 0, 1e4], { dtype: "float32" });
    expect(slopesOf(nn.relu, x)).toEqual([0, 0, 0, 1]);
    for (const gated of [nn.gelu, (a) => nn.gelu(a, { approximate: "tanh" }), nn.silu]) {
      expect(slopesOf(gated, x)).toEqual([0, 0, 0.5, 1]);
    }
  }),
);

test(
  "float16 and an empty batch have gradients too",
  scoped(() => {
    const draw = drawing(3);
    const loss = (x, w) => nd.sum(nn.layerNorm(nn.averagePool(nn.maxPool(nn.conv(x, w), 2), 1)).slice("...", 0));
    const gradient = nd.grad(loss, { argnums: 1 });
    const [x, w] = [draw.floats([2, 2, 12], "float16"), draw.floats([3, 2, 3], "float16")];
    expect(gradient(x, w).dtype).toBe("float16");
    expectClose(gradient(x, w).toTypedArray(), gradient(x.astype("float64"), w.astype("float64")).toTypedArray(), 2e-2);
    expect(gradient(x.slice(":0"), w).toArray()).toEqual(nd.zerosLike(w).toArray());
  }),
);
