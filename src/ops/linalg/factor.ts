// The way from arrays to the factorization kernels, and from their failures to errors.
import { OUTCOMES, Outcome, type Routine } from "../../../assembly/abi/linalg.js";
import { linalg } from "../../../build/modules/linalg.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { type ErrorCode, NdError } from "../../errors.js";
import { conflictError, showShape, sizeOf } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import type { CommonOf, QuotientOf } from "../../ndarray/dtype-of.js";
import { packed, type Typed } from "../../ndarray/op.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { checkSide, matrixStartsOf, strideFromEnd } from "./stack.js";

/** A stack of `m` by `n` matrices. */
export interface Matrices {
  readonly stack: readonly number[];
  readonly m: number;
  readonly n: number;
}

/** An array whose last `ownAxes` axes are a matrix, a row or a number. */
interface Operand {
  readonly array: Region;
  readonly ownAxes: number;
  readonly transposed: boolean;
}

export function asMatrices(array: Region, transposed = false): Operand {
  return { array, ownAxes: 2, transposed };
}

/** Rows, or columns if `transposed`. */
export function asVectors(array: Region, transposed = false): Operand {
  return { array, ownAxes: 1, transposed };
}

export function asNumbers(array: Region): Operand {
  return { array, ownAxes: 0, transposed: false };
}

const FAILURES: Record<number, [ErrorCode, string]> = {
  [Outcome.Singular]: ["singular", "is singular; lstsq and pinv take a matrix of any rank"],
  [Outcome.NotPositiveDefinite]: ["singular", "is not positive definite"],
  [Outcome.NotFinite]: ["argument", "holds a NaN or an infinity"],
  [Outcome.NotConverged]: ["diverged", "did not converge"],
};

export function checkMatrices(caller: string, a: Typed): Matrices {
  const { shape } = a.layout;
  if (shape.length < 2) {
    throw new NdError("shape", `${caller}: expected a matrix or a stack of them, got shape ${showShape(shape)}`);
  }
  const [m, n] = shape.slice(-2).map((length) => checkSide(caller, length));
  return { stack: shape.slice(0, -2), m, n };
}

export function checkSquare(caller: string, a: Typed): Matrices {
  const matrices = checkMatrices(caller, a);
  const { stack, m, n } = matrices;
  if (m !== n)
    throw conflictError(`${caller}: expected square matrices, got shape ${showShape([...stack, m, n])}`, m, n);
  return matrices;
}

/** As in NumPy: float32 if every input is, and otherwise float64. */
export function factorTypeOf(caller: string, ...inputs: Typed[]): TypeInfo {
  if (inputs.some(({ type }) => type === TYPES.float16)) {
    throw new NdError("dtype", `${caller}: float16 is not supported; use astype("float32")`);
  }
  return inputs.every(({ type }) => type === TYPES.float32) ? TYPES.float32 : TYPES.float64;
}

/**
 * The dtype that `solve`, `inv`, `svd` and the other factorizations give: float32 if every input is, and otherwise
 * float64.
 */
export type FactorOf<A, B = A> = CommonOf<QuotientOf<A>, QuotientOf<B>>;

/** What a rule gives for a stack of results, each with the `own` extents. */
export function resultFor(type: TypeInfo, stack: readonly number[], ...own: number[]): Typed {
  return packed(type, [...stack, ...own]);
}

function stridesOf(operand: Operand | undefined): [row: number, column: number] {
  if (operand === undefined) return [0, 0];
  const { array, ownAxes, transposed } = operand;
  const row = ownAxes > 1 ? strideFromEnd(array, 2) : 0;
  const column = ownAxes > 0 ? strideFromEnd(array, 1) : 0;
  return transposed ? [column, row] : [row, column];
}

export function failureOf(caller: string, { stack, m, n }: Matrices, result: Region, failure: number): NdError {
  const [code, cause] = FAILURES[failure % OUTCOMES];
  const offset = (Math.floor(failure / OUTCOMES) - result.address) / result.type.bytes;
  const index = stack.map((extent, axis) => Math.floor(offset / result.layout.strides[axis]) % extent);
  const place = stack.length > 0 ? ` at index ${showShape(index)} of the stack` : "";
  return new NdError(code, `${caller}: the ${m}×${n} matrix${place} ${cause}`);
}

/** Runs `routine` over the stack. Its operands, and the meaning of `kept`, are listed with `Routine`. */
export function factor(
  caller: string,
  routine: Routine,
  matrices: Matrices,
  operands: readonly Operand[],
  kept = 0,
): void {
  const { stack, m, n } = matrices;
  // A stack of empty matrices takes no memory, and so may be far too long to go through.
  if (sizeOf(stack) === 0 || operands.every(({ array }) => array.layout.size === 0)) return;
  const plan = engine().plan(operands.map(({ array, ownAxes }) => matrixStartsOf(caller, array, ownAxes, stack)));
  const [first, second, third, fourth] = [0, 1, 2, 3].map((operand) => stridesOf(operands[operand]));
  const failure = kernelsOf(linalg).factorMatrices(routine, m, n, kept, plan, ...first, ...second, ...third, ...fourth);
  if (failure !== 0) throw failureOf(caller, matrices, operands[0].array, failure);
}
