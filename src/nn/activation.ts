// The table of activation functions. Each is plain code over elementwise ops, which fuses with its neighbours and has
// their gradients, and names the curve by which a layer's kernel applies it to sums that are still in the cache.
import { Curve } from "../../assembly/abi/nn.js";
import { AtLeast, Between, Maximum } from "../../build/formulas.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import * as ops from "../ops/elementwise/index.js";
import { applyMap, FLAT, mapOp } from "../ops/elementwise/map.js";
import { castTo, checkFloats, workingType } from "./operands.js";

/** What a kernel is told of an activation. */
export interface Epilogue {
  readonly curve: Curve;
  readonly alpha: number;
  readonly beta: number;
}

export interface Activation extends Epilogue {
  apply(x: NDArray): NDArray;
}

export const NO_EPILOGUE: Epilogue = { curve: Curve.Clip, alpha: -Infinity, beta: Infinity };

/** `maximum` with a number, but with a slope of 0 at the bound, where that of `maximum` is a half. */
const rectifyOp = /* @__PURE__ */ mapOp("relu", [({ g, a, b }) => ops.where(ops.greater(a, b), g, 0), FLAT]);

function atLeast(x: NDArray, bound: number): NDArray {
  return applyMap("relu", rectifyOp, { op: x.type.kind === "float" ? AtLeast : Maximum, type: x.type }, [x, bound]);
}

const confineOp = /* @__PURE__ */ mapOp("clip", [
  ({ g, a, b, c }) => ops.where(ops.logicalAnd(ops.greater(a, b), ops.less(a, c)), g, 0),
  FLAT,
  FLAT,
]);

/** `clip` by numbers, with a slope of 0 at each. An open end is infinite. */
function between(x: NDArray, min: number, max: number): NDArray {
  if (x.type.kind === "float") return applyMap("clip", confineOp, { op: Between, type: x.type }, [x, min, max]);
  return ops.clip(x, min === -Infinity ? null : min, max === Infinity ? null : max);
}

/** A formula of several steps, for floats. float16 is rounded once, at the end. */
function ofFloats(name: string, formula: (x: NDArray) => NDArray): Activation["apply"] {
  return (x) => {
    const type = checkFloats(`${name}: x`, x);
    return scope(() => castTo(type, formula(castTo(workingType(type), x))));
  };
}

/** `x gate(x)`. The gate is zero from `shut` down, so stopping there changes nothing but to give -Infinity a limit. */
function gated(name: string, shut: number, gate: (x: NDArray) => NDArray): Activation["apply"] {
  return ofFloats(name, (x) => {
    const bounded = atLeast(x, shut);
    return ops.multiply(bounded, gate(bounded));
  });
}

function affine(x: NDArray, slope: number, offset: number): NDArray {
  return ops.add(ops.multiply(x, slope), offset);
}

function normalShare(x: NDArray): NDArray {
  return affine(ops.erf(ops.multiply(x, Math.SQRT1_2)), 0.5, 0.5);
}

/** (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2, as a sigmoid, in which nothing cancels. */
function approximateNormalShare(x: NDArray): NDArray {
  const slope = Math.sqrt(8 / Math.PI);
  return ops.sigmoid(ops.multiply(x, affine(ops.square(x), 0.044715 * slope, slope)));
}

function row(curve: Curve, apply: Activation["apply"], alpha = 0, beta = 0): Activation {
  return { curve, alpha, beta, apply };
}

/** As ONNX defines them. */
export const activations = {
  relu: () => row(Curve.Clip, (x) => atLeast(x, 0), 0, Infinity),
  /** An open end is infinite. */
  clip: (min: number, max: number) => row(Curve.Clip, (x) => between(x, min, max), min, max),
  leakyRelu: (slope: number) =>
    row(
      Curve.LeakyRelu,
      ofFloats("leakyRelu", (x) => ops.where(ops.less(x, 0), ops.multiply(x, slope), x)),
      slope,
    ),
  hardSigmoid: (slope: number, offset: number) =>
    row(
      Curve.HardSigmoid,
      ofFloats("hardSigmoid", (x) => between(affine(x, slope, offset), 0, 1)),
      slope,
      offset,
    ),
  hardSwish: () =>
    row(
      Curve.HardSwish,
      gated("hardSwish", -4, (x) => between(affine(x, 1 / 6, 0.5), 0, 1)),
      1 / 6,
      0.5,
    ),
  gelu: () => row(Curve.Gelu, gated("gelu", -40, normalShare)),
  geluTanh: () => row(Curve.GeluTanh, gated("gelu", -40, approximateNormalShare)),
  swish: (slope: number) =>
    row(
      Curve.Swish,
      gated("silu", slope > 0 ? -800 / slope : -Infinity, (x) => ops.sigmoid(slope === 1 ? x : ops.multiply(x, slope))),
      slope,
    ),
  sigmoid: () => row(Curve.Sigmoid, ops.sigmoid),
  tanh: () => row(Curve.Tanh, ops.tanh),
};
