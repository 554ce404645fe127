// Activation functions, alone or as the last step of a layer.
import { Curve } from "../../assembly/abi/nn.js";
import { layers } from "../../build/modules/layers.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { copyRegion } from "../ndarray/transfer.js";
import { produce } from "../ops/output.js";
import { kernelsOf } from "../runtime/runtime.js";
import { checkFloats, packedAs, workingType } from "./operands.js";

/** As ONNX defines them. `geluTanh` is GELU's approximation, and a clip's open end is infinite. */
export type Activation =
  | { kind: "relu" | "hardSwish" | "gelu" | "geluTanh" | "sigmoid" | "tanh" }
  | { kind: "leakyRelu" | "swish"; alpha: number }
  | { kind: "hardSigmoid"; alpha: number; beta: number }
  | { kind: "clip"; min: number; max: number };

/** An activation as kernels take it. */
export type CurveArguments = readonly [curve: Curve, alpha: number, beta: number];

export function curveOf(activation: Activation | undefined): CurveArguments {
  if (activation === undefined) return [Curve.Clip, -Infinity, Infinity];
  switch (activation.kind) {
    case "relu":
      return [Curve.Clip, 0, Infinity];
    case "clip":
      return [Curve.Clip, activation.min, activation.max];
    case "leakyRelu":
      return [Curve.LeakyRelu, activation.alpha, 0];
    case "hardSigmoid":
      return [Curve.HardSigmoid, activation.alpha, activation.beta];
    case "hardSwish":
      return [Curve.HardSwish, 1 / 6, 0.5];
    case "gelu":
      return [Curve.Gelu, 0, 0];
    case "geluTanh":
      return [Curve.GeluTanh, 0, 0];
    case "swish":
      return [Curve.Swish, activation.alpha, 0];
    case "sigmoid":
      return [Curve.Sigmoid, 0, 0];
    case "tanh":
      return [Curve.Tanh, 0, 0];
  }
}

/** Applies an activation to floats. `out` may be `x`. */
export function activate(x: NDArray, activation: Activation, out?: NDArray): NDArray {
  const caller = activation.kind;
  const type = checkFloats(`${caller}: x`, x);
  const [curve, alpha, beta] = curveOf(activation);
  const working = workingType(type);
  // Each element is read before it is written, so `x` itself is no overlap.
  return produce(caller, out, { type, shape: x.layout.shape, inputs: out === x ? [] : [x] }, (y) => {
    using input = packedAs(x, working);
    const target = type === working ? y : input;
    kernelsOf(layers).activate(working.code, x.size, target.address, input.address, curve, alpha, beta);
    if (target !== y) copyRegion(caller, y, target);
  });
}
