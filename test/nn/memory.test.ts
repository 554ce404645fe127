import { expect, test } from "vitest";
import { TYPES } from "../../src/dtype.js";
import * as nd from "../../src/index.js";
import { packedLayout } from "../../src/layout/layout.js";
import { activations } from "../../src/nn/activation.js";
import { convolve } from "../../src/nn/convolution.js";
import { normalizeLayer } from "../../src/nn/normalization.js";
import { averagePool, maxPoolWithIndices } from "../../src/nn/pool.js";
import { dequantizeLinear, dynamicQuantizeLinear } from "../../src/nn/quantize.js";
import { packFilters } from "../../src/nn/quantized/convolution.js";
import { maxPoolBytes } from "../../src/nn/quantized/pool.js";
import { packMatrix } from "../../src/nn/quantized/product.js";
import { resize } from "../../src/nn/resize.js";
import { useMemoryLimit } from "../support/helpers.js";
import { drawing, lstmOf, runDense } from "./support.js";

const PADDED = { pads: [1, 1, 1, 1] };

const integerLayer = (pack) => (x, w) =>
  nd.scope(() => {
    const { panels, run } = pack(w);
    return run({ x, w: panels });
  });

/** Each gives a call and then its arguments. Sizes are such that scratch comes from the heap. */
const LAYERS = {
  convolution: ({ floats }) => [
    (x, w) => convolve(x, w, undefined, PADDED),
    floats([2, 9, 40, 41]),
    floats([5, 9, 3, 2]),
  ],
  winograd: ({ floats }) => [
    (x, w) => convolve(x, w, undefined, PADDED),
    floats([1, 33, 21, 23]),
    floats([18, 33, 3, 3]),
  ],
  depthwise: ({ floats }) => [
    (x, w) => convolve(x, w, undefined, PADDED),
    floats([1, 1, 3, 6001]),
    floats([2, 1, 3, 3]),
  ],
  transposed: ({ floats }) => [
    (x, w) => convolve(x, w, undefined, { transposed: true }),
    floats([1, 3, 30, 31]),
    floats([3, 2, 9, 9]),
  ],
  maxPool: ({ floats }) => [(x) => maxPoolWithIndices(x, { kernelShape: [2] })[1], floats([1, 2, 20_001], "float16")],
  averagePool: ({ floats }) => [(x) => averagePool(x, { kernelShape: [3] }), floats([1, 2, 20_001])],
  dense: ({ floats }) => [
    (x, w) => runDense(x, w, undefined, { activation: activations.gelu() }),
    floats([301, 90]),
    floats([90, 70]),
  ],
  integer: ({ bytes }) => [
    integerLayer((w) => packMatrix(w, undefined, true)),
    bytes([301, 190], "uint8"),
    bytes([190, 70], "int8"),
  ],
  integerWinograd: ({ bytes }) => [
    integerLayer((w) => packFilters(w, undefined, PADDED, true)),
    bytes([1, 32, 21, 23], "uint8"),
    bytes([18, 32, 3, 3], "int8"),
  ],
  integerDepthwise: ({ bytes }) => [
    integerLayer((w) => packFilters(w, undefined, { ...PADDED, groups: 20 }, true)),
    bytes([1, 20, 21, 23], "uint8"),
    bytes([20, 1, 3, 3], "int8"),
  ],
  bytePool: ({ bytes }) => [
    (x) => nd.scope(() => maxPoolBytes(x, { kernelShape: [3, 3], ...PADDED })),
    bytes([1, 20, 41, 43], "uint8"),
  ],
  quantize: ({ floats }) => [(x) => dequantizeLinear(...dynamicQuantizeLinear(x)), floats([30_001])],
  normalization: ({ floats }) => [
    (x, scale) => normalizeLayer(x, scale)[0],
    floats([301, 90], "float16"),
    floats([90], "float16"),
  ],
  lstm: ({ floats }) => [
    (x, w, r) => lstmOf(w, r)(x)[0],
    floats([50, 3, 20]),
    floats([1, 160, 20]),
    floats([1, 160, 40]),
  ],
  resize: ({ floats }) => [(x) => resize(x, { mode: "linear", scales: [2, 1.5] }), floats([101, 90])],
};

const ballast = (bytes) => nd.NDArray.allocate(TYPES.uint8, packedLayout([bytes]));
const valuesOf = (layer, inputs) => nd.scope(() => layer(...inputs).toTypedArray());

test.each(Object.keys(LAYERS))("%s gives the same above 2 GiB", (name) => {
  useMemoryLimit(2 ** 32);
  const compute = () => {
    const [layer, ...inputs] = LAYERS[name](drawing(1));
    return valuesOf(layer, inputs);
  };
  const high = nd.scope(() => {
    ballast(2 ** 31);
    return compute();
  });
  expect(Buffer.from(high.buffer).equals(Buffer.from(nd.scope(compute).buffer))).toBe(true);
});

test.each(Object.keys(LAYERS))("%s leaks nothing wherever memory runs out, and is right once it fits", (name) => {
  useMemoryLimit(16 << 20);
  nd.scope(() => {
    const [layer, ...inputs] = LAYERS[name](drawing(1));
    const expected = valuesOf(layer, inputs);
    const blocks = [];
    const outcome = (attempt) => {
      try {
        return attempt();
      } catch (error) {
        expect(error.code).toBe("out_of_memory");
      }
    };
    while (outcome(() => blocks.push(ballast(8192))));
    let result = null;
    let failures = -1;
    for (; !result; failures++) {
      const used = nd.memory().usedBytes;
      result = outcome(() => valuesOf(layer, inputs));
      expect(nd.memory().usedBytes).toBe(used);
      blocks.pop().dispose();
    }
    expect(failures).toBeGreaterThan(0);
    expect(Buffer.from(result.buffer).equals(Buffer.from(expected.buffer))).toBe(true);
  });
});
