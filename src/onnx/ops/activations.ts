// Activation functions. Those that carry an `activation` can be taken in by the layer before them.
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activate } from "../../nn/index.js";
import * as eager from "../../ops/elementwise/index.js";
import type { Attributes } from "../attributes.js";
import { binary, elementwise, unary } from "./elementwise.js";
import { type NodeContext, type Operator, type Operators, operator, type Work } from "./operator.js";

export function activationWork(activation: Activation): Work {
  return { activation, run: (inputs) => activate(inputs[0], activation) };
}

function fusable(since: number, activationOf: (attributes: Attributes) => Activation): Operator {
  return operator(since, 1, ({ attributes }) => activationWork(activationOf(attributes)));
}

/** `defaults` has the float attributes that `formula` is given. */
function composite<Name extends string>(
  since: number,
  defaults: Record<Name, number>,
  formula: (x: NDArray, parameters: Record<Name, number>) => NDArray,
): Operator {
  return operator(since, 1, ({ attributes }) => {
    const parameters = { ...defaults };
    for (const name in defaults) parameters[name] = attributes.float(name, defaults[name]);
    return ([x]) => scope(() => formula(x, parameters));
  });
}

const FLOAT32_MAX = 2 ** 128 - 2 ** 104;

function clip(node: NodeContext): Work {
  // While the bounds were attributes, an absent one was finite.
  const farthest = node.opset < 11 ? FLOAT32_MAX : Infinity;
  const boundOf = (name: string, index: number, open: number): number | undefined => {
    if (!node.hasInput(index)) return node.attributes.float(name, open);
    const bound = node.constant(index);
    return bound?.ndim === 0 ? Number(bound.item()) : undefined;
  };
  const min = boundOf("min", 1, -farthest);
  const max = boundOf("max", 2, farthest);
  const [low, high] = [min === -Infinity ? undefined : min, max === Infinity ? undefined : max];
  return elementwise(
    (inputs, options) => eager.clip(inputs[0], inputs[1] ?? low, inputs[2] ?? high, options),
    min !== undefined && max !== undefined && min <= max ? { kind: "clip", min, max } : undefined,
  );
}

function softplus(x: NDArray): NDArray {
  return eager.add(eager.maximum(x, 0), eager.log1p(eager.exp(eager.negative(eager.abs(x)))));
}

/** `x` where it is not negative, and otherwise `alpha (exp(exponent) - 1)`. */
function exponentialUnit(x: NDArray, exponent: NDArray, alpha: number): NDArray {
  return eager.where(eager.less(x, 0), eager.multiply(eager.expm1(exponent), alpha), x);
}

export function activationOperators(): Operators {
  return {
    Celu: composite(12, { alpha: 1 }, (x, { alpha }) => exponentialUnit(x, eager.divide(x, alpha), alpha)),
    Clip: operator(6, [1, 3], clip),
    Elu: composite(6, { alpha: 1 }, (x, { alpha }) => exponentialUnit(x, x, alpha)),
    Gelu: fusable(20, (given) => ({
      kind: given.choice("approximate", ["none", "tanh"]) === "tanh" ? "geluTanh" : "gelu",
    })),
    HardSigmoid: fusable(6, (given) => ({
      kind: "hardSigmoid",
      alpha: given.float("alpha", 0.2),
      beta: given.float("beta", 0.5),
    })),
    HardSwish: fusable(14, () => ({ kind: "hardSwish" })),
    LeakyRelu: fusable(6, (given) => ({ kind: "leakyRelu", alpha: given.float("alpha", 0.01) })),
    Mish: composite(18, {}, (x) => eager.multiply(x, eager.tanh(softplus(x)))),
    PRelu: binary(7, (x, slope, options) =>
      scope(() => eager.where(eager.less(x, 0), eager.multiply(x, slope), x, options)),
    ),
    Relu: unary(6, (a, options) => eager.maximum(a, 0, options), { kind: "relu" }),
    Selu: composite(6, { alpha: 1.6732631921768188, gamma: 1.0507010221481323 }, (x, { alpha, gamma }) =>
      eager.multiply(exponentialUnit(x, x, alpha), gamma),
    ),
    Sigmoid: unary(6, eager.sigmoid, { kind: "sigmoid" }),
    Softplus: composite(1, {}, softplus),
    Softsign: composite(1, {}, (x) => eager.divide(x, eager.add(eager.abs(x), 1))),
    Swish: fusable(24, (given) => ({ kind: "swish", alpha: given.float("alpha", 1) })),
    Tanh: unary(6, eager.tanh, { kind: "tanh" }),
    ThresholdedRelu: composite(10, { alpha: 1 }, (x, { alpha }) => eager.where(eager.greater(x, alpha), x, 0)),
  };
}
