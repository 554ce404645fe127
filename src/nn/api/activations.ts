// The public activation functions.
import { checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf, FloatOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { activations } from "../activation.js";

/** `max(x, 0)`, of floats or integers. Its slope at 0 is 0. */
export function relu<X extends ArrayData>(x: X, ...extra: []): NDArray<DTypeOf<X>> {
  checkNoMore("relu", extra);
  return withArray("relu: x", x, (x) => {
    if (x.dtype === "bool") throw new NdError("dtype", "relu: x must be numbers, got bool");
    return activations.relu().apply(x);
  });
}

/** Options of `gelu`. */
export interface GeluOptions {
  /** `"tanh"` for the approximation that GPT-2 uses; `"none"` by default. */
  approximate?: "none" | "tanh";
}

/** `x` times the share of a standard normal distribution that lies below `x`. */
export function gelu<X extends ArrayData>(x: X, options: GeluOptions = {}, ...extra: []): NDArray<FloatOf<X>> {
  checkNoMore("gelu", extra);
  return withArray("gelu: x", x, (x) => {
    const { approximate = "none" } = checkOptions("gelu", options, ["approximate"]);
    const isExact = checkChoice("gelu: approximate", approximate, ["none", "tanh"]) === "none";
    return (isExact ? activations.gelu() : activations.geluTanh()).apply(x);
  });
}

/** `x * sigmoid(x)`, which is also called swish. */
export function silu<X extends ArrayData>(x: X, ...extra: []): NDArray<FloatOf<X>> {
  checkNoMore("silu", extra);
  return withArray("silu: x", x, (x) => activations.swish(1).apply(x));
}
