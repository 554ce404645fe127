// Operators that work on each element.
import { NdError } from "../../errors.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import * as eager from "../../ops/elementwise/index.js";
import {
  castLike,
  type Inputs,
  MANY,
  type NodeContext,
  type Operator,
  type Operators,
  operator,
  type Work,
  widened,
} from "./operator.js";

type Binary = (a: NDArray, b: NDArray) => NDArray;

export function unary(since: number, apply: (a: NDArray) => NDArray): Operator {
  return operator(
    since,
    1,
    () =>
      ([a]) =>
        apply(a),
  );
}

export function binary(since: number, apply: Binary): Operator {
  return operator(
    since,
    2,
    () =>
      ([a, b]) =>
        apply(a, b),
  );
}

function combine(inputs: Inputs, apply: Binary): NDArray {
  return scope(() => inputs.reduce((result, next) => apply(result, next)));
}

function variadic(apply: Binary): Operator {
  return operator(6, [1, MANY], () => (inputs) => combine(inputs, apply));
}

/** Integers round toward zero. */
function divide(a: NDArray, b: NDArray): NDArray {
  if (a.type.kind === "float") return eager.divide(a, b);
  return scope(() => {
    const floored = eager.floorDivide(a, b);
    return eager.add(floored, eager.logicalAnd(eager.less(floored, 0), eager.mod(a, b)));
  });
}

/** The remainder with the sign of `a`, as in C. */
function truncatedMod(a: NDArray, b: NDArray): NDArray {
  return scope(() => {
    if (a.type.kind !== "float") return eager.subtract(a, eager.multiply(divide(a, b), b));
    const size = eager.mod(eager.abs(a), eager.abs(b));
    return eager.where(eager.equal(a, 0), eager.multiply(a, size), eager.multiply(eager.sign(a), size));
  });
}

/** A negative power is rounded toward zero, which leaves something only of 1 and -1. */
function integerPower(a: NDArray, b: NDArray): NDArray {
  const vanishes = eager.logicalAnd(eager.less(b, 0), eager.notEqual(eager.abs(a), 1));
  return eager.where(vanishes, 0, eager.power(a, eager.abs(b)));
}

function power(node: NodeContext): Work["run"] {
  const constant = node.constant(1);
  const exponent = constant?.ndim === 0 ? Number(constant.item()) : undefined;
  return ([a, b]) =>
    scope(() => {
      // A number, unlike an array, lets `power` take a shortcut such as a square root.
      if (a.type.kind === "float") return castLike(a, eager.power(a, exponent ?? b));
      return castLike(a, b.type.kind === "int" ? integerPower(a, b) : eager.power(a, b));
    });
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

function isInfinite({ attributes }: NodeContext): Work["run"] {
  const [low, high] = [attributes.flag("detect_negative", true), attributes.flag("detect_positive", true)];
  // Nothing equals NaN.
  return ([a]) => (low && high ? eager.isinf(a) : eager.equal(a, low ? -Infinity : high ? Infinity : NaN));
}

export function elementwiseOperators(): Operators {
  return {
    Abs: unary(6, eager.abs),
    Add: binary(7, eager.add),
    And: binary(7, eager.logicalAnd),
    Ceil: unary(6, eager.ceil),
    Cos: unary(7, eager.cos),
    Div: binary(7, divide),
    Dropout: operator(7, [1, 3], dropout, 2),
    Equal: binary(7, eager.equal),
    Erf: unary(9, (a) => castLike(a, eager.erf(a))),
    Exp: unary(6, eager.exp),
    Floor: unary(6, eager.floor),
    Greater: binary(7, eager.greater),
    GreaterOrEqual: binary(12, eager.greaterEqual),
    IsInf: operator(10, 1, isInfinite),
    IsNaN: unary(9, eager.isnan),
    Less: binary(7, eager.less),
    LessOrEqual: binary(12, eager.lessEqual),
    Log: unary(6, eager.log),
    Max: variadic(eager.maximum),
    Mean: operator(
      6,
      [1, MANY],
      () => (inputs) =>
        scope(() => castLike(inputs[0], eager.divide(combine(inputs.map(widened), eager.add), inputs.length))),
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
    Reciprocal: unary(6, eager.reciprocal),
    Round: unary(11, eager.round),
    Sign: unary(9, eager.sign),
    Sin: unary(7, eager.sin),
    Sqrt: unary(6, eager.sqrt),
    Sub: binary(7, eager.subtract),
    Sum: variadic(eager.add),
    Where: operator(
      9,
      3,
      () =>
        ([condition, a, b]) =>
          eager.where(condition, a, b),
    ),
    Xor: binary(7, eager.logicalXor),
  };
}
