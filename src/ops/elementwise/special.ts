// The functions that need more than a row of the table.

import * as formulas from "../../../build/formulas.js";
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { type DType, fitsType, isScalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import type { Formula } from "../../loops/formula.js";
import { apply } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf, Promote, ReplaceDType } from "../../ndarray/dtype-of.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { engine } from "../../runtime/runtime.js";
import { assertionOp } from "../assertion.js";
import * as complex from "../complex/formulas.js";
import { type OutOptions, outOf } from "../output.js";
import { floatTypeFor, resultType } from "../promote.js";
import { binary, type Unary, unary } from "./define.js";
import { EXTREME_DERIVATIVES, maximum, shareOfExtreme } from "./extremes.js";
import { applyMap, FLAT, type GradientContext, mapOp, type Operand, withOperands } from "./map.js";
import { floating, type Resolution } from "./resolution.js";
import { equal, less, log, multiply, reciprocal, sqrt, square, subtract } from "./table.js";
import { where } from "./where.js";

function powerRule(type: TypeInfo): Resolution {
  if (type.kind === "float") return { op: formulas.Power, type };
  return { op: formulas.IntegerPower, type: type === TYPES.bool ? TYPES.int8 : type };
}

/** b aᵇ⁻¹, which is 0 for b = 0 even at a = 0. */
function slopeInBase({ g, a, b }: GradientContext): NDArray {
  if (typeof b === "number") return multiply(g, multiply(power(a, b === 0 ? 1 : b - 1), b));
  return multiply(g, multiply(b, power(a, where(equal(b, 0), 1, subtract(b, 1)))));
}

/** aᵇ log a, which is 0 at a = 0. */
function slopeInExponent({ g, a, y }: GradientContext): NDArray {
  return multiply(multiply(g, y), typeof a === "number" ? Math.log(a || 1) : log(where(equal(a, 0), 1, a)));
}

/** As `slopeInExponent`, where even a real base may have a complex logarithm. */
function slopeInComplexExponent({ g, a, y }: GradientContext): NDArray {
  return multiply(multiply(g, y), log(where(equal(a, 0), { re: 1, im: 0 }, a)));
}

const anyPower = binary("power", powerRule, [slopeInBase, slopeInExponent], {
  complex: complex.Power,
  complexDerivatives: [slopeInBase, slopeInComplexExponent],
});
const cube = unary("power", floating(formulas.Cube), [({ g, a }) => multiply(g, multiply(square(a), 3))]);

/** The much cheaper function that some exponents of a float array have. */
function shortcutFor(exponent: unknown): Unary | undefined {
  if (exponent === 2) return square;
  if (exponent === 3) return cube;
  return exponent === 0.5 ? sqrt : exponent === -1 ? reciprocal : undefined;
}

function refuseNegative(type: TypeInfo): never {
  throw new NdError("argument", `power: ${type.name} cannot be raised to a negative power; convert it to a float`);
}

/** Throws if its packed input, which says where exponents are negative, has a true element. */
const exponentCheck = assertionOp<TypeInfo>("exponentCheck", ({ inputs: [{ address, layout }], params }) => {
  if ((engine().elements(TYPES.bool, address, layout.size) as Uint8Array).includes(1)) refuseNegative(params);
});

function checkExponent(exponent: Operand, type: TypeInfo): void {
  if (isScalar(exponent)) {
    if (Number(exponent) < 0) refuseNegative(type);
  } else if (exponent.type.kind === "int") {
    using negative = less(exponent, 0);
    apply("power", exponentCheck, [negative], type).dispose();
  }
}

/** `a` to the power `b`. Integers wrap, and their exponents may not be negative. */
export function power<
  A extends ArrayData,
  B extends ArrayData,
  D extends DType = ReplaceDType<Promote<A, B>, "bool", "int8">,
>(a: A, b: B, options?: OutOptions<D>, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("power", extra);
  outOf("power", options);
  if (a instanceof NDArray && a.type.kind === "float") return shortcutFor(b)?.(a, options) ?? anyPower(a, b, options);
  if (a instanceof NDArray && a.type.kind === "complex" && b === 2) return square(a, options);
  return withOperands(
    "power",
    [a, b],
    ([base, exponent]) => {
      const type = resultType([base, exponent]);
      if (type.kind === "int" && (isScalar(base) || base.size > 0)) checkExponent(exponent, type);
      // A list goes round again as an array, to get the same bits as one.
      return base instanceof NDArray && base !== a ? power(base, exponent, options) : anyPower(base, exponent, options);
    },
    ([base, exponent]) => anyPower(base, exponent, options),
  );
}

const roundOp = mapOp("round", [FLAT, FLAT, FLAT]);

/** Options of `round`. */
export interface RoundOptions<D extends DType = DType> extends OutOptions<D> {
  /** How many digits to keep after the decimal point; 0 by default. -1 rounds to tens, -2 to hundreds, and so on. */
  decimals?: Integer;
}

function roundOperand(a: Operand, options: RoundOptions): NDArray {
  const { decimals = 0, out } = checkOptions("round", options, ["decimals", "out"]);
  const type = resultType([a]);
  const scale = Number(`1e${Math.abs(checkInteger("round: decimals", decimals, -308, 308))}`);
  const run = (op: Formula, type: TypeInfo, operands: Operand[], out?: NDArray): NDArray =>
    applyMap("round", roundOp, { op, type }, operands, out);
  if (type.kind === "float" || type.kind === "bool") {
    return run(formulas.Round, floatTypeFor(type), decimals < 0 ? [a, 1, scale] : [a, scale, 1], out);
  }
  if (decimals >= 0) return run(formulas.Copy, type, [a], out);
  return scope(() => {
    // float64 holds only the last digits of a 64-bit integer. The rest is an even multiple, so ties go the same way.
    const last = fitsType(2 * scale, type) ? run(formulas.Mod, type, [a, 2 * scale]) : a;
    const rounded = run(formulas.Round, TYPES.float64, [last, 1, scale]);
    return run(formulas.Add, type, [run(formulas.Subtract, type, [a, last]), rounded], out);
  });
}

/** Rounds to the nearest integer, or to a number of `decimals`. A value exactly halfway goes to the even neighbour. */
export function round<A extends ArrayData, D extends DType = ReplaceDType<A, "bool", "float16">>(
  a: A,
  options: RoundOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("round", extra);
  return withOperands("round", [a], ([operand]) => roundOperand(operand, options));
}

/** Whether a bound lies past the end of an integer dtype, on the side where it limits nothing. */
function isLoose(bound: Operand, type: TypeInfo, side: -1 | 1): boolean {
  return isScalar(bound) && !fitsType(bound, type) && Math.sign(Number(bound)) === side;
}

/** The share of `g` that passes the upper bound `c`, and then goes to `own` rather than to `other`. */
function shareOfRaised({ g, c, y }: GradientContext, own: Operand, other: Operand): NDArray {
  const raised = maximum(own, other);
  return shareOfExtreme(shareOfExtreme(g, raised, c, y), own, other, raised);
}

const clipOp = mapOp("clip", [
  (context) => shareOfRaised(context, context.a, context.b),
  (context) => shareOfRaised(context, context.b, context.a),
  ({ g, a, b, c, y }) => shareOfExtreme(g, c, maximum(a, b), y),
]);
const boundOp = mapOp("clip", EXTREME_DERIVATIVES);

type Bounded<A, Limit> = Limit extends null | undefined ? A : Promote<A, Limit>;

// Promotion is not associative, so the bounds are taken in both orders.
/** The dtype that `clip` gives: that of `A`, promoted with each bound that is given. */
export type ClipOf<A, Min, Max> = DTypeOf<Bounded<Bounded<A, Min>, Max> | Bounded<Bounded<A, Max>, Min>>;

/** `minimum(maximum(a, min), max)` in one pass. A bound of `null` or `undefined` is no bound. */
export function clip<
  A extends ArrayData,
  Min extends ArrayData | null | undefined = null,
  Max extends ArrayData | null | undefined = null,
  D extends DType = ClipOf<A, Min, Max>,
>(a: A, min?: Min, max?: Max, options?: OutOptions<D>, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("clip", extra);
  // A boolean is the one operand that changes no dtype.
  return withOperands("clip", [a, min ?? false, max ?? false], (operands) => {
    const [values, least, greatest] = operands;
    const type = resultType(operands);
    const out = outOf("clip", options);
    const low = min == null || isLoose(least, type, -1) ? undefined : least;
    const high = max == null || isLoose(greatest, type, 1) ? undefined : greatest;
    if (low !== undefined && high !== undefined)
      return applyMap("clip", clipOp, { op: formulas.Clip, type }, operands, out);
    const resolved = { op: low === undefined ? formulas.Minimum : formulas.Maximum, type };
    return applyMap("clip", boundOp, resolved, [values, low ?? high ?? values], out);
  });
}
