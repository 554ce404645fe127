// The public activation functions.
import { checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { activations } from "../activation.js";

/** `max(x, 0)`, of floats or integers. Its slope at 0 is 0. */
export function relu(x: NDArray, ...extra: []): NDArray {
  checkNoMore("relu", extra);
  if (checkArray("relu: x", x).dtype === "bool") throw new NdError("dtype", "relu: x must be numbers, got bool");
  return activations.relu().apply(x);
}

/** Options of `gelu`. */
export interface GeluOptions {
  /** `"tanh"` for the approximation that GPT-2 uses; `"none"` by default. */
  approximate?: "none" | "tanh";
}

/** `x` times the share of a standard normal distribution that lies below `x`. */
export function gelu(x: NDArray, options: GeluOptions = {}, ...extra: []): NDArray {
  checkNoMore("gelu", extra);
  const { approximate = "none" } = checkOptions("gelu", options, ["approximate"]);
  const isExact = checkChoice("gelu: approximate", approximate, ["none", "tanh"]) === "none";
  return (isExact ? activations.gelu() : activations.geluTanh()).apply(x);
}

/** `x * sigmoid(x)`, which is also called swish. */
export function silu(x: NDArray, ...extra: []): NDArray {
  checkNoMore("silu", extra);
  return activations.swish(1).apply(x);
}
