// Activation functions. Those that carry an `activation` can be fused with the layer before them.
import { NdError, show } from "../../errors.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activations } from "../../nn/activation.js";
import * as eager from "../../ops/elementwise/index.js";
import { binary } from "./elementwise.js";
import { type NodeContext, type Operator, type Operators, operator, type Work } from "./operator.js";

/** Gives a parameter of an activation, or else its default. */
type Parameters = (name: "alpha" | "beta", fallback: number) => number;

/** ONNX's names and defaults for the activations that serve both as operators and in a recurrent cell. */
const NAMED: Readonly<Record<string, (given: Parameters) => Activation>> = {
  HardSigmoid: (given) => activations.hardSigmoid(given("alpha", 0.2), given("beta", 0.5)),
  LeakyRelu: (given) => activations.leakyRelu(given("alpha", 0.01)),
  Relu: () => activations.relu(),
  Sigmoid: () => activations.sigmoid(),
  Tanh: () => activations.tanh(),
};

/** Exporters write these names in either case. */
export function activationNamed(name: string, given: Parameters): Activation {
  const key = Object.keys(NAMED).find((each) => each.toLowerCase() === name.toLowerCase());
  if (key === undefined) throw new NdError("unsupported", `the activation ${show(name)} is not supported`);
  return NAMED[key](given);
}

export function activationWork(activation: Activation): Work {
  return { activation, run: ([x]) => activation.apply(x) };
}

function fusable(since: number, activationOf: (given: Parameters) => Activation): Operator {
  return operator(since, 1, ({ attributes }) =>
    activationWork(activationOf((name, fallback) => attributes.float(name, fallback))),
  );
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
    // A number may not hold a 64-bit integer.
    return bound?.ndim === 0 && bound.type.kind === "float" ? Number(bound.item()) : undefined;
  };
  const min = boundOf("min", 1, -farthest);
  const max = boundOf("max", 2, farthest);
  if (min !== undefined && max !== undefined && min <= max) return activationWork(activations.clip(min, max));
  const [low, high] = [min === -Infinity ? undefined : min, max === Infinity ? undefined : max];
  return { run: ([x, lower, upper]) => eager.clip(x, lower ?? low, upper ?? high) };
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
    ...Object.fromEntries(Object.entries(NAMED).map(([name, activationOf]) => [name, fusable(6, activationOf)])),
    Celu: composite(12, { alpha: 1 }, (x, { alpha }) => exponentialUnit(x, eager.divide(x, alpha), alpha)),
    Clip: operator(6, [1, 3], clip),
    Elu: composite(6, { alpha: 1 }, (x, { alpha }) => exponentialUnit(x, x, alpha)),
    Gelu: operator(20, 1, ({ attributes }) =>
      activationWork(
        attributes.choice("approximate", ["none", "tanh"]) === "tanh" ? activations.geluTanh() : activations.gelu(),
      ),
    ),
    HardSwish: fusable(14, activations.hardSwish),
    Mish: composite(18, {}, (x) => eager.multiply(x, eager.tanh(softplus(x)))),
    PRelu: binary(7, (x, slope) => scope(() => eager.where(eager.less(x, 0), eager.multiply(x, slope), x))),
    Selu: composite(6, { alpha: 1.6732631921768188, gamma: 1.0507010221481323 }, (x, { alpha, gamma }) =>
      eager.multiply(exponentialUnit(x, x, alpha), gamma),
    ),
    Softplus: composite(1, {}, softplus),
    Softsign: composite(1, {}, (x) => eager.divide(x, eager.add(eager.abs(x), 1))),
    Swish: fusable(24, (given) => activations.swish(given("alpha", 1))),
    ThresholdedRelu: composite(10, { alpha: 1 }, (x, { alpha }) => eager.where(eager.greater(x, alpha), x, 0)),
  };
}
