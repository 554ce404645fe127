// The record that every elementwise op has: operands that broadcast, one formula, and a derivative for each operand.
import { type Complex, checkElement, isComplex, isScalar, type Scalar, unsupportedType } from "../../dtype.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withEach } from "../../ndarray/arguments.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Immediate, Typed } from "../../ndarray/op.js";
import { type AnyOperand, complexResultType, isComplexOperand } from "../complex/map.js";
import { broadcastResult } from "./broadcast.js";
import { runFormula } from "./kernel.js";
import { runPacked } from "./packed.js";
import { inputTypeOf, type Resolution, resultTypeOf } from "./resolution.js";

/** An array, or a scalar that stands for every element. */
export type Operand = NDArray | Scalar;

/** @internal What a derivative is written in: the cotangent `g`, the operands, and the result `y`. */
export interface GradientContext {
  readonly g: NDArray;
  readonly a: NDArray | number;
  readonly b: NDArray | number;
  readonly c: NDArray | number;
  readonly y: NDArray;
}

/** @internal `g` times the partial derivative by each operand; `FLAT` where that is zero wherever it exists. */
export type Derivatives = readonly (((context: GradientContext) => NDArray) | typeof FLAT)[];

/** @internal */
export const FLAT = undefined;

/** @internal */
export type MapOp = Op<Resolution, Typed, Immediate>;

const fuse: MapOp["fuse"] = ({ inputs, params }) => ({
  build: (loop) =>
    loop.formula(
      params.op,
      resultTypeOf(params),
      ...inputs.map((_, place) => loop.input(place, inputTypeOf(params, place))),
    ),
});

/** @internal */
export function gradientFrom(derivatives: Derivatives | undefined): Op<unknown, Typed, Immediate>["gradient"] {
  if (derivatives === undefined) return undefined;
  return ({ inputs, outputs: [y] }, [g]) => {
    const [a, b, c] = inputs as (NDArray | number)[];
    return derivatives.map((derivative) => derivative && (() => derivative({ g, a, b, c, y })));
  };
}

/** @internal Without `derivatives` it has no gradient, which is right for an op that never gives floats. */
export function mapOp(name: string, derivatives?: Derivatives): MapOp {
  return {
    name,
    writer: "elementwise",
    rule: ({ caller, inputs, params }) => broadcastResult(caller, inputs, resultTypeOf(params)),
    kernel: runFormula,
    shortcut: runPacked,
    fuse,
    gradient: gradientFrom(derivatives),
  };
}

function isWeak(value: unknown): value is Scalar | Complex {
  return isScalar(value) || isComplex(value);
}

/** @internal As `withArray`, except that a scalar stays one. If any is complex they go to `useComplex`, or are refused. */
export function withOperands<T>(
  caller: string,
  given: readonly unknown[],
  use: (operands: Operand[]) => T,
  useComplex?: (operands: AnyOperand[]) => T,
): T {
  const route = (operands: AnyOperand[]): T => {
    if (!operands.some(isComplexOperand)) return use(operands as Operand[]);
    if (useComplex === undefined) throw unsupportedType(caller, complexResultType(operands));
    return useComplex(operands);
  };
  return withEach(() => `${caller}: an operand`, given, route, isWeak);
}

/** @internal `operands` have been checked. Scalars must fit the resolved dtype. */
export function applyMap(
  caller: string,
  op: MapOp,
  resolved: Resolution,
  operands: readonly Operand[],
  out?: NDArray,
): NDArray {
  const inputs = operands.map((operand, place) =>
    isScalar(operand) ? checkElement(caller, operand, inputTypeOf(resolved, place)) : operand,
  );
  return apply(caller, op, inputs, resolved, out);
}
