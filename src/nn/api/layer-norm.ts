// The public layer normalization.
import { checkFinite, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { checkShape, type Integer, sameNumbers, showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { FloatOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { normalizeLayer } from "../normalization.js";
import { checkExactly, checkFloats } from "../operands.js";
import { parametersAndOptions, withParameters } from "./arguments.js";

/** Options of `layerNorm`. */
export interface LayerNormOptions {
  /** The last extents of `x`, which are normalized together. By default, the shape of the weight or the bias, or else the last extent. */
  normalizedShape?: Integer | readonly Integer[];
  /** What is added to the variance; 1e-5 by default. */
  eps?: number;
}

const CALLER = "layerNorm";

function normalize(
  x: NDArray,
  weight: NDArray | undefined,
  bias: NDArray | undefined,
  options: LayerNormOptions,
): NDArray {
  const type = checkFloats(`${CALLER}: x`, x);
  const { shape } = x.layout;
  const { normalizedShape = (weight ?? bias)?.shape ?? shape.slice(-1), eps = 1e-5 } = checkOptions(CALLER, options, [
    "normalizedShape",
    "eps",
  ]);
  if (checkFinite(`${CALLER}: eps`, eps) < 0) {
    throw new NdError("argument", `${CALLER}: eps must not be negative, got ${show(eps)}`);
  }
  const row = checkShape(`${CALLER}: normalizedShape`, normalizedShape);
  if (row.length === 0 || !sameNumbers(row, shape.slice(-row.length))) {
    throw new NdError(
      "shape",
      `${CALLER}: ${showShape(row)} is not one or more of the last extents of shape ${showShape(shape)}`,
    );
  }
  if (weight) checkExactly(`${CALLER}: weight`, weight, type, row);
  if (bias) checkExactly(`${CALLER}: bias`, bias, type, row);
  return scope(() => normalizeLayer(x, weight, bias, { axis: -row.length, epsilon: eps })[0]);
}

/** `(x - mean) / sqrt(variance + eps) * weight + bias`, with the mean and the variance taken over the last axes. */
export function layerNorm<X extends ArrayData>(x: X, options?: LayerNormOptions): NDArray<FloatOf<X>>;
/** The same, with a weight. */
export function layerNorm<X extends ArrayData>(
  x: X,
  weight: ArrayData | null | undefined,
  options?: LayerNormOptions,
): NDArray<FloatOf<X>>;
/** The same, with a weight and a bias. */
export function layerNorm<X extends ArrayData>(
  x: X,
  weight: ArrayData | null | undefined,
  bias: ArrayData | null | undefined,
  options?: LayerNormOptions,
): NDArray<FloatOf<X>>;
export function layerNorm<X extends ArrayData>(x: X, ...rest: unknown[]): NDArray<FloatOf<X>> {
  const [[weight, bias], options] = parametersAndOptions<LayerNormOptions>(CALLER, 2, rest);
  return withArray(`${CALLER}: x`, x, (x) =>
    withParameters(CALLER, x, { weight, bias }, (weight, bias) => normalize(x, weight, bias, options)),
  );
}
