// Activation functions. Those that carry an `activation` can be fused with the layer before them.
import { NdError, show } from "../../errors.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activations } from "../../nn/activation.js";
import * as eager from "../../ops/elementwise/index.js";
import { binary } from "./elementwise.js";
import { castLike, type NodeContext, type Operators, operator, type Work, widened } from "./operator.js";

/** Gives a parameter of an activation, or else its default. */
export type ParameterReader = (name: "alpha" | "beta" | "gamma", fallback: number) => number;

export function activationWork(activation: Activation): Work {
  return { activation, run: ([x]) => activation.apply(x) };
}

/** The first opset, if it is an operator too, and the work for given parameters. */
type ActivationEntry = readonly [since: number | undefined, workOf: (given: ParameterReader) => Work];

function fusable(since: number, activationOf: (given: ParameterReader) => Activation): ActivationEntry {
  return [since, (given) => activationWork(activationOf(given))];
}

/** `defaults` has the parameters that `formula` is given. */
function composite<Name extends "alpha" | "beta" | "gamma">(
  since: number | undefined,
  defaults: Record<Name, number>,
  formula: (x: NDArray, parameters: Record<Name, number>) => NDArray,
): ActivationEntry {
  return [
    since,
    (given) => {
      const parameters = { ...defaults };
      for (const name in defaults) parameters[name] = given(name, defaults[name]);
      return { run: ([x]) => scope(() => formula(x, parameters)) };
    },
  ];
}

const FLOAT32_MAX = 2 ** 128 - 2 ** 104;

function clip(node: NodeContext): Work {
  // While the bounds were attributes, an absent one was finite.
  const farthest = node.opset < 11 ? FLOAT32_MAX : Infinity;
  const boundOf = (name: string, index: number, open: number): number | undefined => {
    if (!node.hasInput(index)) return node.attributes.float(name, open);
    const bound = node.constant(index);
    // A number may not hold a 64-bit integer.
    return bound?.size === 1 && bound.type.kind === "float" ? Number(bound.item()) : undefined;
  };
  const min = boundOf("min", 1, -farthest);
  const max = boundOf("max", 2, farthest);
  if (min !== undefined && max !== undefined && min <= max) return activationWork(activations.clip(min, max));
  const [low, high] = [min === -Infinity ? undefined : min, max === Infinity ? undefined : max];
  // A bound may be a list of one, which adds no axis to the result.
  const single = (bound: NDArray | undefined): NDArray | undefined => (bound?.size === 1 ? bound.reshape([]) : bound);
  return { run: ([x, lower, upper]) => scope(() => eager.clip(x, single(lower) ?? low, single(upper) ?? high)) };
}

function softplus(x: NDArray): NDArray {
  return eager.add(eager.maximum(x, 0), eager.log1p(eager.exp(eager.negative(eager.abs(x)))));
}

/** `x` where it is not negative, and otherwise `alpha (exp(exponent) - 1)`. */
function exponentialUnit(x: NDArray, exponent: NDArray, alpha: number): NDArray {
  return eager.where(eager.less(x, 0), eager.multiply(eager.expm1(exponent), alpha), x);
}

/** Those that a recurrent cell or a fused layer may name, with ONNX's defaults. */
function definitions(): Record<string, ActivationEntry> {
  return {
    Celu: composite(12, { alpha: 1 }, (x, { alpha }) => exponentialUnit(x, eager.divide(x, alpha), alpha)),
    Elu: composite(6, { alpha: 1 }, (x, { alpha }) => exponentialUnit(x, x, alpha)),
    HardSigmoid: fusable(6, (given) => activations.hardSigmoid(given("alpha", 0.2), given("beta", 0.5))),
    HardSwish: fusable(14, activations.hardSwish),
    LeakyRelu: fusable(6, (given) => activations.leakyRelu(given("alpha", 0.01))),
    Mish: composite(18, {}, (x) => eager.multiply(x, eager.tanh(softplus(x)))),
    ParametricSoftplus: composite(undefined, { alpha: 1, beta: 1 }, (x, { alpha, beta }) =>
      eager.multiply(softplus(eager.multiply(x, beta)), alpha),
    ),
    Relu: fusable(6, activations.relu),
    ScaledTanh: composite(undefined, { alpha: 1, beta: 1 }, (x, { alpha, beta }) =>
      eager.multiply(eager.tanh(eager.multiply(x, beta)), alpha),
    ),
    Selu: composite(6, { alpha: 1.6732631921768188, gamma: 1.0507010221481323 }, (x, { alpha, gamma }) =>
      eager.multiply(exponentialUnit(x, x, alpha), gamma),
    ),
    Sigmoid: fusable(6, activations.sigmoid),
    Softplus: composite(1, {}, softplus),
    Softsign: composite(1, {}, (x) => eager.divide(x, eager.add(eager.abs(x), 1))),
    Swish: fusable(24, (given) => activations.swish(given("alpha", 1))),
    Tanh: fusable(6, activations.tanh),
    ThresholdedRelu: composite(10, { alpha: 1 }, (x, { alpha }) => eager.where(eager.greater(x, alpha), x, 0)),
  };
}

/** Exporters write these names in either case. */
export function activationNamed(name: string, given: ParameterReader): Work {
  const [, definition] = Object.entries(definitions()).find(([key]) => key.toLowerCase() === name.toLowerCase()) ?? [];
  if (definition === undefined) throw new NdError("unsupported", `the activation ${show(name)} is not supported`);
  return definition[1](given);
}

/** Moves `x` toward zero by the bias, and makes it zero within `lambd` of that. */
function shrink({ attributes }: NodeContext): Work["run"] {
  const [bias, reach] = [attributes.float("bias", 0), attributes.float("lambd", 0.5)];
  return ([x]) =>
    scope(() => {
      const floats = widened(x);
      const above = eager.where(eager.greater(floats, reach), eager.subtract(floats, bias), 0);
      return castLike(x, eager.where(eager.less(floats, -reach), eager.add(floats, bias), above));
    });
}

export function activationOperators(): Operators {
  const named = Object.entries(definitions()).flatMap(([type, [since, workOf]]) =>
    since
      ? [[type, operator(since, 1, ({ attributes }) => workOf((name, usual) => attributes.float(name, usual)))]]
      : [],
  );
  return {
    ...Object.fromEntries(named),
    Clip: operator(6, [1, 3], clip),
    Gelu: operator(20, 1, ({ attributes }) =>
      activationWork(
        attributes.choice("approximate", ["none", "tanh"]) === "tanh" ? activations.geluTanh() : activations.gelu(),
      ),
    ),
    PRelu: binary(7, (x, slope) => scope(() => eager.where(eager.less(x, 0), eager.multiply(x, slope), x))),
    Shrink: operator(9, 1, shrink),
  };
}
