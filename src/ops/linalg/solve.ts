// Square systems, inverses and determinants, by elimination with partial pivoting.

import { Routine } from "../../../assembly/abi/linalg.js";
import { checkNoMore } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { broadcastShapes } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray, withArrays } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Typed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { abs, add, log, multiply, negative, sign, subtract } from "../elementwise/index.js";
import { sum } from "../reduce/sums.js";
import {
  asMatrices,
  asNumbers,
  asVectors,
  checkSquare,
  type FactorOf,
  factor,
  factorTypeOf,
  resultFor,
} from "./factor.js";
import { matmul } from "./matmul.js";
import { transposeEach } from "./stack.js";

const solveOp: Op = {
  name: "solve",
  writer: "fresh",
  checksElements: true,
  rule({ caller, inputs: [a, b] }) {
    const { stack, m } = checkSquare(caller, a);
    const { shape } = b.layout;
    const sides = shape.slice(-2);
    if (sides[0] !== m) {
      const message = `${caller}: a has shape ${showShape(a.layout.shape)}, so b needs ${m} rows, got shape ${showShape(shape)}`;
      throw sides.length > 0 ? conflictError(message, m, sides[0]) : new NdError("shape", message);
    }
    const common = broadcastShapes(caller, [stack, shape.slice(0, -2)]);
    return resultFor(factorTypeOf(caller, a, b), common, ...sides);
  },
  kernel({ caller, inputs: [a, b], outputs: [x] }) {
    const sides = b.layout.shape.slice(-2);
    const matrices = { stack: x.layout.shape.slice(0, -sides.length), m: sides[0], n: sides[0] };
    const asSides = (region: Region) => (sides.length === 1 ? asVectors(region, true) : asMatrices(region));
    factor(caller, Routine.Solve, matrices, [asSides(x), asMatrices(a), asSides(b)], sides[1] ?? 1);
  },
  // db = a⁻ᵀ g, and da = -db xᵀ
  gradient({ inputs: [a, b], outputs: [x] }, [g]) {
    const asColumns = (each: NDArray): NDArray => (b.ndim === 1 ? each.slice("...", null) : each);
    const db = solve(transposeEach(a), asColumns(g));
    return [() => matmul(negative(db), transposeEach(asColumns(x))), () => db.reshape(x.shape)];
  },
};

/**
 * The `x` for which `matmul(a, x)` is `b`. `b` is one vector if it has one axis, and otherwise matrices whose leading
 * axes broadcast with those of `a`. Throws the code `"singular"` if `a` is singular to within rounding.
 */
export function solve<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<FactorOf<A, B>> {
  checkNoMore("solve", extra);
  return withArrays("solve", { a, b }, (a, b) => apply("solve", solveOp, [a, b], undefined));
}

/** The rule of an op that gives a square matrix for each. */
const matrixForEach: Op["rule"] = ({ caller, inputs: [a] }) => {
  const { stack, n } = checkSquare(caller, a);
  return resultFor(factorTypeOf(caller, a), stack, n, n);
};

const invOp: Op = {
  name: "inv",
  writer: "fresh",
  checksElements: true,
  rule: matrixForEach,
  kernel({ caller, inputs: [a], outputs: [inverse] }) {
    const matrices = checkSquare(caller, a);
    factor(caller, Routine.Solve, matrices, [asMatrices(inverse), asMatrices(a)], matrices.n);
  },
  // -yᵀ g yᵀ
  gradient: ({ outputs: [y] }, [g]) => [() => negative(matmul(matmul(transposeEach(y), g), transposeEach(y)))],
};

/** The inverse of each matrix. Throws the code `"singular"` if `a` is singular to within rounding. */
export function inv<A extends ArrayData>(a: A, ...extra: []): NDArray<FactorOf<A>> {
  checkNoMore("inv", extra);
  return withArray("inv: a", a, (a) => apply("inv", invOp, [a], undefined));
}

function inverseTransposeFor(caller: string, a: NDArray): NDArray {
  return transposeEach(apply(caller, invOp, [a], undefined));
}

/** `det(a) a⁻ᵀ`, which a singular matrix has too. */
const cofactorsOp: Op = {
  name: "cofactors",
  writer: "fresh",
  rule: matrixForEach,
  kernel: ({ caller, inputs: [a], outputs: [cofactors] }) =>
    factor(caller, Routine.Cofactors, checkSquare(caller, a), [asMatrices(cofactors), asMatrices(a)]),
  // ⟨g, a⁻ᵀ⟩ y - y gᵀ a⁻ᵀ
  gradient({ caller, inputs: [a], outputs: [y] }, [g]) {
    const inverse = inverseTransposeFor(`the second derivative of ${caller}`, a);
    const inner = sum(multiply(g, inverse), { axis: [-2, -1], keepDims: true });
    return [() => subtract(multiply(inner, y), matmul(matmul(y, transposeEach(g)), inverse))];
  },
};

const detOp: Op = {
  name: "det",
  writer: "fresh",
  rule({ caller, inputs: [a] }) {
    const { stack } = checkSquare(caller, a);
    return resultFor(factorTypeOf(caller, a), stack);
  },
  kernel: ({ caller, inputs: [a], outputs: [determinant] }) =>
    factor(caller, Routine.Determinant, checkSquare(caller, a), [asNumbers(determinant), asMatrices(a)]),
  gradient: ({ caller, inputs }, [g]) => [
    () => multiply(g.slice("...", null, null), apply(caller, cofactorsOp, inputs, undefined)),
  ],
};

/** The determinant of each matrix. */
export function det<A extends ArrayData>(a: A, ...extra: []): NDArray<FactorOf<A>> {
  checkNoMore("det", extra);
  return withArray("det: a", a, (a) => apply("det", detOp, [a], undefined));
}

/** The determinant as a significand and a power of two, both float64. */
const splitDetOp: Op<undefined, readonly Typed[]> = {
  name: "slogdet",
  rule({ caller, inputs: [a] }) {
    const numbers = resultFor(TYPES.float64, checkSquare(caller, a).stack);
    return [numbers, numbers];
  },
  kernel({ caller, inputs: [a], outputs: [significand, exponent] }) {
    const operands = [asNumbers(significand), asMatrices(a), asNumbers(exponent)];
    factor(caller, Routine.Determinant, checkSquare(caller, a), operands);
  },
  // g significand a⁻ᵀ. The exponent is flat.
  gradient: ({ caller, inputs: [a], outputs: [significand] }, [g]) => [
    g &&
      (() =>
        multiply(
          multiply(g, significand).slice("...", null, null),
          inverseTransposeFor(`the gradient of ${caller}`, a),
        )),
  ],
};

/** The sign of each determinant and the logarithm of its magnitude, which stays in range when the determinant does not. */
export function slogdet<A extends ArrayData>(
  a: A,
  ...extra: []
): { sign: NDArray<FactorOf<A>>; logabsdet: NDArray<FactorOf<A>> } {
  checkNoMore("slogdet", extra);
  return withArray("slogdet: a", a, (a) => {
    const { name } = factorTypeOf("slogdet", a);
    return scope(() => {
      const [significand, exponent] = apply("slogdet", splitDetOp, [a], undefined);
      const logabsdet = add(log(abs(significand)), multiply(exponent, Math.LN2));
      return { sign: sign(significand).astype(name), logabsdet: logabsdet.astype(name) };
    });
  });
}
