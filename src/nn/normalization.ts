// Layer normalization.

import { layers } from "../../build/modules/layers.js";
import { checkFinite } from "../checks.js";
import { TYPES } from "../dtype.js";
import { checkAxis, sameNumbers, sizeOf } from "../layout/layout.js";
import { broadcastLayout } from "../layout/views.js";
import { full } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add, multiply } from "../ops/elementwise/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { checkFloats, checkType, computeFloats, narrowTo, packedAs, workingType } from "./operands.js";

export interface NormalizationOptions {
  /** The first of the axes that are normalized together; the last by default. */
  axis?: number;
  epsilon?: number;
}

const CALLER = "layerNormalization";

function firstAxis(x: NDArray, options: NormalizationOptions): number {
  checkFloats(`${CALLER}: x`, x);
  return checkAxis(CALLER, options.axis ?? -1, x.ndim);
}

/** `means` and `inverses` are addresses, or zero. */
function normalize(
  x: NDArray,
  scale: NDArray | undefined,
  bias: NDArray | undefined,
  options: NormalizationOptions,
  means: number,
  inverses: number,
): NDArray {
  const row = x.layout.shape.slice(firstAxis(x, options));
  const epsilon = checkFinite(`${CALLER}: epsilon`, options.epsilon ?? 1e-5);
  const { shape } = x.layout;
  const type = workingType(x.type);
  const columns = sizeOf(row);
  if (scale) broadcastLayout(`${CALLER}: scale`, checkType(`${CALLER}: scale`, scale, x.type).layout, shape);
  if (bias) broadcastLayout(`${CALLER}: bias`, checkType(`${CALLER}: bias`, bias, x.type).layout, shape);
  // The kernel takes a scale and a bias for each column. Any others that broadcast to `x` are applied afterwards.
  const fused = [scale, bias].every((given) => !given || sameNumbers(given.layout.shape, row));
  using input = packedAs(x, type);
  using scales = fused && scale ? packedAs(scale, type) : undefined;
  using biases = fused && bias ? packedAs(bias, type) : undefined;
  return computeFloats(x.type, shape, (y) => {
    // biome-ignore format: the counts, the arrays, the statistics
    kernelsOf(layers).normalizeRows(
      type.code, x.size / columns, columns, epsilon,
      y.address, input.address, scales?.address ?? 0, biases?.address ?? 0,
      means, inverses,
    );
    if (fused) return;
    if (scale) multiply(y, scale, { out: y });
    if (bias) add(y, bias, { out: y });
  });
}

/** ONNX's LayerNormalization. */
export function layerNormalization(
  x: NDArray,
  scale?: NDArray,
  bias?: NDArray,
  options: NormalizationOptions = {},
): NDArray {
  return normalize(x, scale, bias, options, 0, 0);
}

/** Also gives each row's mean and one over its deviation, as float32. */
export function layerNormalizationWithStatistics(
  x: NDArray,
  scale: NDArray,
  bias?: NDArray,
  options: NormalizationOptions = {},
): [y: NDArray, mean: NDArray, inverseDeviation: NDArray] {
  const axis = firstAxis(x, options);
  const shape = x.layout.shape.map((extent, index) => (index < axis ? extent : 1));
  const dtype = workingType(x.type).name;
  return scope(() => {
    // An empty row has no statistics.
    const means = full(shape, NaN, { dtype });
    const inverses = full(shape, NaN, { dtype });
    const y = normalize(x, scale, bias, options, means.address, inverses.address);
    return [y, narrowTo(TYPES.float32, means), narrowTo(TYPES.float32, inverses)];
  });
}
