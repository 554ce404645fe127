// Operators that work on each element.
import type { TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Activation, activate } from "../../nn/index.js";
import * as eager from "../../ops/elementwise/index.js";
import { typeOfCode } from "../tensor.js";
import {
  castLike,
  type Inputs,
  MANY,
  type NodeContext,
  type Operator,
  type Operators,
  operator,
  type Work,
} from "./operator.js";

type Options = eager.OutOptions | undefined;

function elementwise(run: (inputs: Inputs, options: Options) => NDArray, activation?: Activation): Work {
  return { isElementwise: true, activation, run: (inputs, out) => run(inputs, out && { out }) };
}

function unary(since: number, apply: eager.UnaryFunction, activation?: Activation): Operator {
  return operator(since, 1, () => elementwise((inputs, options) => apply(inputs[0], options), activation));
}

function binary(since: number, apply: (a: NDArray, b: NDArray, options: Options) => NDArray): Operator {
  return operator(since, 2, () => elementwise((inputs, options) => apply(inputs[0], inputs[1], options)));
}

/** Only the last step may write over an input, since the earlier ones leave inputs unread. */
function combine([first, ...rest]: Inputs, apply: eager.BinaryFunction, options: Options): NDArray {
  if (rest.length === 0) return first;
  let result = first;
  rest.forEach((next, index) => {
    const previous = result;
    result = apply(previous, next, index === rest.length - 1 ? options : undefined);
    if (previous !== first) previous.dispose();
  });
  return result;
}

function variadic(apply: eager.BinaryFunction): Operator {
  return operator(6, [1, MANY], () => elementwise((inputs, options) => combine(inputs, apply, options)));
}

export function activationWork(activation: Activation): Work {
  return { isElementwise: true, activation, run: (inputs, out) => activate(inputs[0], activation, out) };
}

/** Integers round toward zero. */
function divide(a: NDArray, b: NDArray, options: Options): NDArray {
  if (a.type.kind === "float") return eager.divide(a, b, options);
  return scope(() => {
    const floored = eager.floorDivide(a, b);
    return eager.add(floored, eager.logicalAnd(eager.less(floored, 0), eager.mod(a, b)), options);
  });
}

/** The remainder with the sign of `a`, as in C. */
function truncatedMod(a: NDArray, b: NDArray): NDArray {
  return scope(() => {
    if (a.type.kind !== "float") return eager.subtract(a, eager.multiply(divide(a, b, undefined), b));
    const size = eager.mod(eager.abs(a), eager.abs(b));
    return eager.where(eager.equal(a, 0), eager.multiply(a, size), eager.multiply(eager.sign(a), size));
  });
}

function power(node: NodeContext): Work {
  const exponent = node.constant(1);
  if (exponent?.ndim === 0 && Number(exponent.item()) === 2) {
    return elementwise((inputs, options) => eager.square(inputs[0], options));
  }
  return elementwise(([a, b], options) => castLike(a, eager.power(a, b, a.type === b.type ? options : undefined)));
}

function clip(node: NodeContext): Work {
  const boundOf = (name: string, index: number, open: number): number | undefined => {
    if (!node.hasInput(index)) return node.attributes.float(name, open);
    const bound = node.constant(index);
    return bound?.ndim === 0 ? Number(bound.item()) : undefined;
  };
  const min = boundOf("min", 1, Number.NEGATIVE_INFINITY);
  const max = boundOf("max", 2, Number.POSITIVE_INFINITY);
  const [low, high] = [min, max].map((bound) => (Number.isFinite(bound) ? bound : undefined));
  return elementwise(
    (inputs, options) => eager.clip(inputs[0], inputs[1] ?? low, inputs[2] ?? high, options),
    min !== undefined && max !== undefined && min <= max ? { kind: "clip", min, max } : undefined,
  );
}

function convert(a: NDArray, type: TypeInfo): NDArray {
  return a.type === type ? a : a.astype(type.name);
}

function dropout(node: NodeContext): Work["run"] {
  node.attributes.ignore("ratio", "seed");
  const checkMode = (training: NDArray | undefined): void => {
    if (training?.item()) throw new NdError("unsupported", "the training mode is not supported");
  };
  checkMode(node.constant(2));
  const { outputCount, opset } = node;
  return ([x, , training]) => {
    checkMode(training);
    return outputCount === 1 ? x : [x, full(x.shape, 1, { dtype: opset < 10 ? x.dtype : "bool" })];
  };
}

function softplus(x: NDArray): NDArray {
  return scope(() => eager.add(eager.maximum(x, 0), eager.log1p(eager.exp(eager.negative(eager.abs(x))))));
}

export function elementwiseOperators(): Operators {
  return {
    Abs: unary(6, eager.abs),
    Acos: unary(7, eager.arccos),
    Acosh: unary(9, eager.arccosh),
    Add: binary(7, eager.add),
    And: binary(7, eager.logicalAnd),
    Asin: unary(7, eager.arcsin),
    Asinh: unary(9, eager.arcsinh),
    Atan: unary(7, eager.arctan),
    Atanh: unary(9, eager.arctanh),
    BitShift: operator(11, 2, ({ attributes }) => {
      const shift = attributes.choice("direction", ["LEFT", "RIGHT"]) === "LEFT" ? eager.leftShift : eager.rightShift;
      return elementwise(([a, b], options) => shift(a, b, options));
    }),
    BitwiseAnd: binary(18, eager.bitwiseAnd),
    BitwiseNot: unary(18, eager.invert),
    BitwiseOr: binary(18, eager.bitwiseOr),
    BitwiseXor: binary(18, eager.bitwiseXor),
    Cast: operator(6, 1, ({ attributes }) => {
      // These two concern only 8-bit floats.
      attributes.ignore("saturate", "round_mode");
      const type = typeOfCode(attributes.integer("to"));
      return (inputs) => convert(inputs[0], type);
    }),
    CastLike: operator(15, 2, ({ attributes }) => {
      attributes.ignore("saturate", "round_mode");
      return ([a, model]) => convert(a, model.type);
    }),
    Ceil: unary(6, eager.ceil),
    Clip: operator(6, [1, 3], clip),
    Cos: unary(7, eager.cos),
    Cosh: unary(9, eager.cosh),
    Div: binary(7, divide),
    Dropout: operator(7, [1, 3], dropout, 2),
    Equal: binary(7, eager.equal),
    Erf: operator(9, 1, () => elementwise(([a], options) => castLike(a, eager.erf(a, options)))),
    Exp: unary(6, eager.exp),
    Floor: unary(6, eager.floor),
    Gelu: operator(20, 1, ({ attributes }) =>
      activationWork({ kind: attributes.choice("approximate", ["none", "tanh"]) === "tanh" ? "geluTanh" : "gelu" }),
    ),
    Greater: binary(7, eager.greater),
    GreaterOrEqual: binary(12, eager.greaterEqual),
    HardSigmoid: operator(6, 1, ({ attributes }) =>
      activationWork({
        kind: "hardSigmoid",
        alpha: attributes.float("alpha", 0.2),
        beta: attributes.float("beta", 0.5),
      }),
    ),
    HardSwish: operator(14, 1, () => activationWork({ kind: "hardSwish" })),
    IsNaN: unary(9, eager.isnan),
    LeakyRelu: operator(6, 1, ({ attributes }) =>
      activationWork({ kind: "leakyRelu", alpha: attributes.float("alpha", 0.01) }),
    ),
    Less: binary(7, eager.less),
    LessOrEqual: binary(12, eager.lessEqual),
    Log: unary(6, eager.log),
    Max: variadic(eager.maximum),
    Mean: operator(
      6,
      [1, MANY],
      () => (inputs) => scope(() => eager.divide(combine(inputs, eager.add, undefined), inputs.length)),
    ),
    Min: variadic(eager.minimum),
    Mod: operator(10, 2, ({ attributes }) => {
      const remainder = attributes.flag("fmod") ? truncatedMod : eager.mod;
      return ([a, b]) => remainder(a, b);
    }),
    Mul: binary(7, eager.multiply),
    Neg: unary(6, eager.negative),
    Not: unary(1, eager.logicalNot),
    Or: binary(7, eager.logicalOr),
    Pow: operator(7, 2, power),
    PRelu: binary(7, (x, slope, options) =>
      scope(() => eager.where(eager.less(x, 0), eager.multiply(x, slope), x, options)),
    ),
    Reciprocal: unary(6, eager.reciprocal),
    Relu: unary(6, (a, options) => eager.maximum(a, 0, options), { kind: "relu" }),
    Round: unary(11, eager.round),
    Sigmoid: unary(6, eager.sigmoid, { kind: "sigmoid" }),
    Sign: unary(9, eager.sign),
    Sin: unary(7, eager.sin),
    Sinh: unary(9, eager.sinh),
    Softplus: operator(1, 1, () => (inputs) => softplus(inputs[0])),
    Sqrt: unary(6, eager.sqrt),
    Sub: binary(7, eager.subtract),
    Sum: variadic(eager.add),
    Tan: unary(7, eager.tan),
    Tanh: unary(6, eager.tanh, { kind: "tanh" }),
    Where: operator(9, 3, () => elementwise(([condition, a, b], options) => eager.where(condition, a, b, options))),
    Xor: binary(7, eager.logicalXor),
  };
}
