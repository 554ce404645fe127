// Comparisons, which are exact between any two integers, and closeness.

import { Ordering } from "../../../assembly/abi/elementwise.js";
import * as formulas from "../../../build/formulas.js";
import { checkBoolean, checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import { type DType, fitsType, isScalar, TYPES } from "../../dtype.js";
import { broadcastShapes } from "../../layout/views.js";
import type { Formula } from "../../loops/formula.js";
import type { ArrayData } from "../../ndarray/create.js";
import { NDArray } from "../../ndarray/ndarray.js";
import type { ComplexFormula } from "../complex/expression.js";
import * as complex from "../complex/formulas.js";
import { applyComplex, complexOp } from "../complex/map.js";
import type { OutOptions } from "../output.js";
import { quotientTypeFor, resultType } from "../promote.js";
import { type Binary, binary, type General } from "./define.js";
import { applyMap, mapOp, type Operand, withOperands } from "./map.js";

function isKind(operand: Operand, kind: "int" | "uint"): boolean {
  return operand instanceof NDArray && operand.type.kind === kind;
}

function mirrored(accepted: number): number {
  const below = accepted & Ordering.Above ? Ordering.Below : 0;
  return below | (accepted & Ordering.Same) | (accepted & Ordering.Below ? Ordering.Above : 0);
}

/** @internal `accepted` holds the `Ordering`s for which `op` is true. */
export function comparison(name: string, op: Formula, accepted: number, ofComplex?: ComplexFormula): Binary {
  const general: General = (record, operands, out) => {
    const [a, b] = operands;
    // No dtype holds every pair of bigints, but their difference keeps its sign as a float.
    if (typeof a === "bigint" && typeof b === "bigint") return general(record, [Number(a - b), 0], out);
    const type = resultType(operands);
    if (type.kind === "float") {
      // No integer dtype holds both uint64 and a signed one, and float64 would round them.
      const mixed = { op: formulas.CompareMixed, type: TYPES.uint64 };
      if (isKind(a, "int") && isKind(b, "uint")) return applyMap(name, record, mixed, [a, b, accepted], out);
      if (isKind(a, "uint") && isKind(b, "int")) return applyMap(name, record, mixed, [b, a, mirrored(accepted)], out);
    } else if (operands.some((operand) => isScalar(operand) && !fitsType(operand, type))) {
      // A scalar outside the dtype is beyond every element, as an infinity is.
      const beyond = operands.map((operand) => (isScalar(operand) ? Number(operand) * 2 ** 64 : operand));
      return applyMap(name, record, { op, type: TYPES.float64 }, beyond, out);
    }
    return applyMap(name, record, { op, type }, operands, out);
  };
  return binary(name, (type) => ({ op, type }), undefined, { general, complex: ofComplex });
}

/** The tolerances of `isclose` and `allclose`. */
export interface CloseOptions {
  /** The relative tolerance, which is multiplied by `|b|`; 1e-5 by default. */
  rtol?: number;
  /** The absolute tolerance; 1e-8 by default. */
  atol?: number;
  /** Whether two NaNs are close; false by default. */
  equalNan?: boolean;
}

const closeOp = mapOp("isclose");
const complexCloseOp = /* @__PURE__ */ complexOp("isclose");

function realCloseness(
  caller: string,
  [a, b]: Operand[],
  tolerances: number[],
  equalNan: boolean,
  out?: NDArray,
): NDArray {
  const op = equalNan ? formulas.IsCloseOrNan : formulas.IsClose;
  broadcastShapes(
    caller,
    [a, b].map((operand) => (isScalar(operand) ? [] : operand.layout.shape)),
  );
  const reference = isScalar(b) ? Number(b) : b.type.kind === "float" ? b : { type: TYPES.float64 };
  const type = quotientTypeFor(resultType([a, reference]));
  using tolerance = applyMap(caller, closeOp, { op: formulas.Tolerance, type }, [b, ...tolerances]);
  return applyMap(caller, closeOp, { op, type }, [a, b, tolerance], out);
}

function closeness(caller: string, pair: unknown[], options: CloseOptions & OutOptions): NDArray {
  const { rtol = 1e-5, atol = 1e-8, equalNan = false, out } = options;
  const formula = checkBoolean(`${caller}: equalNan`, equalNan) ? complex.IsCloseOrNan : complex.IsClose;
  const tolerances = [checkFinite(`${caller}: rtol`, rtol), checkFinite(`${caller}: atol`, atol)];
  return withOperands(
    caller,
    pair,
    (operands) => realCloseness(caller, operands, tolerances, equalNan, out),
    (operands) => applyComplex(complexCloseOp, formula, [...operands, ...tolerances], out, caller),
  );
}

/** Where `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself. */
export function isclose<D extends DType = "bool">(
  a: ArrayData,
  b: ArrayData,
  options: CloseOptions & OutOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("isclose", extra);
  checkOptions("isclose", options, ["rtol", "atol", "equalNan", "out"]);
  return closeness("isclose", [a, b], options);
}

/** Whether `isclose` holds for every element. */
export function allclose(a: ArrayData, b: ArrayData, options: CloseOptions = {}, ...extra: []): boolean {
  checkNoMore("allclose", extra);
  checkOptions("allclose", options, ["rtol", "atol", "equalNan"]);
  using close = closeness("allclose", [a, b], options);
  return !(close.elements as Uint8Array).includes(0);
}
