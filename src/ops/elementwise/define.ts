// Turns a row of the table into a function, which checks its arguments and applies its op.
import { checkNoMore } from "../../checks.js";
import { type DType, type Scalar, type TypeInfo, unsupportedType } from "../../dtype.js";
import { apply } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf, DTypeOf, FloatOf, PartOf, Promote, QuotientOf, ReplaceDType } from "../../ndarray/dtype-of.js";
import { NDArray } from "../../ndarray/ndarray.js";
import type { ComplexFormula } from "../complex/expression.js";
import { type AnyOperand, applyComplex, complexOp } from "../complex/map.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { applyMap, type Derivatives, gradientFrom, type MapOp, mapOp, type Operand, withOperands } from "./map.js";
import type { Resolution, TypeResolver } from "./resolution.js";
import { checkNoWrap } from "./wrapping.js";

/** A function of each element of an array, whatever dtype it gives. */
export type UnaryFunction = (a: Operand, options?: OutOptions) => NDArray;

/** A function of each pair of elements, whatever dtype it gives. */
export type BinaryFunction = (a: Operand, b: Operand, options?: OutOptions) => NDArray;

/**
 * How the dtype of an elementwise result follows from the operands. Two operands are first promoted to a common dtype.
 * - `"same"`: it is their dtype.
 * - `"number"`: it is their dtype, except that `bool` gives int8.
 * - `"real"`: it is their dtype, except that a complex dtype gives the float of its parts.
 * - `"quotient"`: it is their dtype, except that integers and `bool` give float64.
 * - `"float"`: it is the smallest float that holds them, such as float32 for int16. A complex dtype stays.
 * - `"bool"`: it is always `bool`.
 * - `"any"`: it may be any dtype.
 */
export type DTypeRule = "any" | "same" | "real" | "number" | "quotient" | "float" | "bool";

/** The dtype that each family of functions of one operand gives. */
interface UnaryDTypes<A> {
  any: DType;
  same: DTypeOf<A>;
  real: PartOf<A>;
  number: ReplaceDType<A, "bool", "int8">;
  quotient: QuotientOf<A>;
  float: FloatOf<A>;
  bool: "bool";
}

/** The dtype that each family of functions of two operands gives. */
interface BinaryDTypes<A, B> {
  any: DType;
  same: Promote<A, B>;
  real: PartOf<Promote<A, B>>;
  number: ReplaceDType<Promote<A, B>, "bool", "int8">;
  quotient: QuotientOf<Promote<A, B>>;
  float: A extends Scalar
    ? FloatOf<Promote<A, B>>
    : B extends Scalar
      ? FloatOf<Promote<A, B>>
      : CommonOf<FloatOf<A>, FloatOf<B>>;
  bool: "bool";
}

/**
 * An elementwise function of one operand, called as `f(a)` or `f(a, { out })`. `a` is an array, a list or a scalar, and
 * the result has its shape. `Gives` is the {@link DTypeRule} for the dtype of the result, unless there is an `out`.
 */
export type Unary<Gives extends DTypeRule = "any"> = <A extends ArrayData, D extends DType = UnaryDTypes<A>[Gives]>(
  a: A,
  options?: OutOptions<D>,
) => NDArray<NoInfer<D>>;

/**
 * An elementwise function of two operands, called as `f(a, b)` or `f(a, b, { out })`. Each is an array, a list or a
 * scalar, and they broadcast. `Gives` is the {@link DTypeRule} for the dtype of the result, unless there is an `out`.
 */
export type Binary<Gives extends DTypeRule = "any"> = <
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
export function promoting(resolver: TypeResolver): General {
  return (op, operands, out) => {
    const type = resultType(operands);
    const resolved = resolver(
      type,
      operands.flatMap((operand) => (operand instanceof NDArray ? operand.type : [])),
    );
    if (resolved === undefined) throw unsupportedType(op.name, type);
    checkNoWrap(op.name, resolved, operands);
    return applyMap(op.name, op, resolved, operands, out);
  };
}

/** @internal What a function has beyond its real formulas. */
export interface Variants {
  /** By default the operands are promoted, and go to the resolver. */
  readonly general?: General;
  /** Without it complex operands are refused. */
  readonly complex?: ComplexFormula;
  /** By default those of real operands, which hold for any holomorphic function. */
  readonly complexDerivatives?: Derivatives;
}

/** What a function does with operands that need converting or promoting before they go to `op`. */
function generalPath(
  op: MapOp,
  resolver: TypeResolver,
  { general = promoting(resolver), complex, complexDerivatives }: Variants,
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

/** `resolver`, worked out once for each real dtype. */
function memoized(resolver: TypeResolver): TypeResolver {
  const resolutions: (Resolution | undefined)[] = [];
  return (type) => (resolutions[type.code] ??= type.kind === "complex" ? undefined : resolver(type));
}

/** Whether an operand beside an array of `type` can go to the op just as it is. */
function isReady(operand: unknown, type: TypeInfo): operand is NDArray | number {
  if (operand instanceof NDArray) return operand.type === type && !operand.isDisposed;
  return typeof operand === "number" && type.kind === "float";
}

/** @internal */
export function unary(name: string, resolver: TypeResolver, derivatives?: Derivatives, variants: Variants = {}): Unary {
  const op = mapOp(name, derivatives);
  const resolve = memoized(resolver);
  const general = generalPath(op, resolver, variants, derivatives);
  return (a: ArrayData, options?: OutOptions, ...extra: []): NDArray => {
    if (extra.length > 0) checkNoMore(name, extra);
    const out = outOf(name, options);
    const resolved = a instanceof NDArray && !a.isDisposed && resolve(a.type);
    return resolved ? apply(name, op, [a], resolved, out) : general([a], out);
  };
}

/** @internal */
export function binary(
  name: string,
  resolver: TypeResolver,
  derivatives?: Derivatives,
  variants: Variants = {},
): Binary {
  const op = mapOp(name, derivatives);
  const general = generalPath(op, resolver, variants, derivatives);
  const resolve = memoized(resolver);
  return (a: ArrayData, b: ArrayData, options?: OutOptions, ...extra: []): NDArray => {
    if (extra.length > 0) checkNoMore(name, extra);
    const out = outOf(name, options);
    const type = a instanceof NDArray ? a.type : b instanceof NDArray ? b.type : undefined;
    const resolved = type && isReady(a, type) && isReady(b, type) && resolve(type);
    return resolved && resolved.type === type ? apply(name, op, [a, b], resolved, out) : general([a, b], out);
  };
}
