// Turns a row of the table into a function, which checks its arguments and applies its op.
import { checkNoMore } from "../../checks.js";
import { type DType, type Scalar, type TypeInfo, unsupportedType } from "../../dtype.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf, DTypeOf, FloatOf, PartOf, Promote, QuotientOf, Replace } from "../../ndarray/dtype-of.js";
import { apply, NDArray } from "../../ndarray/ndarray.js";
import type { ComplexFormula } from "../complex/expression.js";
import { type AnyOperand, applyComplex, complexOp } from "../complex/map.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { applyMap, type Derivatives, gradientFrom, type MapOp, mapOp, type Operand, withOperands } from "./map.js";
import type { Step, StepRule } from "./step.js";
import { checkNoWrap } from "./wrapping.js";

/** A function of each element of an array, whatever dtype it gives. */
export type UnaryFunction = (a: Operand, options?: OutOptions) => NDArray;

/** A function of each pair of elements, whatever dtype it gives. */
export type BinaryFunction = (a: Operand, b: Operand, options?: OutOptions) => NDArray;

/** The dtype that each family of functions of one operand gives. */
interface UnaryDTypes<A> {
  any: DType;
  same: DTypeOf<A>;
  real: PartOf<A>;
  number: Replace<A, "bool", "int8">;
  quotient: QuotientOf<A>;
  float: FloatOf<A>;
  bool: "bool";
}

/** The dtype that each family of functions of two operands gives. */
interface BinaryDTypes<A, B> {
  any: DType;
  same: Promote<A, B>;
  number: Replace<Promote<A, B>, "bool", "int8">;
  quotient: QuotientOf<Promote<A, B>>;
  float: A extends Scalar
    ? FloatOf<Promote<A, B>>
    : B extends Scalar
      ? FloatOf<Promote<A, B>>
      : CommonOf<FloatOf<A>, FloatOf<B>>;
  bool: "bool";
}

/** A function of each element of an array. `Gives` names the rule for the dtype of its result. */
export type Unary<Gives extends keyof UnaryDTypes<unknown> = "any"> = <
  A extends ArrayData,
  D extends DType = UnaryDTypes<A>[Gives],
>(
  a: A,
  options?: OutOptions<D>,
) => NDArray<NoInfer<D>>;

/** A function of each pair of elements, after broadcasting and promotion. `Gives` is as in `Unary`. */
export type Binary<Gives extends keyof BinaryDTypes<unknown, unknown> = "any"> = <
  A extends ArrayData,
  B extends ArrayData,
  D extends DType = BinaryDTypes<A, B>[Gives],
>(
  a: A,
  b: B,
  options?: OutOptions<D>,
) => NDArray<NoInfer<D>>;

/** @internal What a function does with checked operands that need promoting or converting. */
export type General = (op: MapOp, operands: readonly Operand[], out: NDArray | undefined) => NDArray;

/** @internal */
export function promoting(stepRule: StepRule): General {
  return (op, operands, out) => {
    const type = resultType(operands);
    const step = stepRule(
      type,
      operands.flatMap((operand) => (operand instanceof NDArray ? operand.type : [])),
    );
    if (step === undefined) throw unsupportedType(op.name, type);
    checkNoWrap(op.name, step, operands);
    return applyMap(op.name, op, step, operands, out);
  };
}

/** @internal What a function has beyond its real formulas. */
export interface Variants {
  /** By default the operands are promoted, and go to the step's rule. */
  readonly general?: General;
  /** Without it complex operands are refused. */
  readonly complex?: ComplexFormula;
  /** By default those of real operands, which hold for any holomorphic function. */
  readonly complexDerivatives?: Derivatives;
}

/** The way of a call whose operands cannot go to `op` just as they are. */
function longWay(
  op: MapOp,
  stepRule: StepRule,
  { general = promoting(stepRule), complex, complexDerivatives }: Variants,
  derivatives: Derivatives | undefined,
): (given: readonly unknown[], out: NDArray | undefined) => NDArray {
  const ofComplex = complexOp(op.name, gradientFrom(complexDerivatives ?? derivatives));
  return (given, out) =>
    withOperands(
      op.name,
      given,
      (operands) => general(op, operands, out),
      complex && ((operands: AnyOperand[]) => applyComplex(ofComplex, complex, operands, out)),
    );
}

/** `stepRule`, worked out once for each real dtype. */
function remembered(stepRule: StepRule): StepRule {
  const steps: (Step | undefined)[] = [];
  return (type) => (steps[type.code] ??= type.kind === "complex" ? undefined : stepRule(type));
}

/** Whether an operand beside an array of `type` can go to the op just as it is. */
function isReady(operand: unknown, type: TypeInfo): operand is NDArray | number {
  if (operand instanceof NDArray) return operand.type === type && !operand.isDisposed;
  return typeof operand === "number" && type.kind === "float";
}

/** @internal */
export function unary(name: string, stepRule: StepRule, derivatives?: Derivatives, variants: Variants = {}): Unary {
  const op = mapOp(name, derivatives);
  const stepFor = remembered(stepRule);
  const general = longWay(op, stepRule, variants, derivatives);
  return (a: ArrayData, options?: OutOptions, ...extra: []): NDArray => {
    if (extra.length > 0) checkNoMore(name, extra);
    const out = outOf(name, options);
    const step = a instanceof NDArray && !a.isDisposed && stepFor(a.type);
    return step ? apply(name, op, [a], step, out) : general([a], out);
  };
}

/** @internal */
export function binary(name: string, stepRule: StepRule, derivatives?: Derivatives, variants: Variants = {}): Binary {
  const op = mapOp(name, derivatives);
  const general = longWay(op, stepRule, variants, derivatives);
  const stepFor = remembered(stepRule);
  return (a: ArrayData, b: ArrayData, options?: OutOptions, ...extra: []): NDArray => {
    if (extra.length > 0) checkNoMore(name, extra);
    const out = outOf(name, options);
    const type = a instanceof NDArray ? a.type : b instanceof NDArray ? b.type : undefined;
    const step = type && isReady(a, type) && isReady(b, type) && stepFor(type);
    return step && step.type === type ? apply(name, op, [a, b], step, out) : general([a, b], out);
  };
}
