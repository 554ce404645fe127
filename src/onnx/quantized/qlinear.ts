// ONNX Runtime's operators from quantized arrays to a quantized array, other than its layers. An array comes as three
// inputs: its bytes, its scale and its zero point.

import { NdError } from "../../errors.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activations } from "../../nn/activation.js";
import { checkBytes, dequantizeLinear, quantizeLinear, type Scaling, scalarsOf } from "../../nn/quantize.js";
import { channelsFirst, channelsLast } from "../../nn/quantized/channels-last.js";
import { combineQuantized, concatenateQuantized, mapQuantized } from "../../nn/quantized/elementwise.js";
import { averagePoolBytes, globalAveragePoolBytes, maxPoolBytes } from "../../nn/quantized/pool.js";
import { where } from "../../ops/elementwise/index.js";
import { mean, softmax } from "../../ops/reduce/index.js";
import type { Attributes } from "../attributes.js";
import { poolOf } from "../ops/layers.js";
import { partsToJoin } from "../ops/movement.js";
import {
  type Inputs,
  MANY,
  type NodeContext,
  type Operator,
  type Operators,
  operator,
  type Work,
} from "../ops/operator.js";
import { alongAxisAt } from "../ops/reductions.js";

type Run = Work["run"];
/** A function of one quantized array, for the scaling of its result. */
type Unary = (x: NDArray, from: Scaling, to: Scaling) => NDArray;

function scalingAt(inputs: Inputs, place: number): Scaling {
  return { scale: inputs[place], zeroPoint: inputs[place + 1] };
}

export function unaryRun(compute: Unary): Run {
  return (inputs) => scope(() => compute(inputs[0], scalingAt(inputs, 1), scalingAt(inputs, 3)));
}

export function binaryRun(name: "add" | "multiply"): Run {
  return (inputs) =>
    scope(() =>
      combineQuantized(name, inputs[0], inputs[3], [scalingAt(inputs, 1), scalingAt(inputs, 4), scalingAt(inputs, 6)]),
    );
}

export function activated(activation: Activation): Unary {
  return (x, from, to) => mapQuantized(x, from, to, activation.apply);
}

export function averaged(attributes: Attributes): Unary {
  const options = { ...poolOf(attributes), countIncludePad: attributes.flag("count_include_pad") };
  return (x, from, to) => averagePoolBytes(x, from, to, options);
}

/** The result's scale and zero point come first. A part that `isAsResult` has those too. */
export function concatenationRun(axis: number, isAsResult: readonly boolean[]): Run {
  return (inputs) =>
    scope(() => {
      const all = isAsResult.map((isSame, part) => {
        const bytes = inputs[2 + 3 * part];
        return { bytes, size: bytes.size, scaling: isSame ? undefined : scalingAt(inputs, 3 + 3 * part) };
      });
      return concatenateQuantized(partsToJoin(all), scalingAt(inputs, 0), axis);
    });
}

/** Whether the scalings that start at two places among the inputs are known at load to be the same. */
function areSame(node: NodeContext, one: number, other: number): boolean {
  return [0, 1].every((step) => {
    const [a, b] = [node.constant(one + step), node.constant(other + step)];
    return a?.size === 1 && b?.size === 1 && a.type === b.type && a.item() === b.item();
  });
}

function concatenation(node: NodeContext): Run {
  const isAsResult: boolean[] = [];
  for (let place = 2; node.hasInput(place); place += 3) {
    if (!node.hasInput(place + 2)) throw new NdError("format", "each part must have a scale and a zero point");
    isAsResult.push(areSame(node, 0, place + 1));
  }
  return concatenationRun(node.attributes.integer("axis"), isAsResult);
}

function choice(node: NodeContext): Run {
  const isAsResult = [areSame(node, 2, 7), areSame(node, 5, 7)];
  return (inputs) =>
    scope(() => {
      const [x, y] = [1, 4].map((place, at) =>
        isAsResult[at]
          ? inputs[place]
          : mapQuantized(inputs[place], scalingAt(inputs, place + 1), scalingAt(inputs, 7)),
      );
      return where(inputs[0], x, y);
    });
}

function inFloats(caller: string, compute: (x: NDArray) => NDArray): Unary {
  return (x, from, to) => {
    const { type } = checkBytes(`${caller}: x`, x);
    const floats = dequantizeLinear(x, ...scalarsOf(caller, from, type));
    return quantizeLinear(compute(floats), ...scalarsOf(caller, to, type));
  };
}

function normalized(attributes: Attributes): Unary {
  // The opset is that of the Softmax which it stands for.
  const [opset, axis] = [attributes.integer("opset"), attributes.integer("axis", -1)];
  return inFloats("softmax", (x) => alongAxisAt(opset, softmax, x, axis));
}

function reducedToMean(attributes: Attributes): Unary {
  const axes = attributes.integers("axes");
  const options = { axis: axes?.length ? axes : undefined, keepDims: attributes.flag("keepdims", true) };
  return inFloats("mean", (x) => mean(x, options));
}

function laidOut(attributes: Attributes, pool: Unary): Unary {
  if (!attributes.flag("channels_last")) return pool;
  return (x, from, to) => channelsLast(pool(channelsFirst(x), from, to));
}

/** Its zero points may be absent, but not the inputs at `places`, the last of which is the scale of its result. */
function withScales(places: readonly number[], runOf: (attributes: Attributes) => Run): Operator {
  return operator(1, [1, places[places.length - 1] + 2], (node) => {
    const missing = places.find((place) => !node.hasInput(place));
    if (missing !== undefined) throw new NdError("format", `its input ${missing} is missing`);
    return runOf(node.attributes);
  });
}

function unary(computeOf: (attributes: Attributes) => Unary): Operator {
  return withScales([1, 3], (attributes) => unaryRun(computeOf(attributes)));
}

export function qLinearOperators(): Operators {
  const operators = {
    NhwcMaxPool: operator(1, 1, ({ attributes }) => {
      const options = poolOf(attributes);
      return ([x]) => scope(() => channelsLast(maxPoolBytes(channelsFirst(x), options)));
    }),
    QLinearAdd: withScales([1, 3, 4, 6], () => binaryRun("add")),
    QLinearAveragePool: unary((attributes) => laidOut(attributes, averaged(attributes))),
    QLinearConcat: operator(1, [5, MANY], concatenation),
    QLinearGlobalAveragePool: unary((attributes) => laidOut(attributes, globalAveragePoolBytes)),
    QLinearLeakyRelu: unary((attributes) => activated(activations.leakyRelu(attributes.float("alpha", 0.01)))),
    QLinearMul: withScales([1, 3, 4, 6], () => binaryRun("multiply")),
    QLinearReduceMean: unary(reducedToMean),
    QLinearSigmoid: unary(() => activated(activations.sigmoid())),
    QLinearSoftmax: unary(normalized),
    QLinearWhere: operator(1, 9, choice),
  };
  return Object.fromEntries(Object.entries(operators).map(([type, each]) => [`com.microsoft.${type}`, each]));
}
