// Operators that give their input a set mean or size.
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, sameNumbers, showShape, sizeOf } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { scaleChannels } from "../../nn/channel-scaling.js";
import { normalizeLayer } from "../../nn/normalization.js";
import { castTo, workingType } from "../../nn/operands.js";
import { add, divide, equal, hypot, multiply, sqrt, subtract, where } from "../../ops/elementwise/index.js";
import { norm } from "../../ops/reduce/index.js";
import type { Attributes } from "../attributes.js";
import {
  castLike,
  type Inputs,
  layered,
  type NodeContext,
  type Operators,
  operator,
  type Work,
  widened,
} from "./operator.js";

/** A batch normalization in inference is `x * factor + shift`. Both are float64. */
export function affineOf(epsilon: number, statistics: Inputs): [factor: NDArray, shift: NDArray] {
  if (statistics.some(({ shape }) => !sameNumbers(shape, statistics[0].shape))) {
    const shapes = statistics.map(({ shape }) => showShape(shape)).join(", ");
    throw new NdError("shape", `scale, bias, mean and variance must have one shape, got ${shapes}`);
  }
  return scope(() => {
    const [scale, bias, centre, variance] = statistics.map((statistic) => statistic.astype("float64"));
    const factor = divide(scale, sqrt(add(variance, epsilon)));
    return [factor, subtract(bias, multiply(centre, factor))];
  });
}

function batchNormalization({ attributes, outputCount }: NodeContext): Work {
  // Whether statistics are for each channel or for each element shows in their shape.
  attributes.ignore("momentum", "spatial");
  if (attributes.flag("training_mode") || outputCount > 1) {
    throw new NdError("unsupported", "the training mode is not supported");
  }
  const epsilon = attributes.float("epsilon", 1e-5);
  return layered({
    weights: [1, 2, 3, 4],
    pack: (statistics) => ({
      packed: affineOf(epsilon, statistics).map((part) => castTo(workingType(statistics[0].type), part)),
      run: ([x, factors, shifts]) => scaleChannels(x, factors, shifts),
    }),
  });
}

/** `stash_type` asks only for a precision. Statistics here have that of the input, and at least that of float32. */
function epsilonOf(attributes: Attributes): number {
  attributes.ignore("stash_type");
  return attributes.float("epsilon", 1e-5);
}

function layerNormalization({ attributes, outputCount }: NodeContext): Work["run"] {
  if (outputCount > 1 && attributes.integer("stash_type", 1) !== 1) {
    throw new NdError("unsupported", "the mean and the deviation can be given only as float32");
  }
  const options = { axis: attributes.integer("axis", -1), epsilon: epsilonOf(attributes) };
  return ([x, scale, bias]) =>
    scope(() => {
      const [y, ...statistics] = normalizeLayer(x, scale, bias, options);
      return [y, ...statistics.slice(0, outputCount - 1).map((statistic) => castTo(TYPES.float32, statistic))];
    });
}

/** Without `groups`, each channel is one. The scale and the bias are for each channel, unless `scalesGroups`. */
function normalizeGroups(epsilon: number, groups?: number, scalesGroups = false): Work["run"] {
  return ([x, scale, bias]) =>
    scope(() => {
      const [images, channels] = x.layout.shape;
      const count = groups ?? channels;
      if (!(count > 0 && channels % count === 0)) {
        throw new NdError("shape", `shape ${showShape(x.shape)} does not have ${count} groups of channels`);
      }
      const rows = x.reshape([images, count, sizeOf(x.layout.shape.slice(1)) / count]);
      const [y] = normalizeLayer(rows, undefined, undefined, { epsilon });
      return scaleChannels(scalesGroups ? y : y.reshape(x.shape), scale, bias).reshape(x.shape);
    });
}

function rmsNormalization({ attributes }: NodeContext): Work["run"] {
  const [given, epsilon] = [attributes.integer("axis", -1), epsilonOf(attributes)];
  return ([x, scale]) =>
    scope(() => {
      const first = checkAxis("axis", given, x.ndim);
      const wide = widened(x);
      // √(mean(x²) + epsilon), with no square that could overflow or vanish.
      const length = norm(wide, { axis: [...x.layout.shape.keys()].slice(first), keepDims: true });
      const size = hypot(divide(length, Math.sqrt(sizeOf(x.layout.shape.slice(first)))), Math.sqrt(epsilon));
      return multiply(castLike(scale, divide(wide, size)), scale);
    });
}

function lpNormalization({ attributes }: NodeContext): Work["run"] {
  const options = { axis: attributes.integer("axis", -1), keepDims: true };
  const p = attributes.integer("p", 2);
  if (p !== 1 && p !== 2) throw new NdError("format", `p must be 1 or 2, got ${p}`);
  return ([x]) =>
    scope(() => {
      const wide = widened(x);
      const size = norm(wide, { ...options, ord: p });
      return castLike(x, divide(wide, where(equal(size, 0), 1, size)));
    });
}

export function normalizationOperators(): Operators {
  return {
    BatchNormalization: operator(7, 5, batchNormalization, 5),
    GroupNormalization: operator(18, 3, ({ attributes, opset }) =>
      normalizeGroups(epsilonOf(attributes), attributes.integer("num_groups"), opset < 21),
    ),
    InstanceNormalization: operator(6, 3, ({ attributes }) => normalizeGroups(epsilonOf(attributes))),
    LayerNormalization: operator(17, [2, 3], layerNormalization, 3),
    LpNormalization: operator(1, 1, lpNormalization),
    RMSNormalization: operator(23, 2, rmsNormalization),
  };
}
