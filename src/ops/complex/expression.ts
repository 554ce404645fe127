// The real arithmetic that complex formulas are written in. An expression becomes the terms of one generated loop.
import * as formulas from "../../../build/formulas.js";
import type { Formula } from "../../loops/formula.js";

/** A constant, a real formula of other expressions, or a part of the operand at some place. */
export type Expression =
  | number
  | { readonly formula: Formula; readonly inputs: readonly Expression[] }
  | { readonly place: number; readonly part: "re" | "im" | "truth" };

/** A complex value. */
export type Pair = readonly [re: Expression, im: Expression];

/** A function of complex operands. A real operand arrives with an imaginary part of zero, as in NumPy. */
export interface ComplexFormula {
  /** A `"complex"` result has two parts, and any other has one. */
  readonly gives: "complex" | "real" | "bool";
  /** It is worked in float64 even for complex64, whose results then have no error but their last rounding. */
  readonly isWide?: boolean;
  /** Its last operand is a condition, whose truth arrives in place of a real part. */
  readonly isConditional?: boolean;
  of(...operands: Pair[]): readonly Expression[];
}

export function call(formula: Formula, ...inputs: Expression[]): Expression {
  return { formula, inputs };
}

export const plus = (a: Expression, b: Expression): Expression => call(formulas.Add, a, b);
export const minus = (a: Expression, b: Expression): Expression => call(formulas.Subtract, a, b);
export const times = (a: Expression, b: Expression): Expression => call(formulas.Multiply, a, b);
export const over = (a: Expression, b: Expression): Expression => call(formulas.Divide, a, b);
export const negated = (a: Expression): Expression => call(formulas.Negative, a);
export const magnitude = (a: Expression): Expression => call(formulas.Abs, a);
export const isLess = (a: Expression, b: Expression): Expression => call(formulas.Less, a, b);
export const isEqual = (a: Expression, b: Expression): Expression => call(formulas.Equal, a, b);
export const both = (a: Expression, b: Expression): Expression => call(formulas.LogicalAnd, a, b);
export const either = (a: Expression, b: Expression): Expression => call(formulas.LogicalOr, a, b);

/** Both sides are computed, since the lanes of a vector may choose differently. */
export function choose(condition: Expression, a: Expression, b: Expression): Expression {
  return call(formulas.Where, a, b, condition);
}

export function choosePair(condition: Expression, a: Pair, b: Pair): Pair {
  return [choose(condition, a[0], b[0]), choose(condition, a[1], b[1])];
}
