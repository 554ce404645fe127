// The way from checked arrays to the factorization kernels, and from their failures to errors.
import { OUTCOMES, Outcome, type Routine } from "../../../assembly/abi/linalg.js";
import { linalg } from "../../../build/modules/linalg.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { type ErrorCode, NdError } from "../../errors.js";
import { packedLayout, showShape, sizeOf } from "../../layout/layout.js";
import { checkArray, NDArray } from "../../ndarray/ndarray.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { checkSide, cornersOf, strideFromEnd } from "./stack.js";

/** A stack of `m` by `n` matrices. */
export interface Matrices {
  readonly stack: readonly number[];
  readonly m: number;
  readonly n: number;
}

/** An array whose last `ownAxes` axes are a matrix, a row or a number. */
interface Operand {
  readonly array: NDArray;
  readonly ownAxes: number;
  readonly transposed: boolean;
}

export function asMatrices(array: NDArray, transposed = false): Operand {
  return { array, ownAxes: 2, transposed };
}

/** Rows, or columns if `transposed`. */
export function asVectors(array: NDArray, transposed = false): Operand {
  return { array, ownAxes: 1, transposed };
}

export function asNumbers(array: NDArray): Operand {
  return { array, ownAxes: 0, transposed: false };
}

const FAILURES: Record<number, [ErrorCode, string]> = {
  [Outcome.Singular]: ["singular", "is singular; lstsq and pinv take a matrix of any rank"],
  [Outcome.NotPositiveDefinite]: ["singular", "is not positive definite"],
  [Outcome.NotFinite]: ["argument", "holds a NaN or an infinity"],
  [Outcome.NotConverged]: ["diverged", "did not converge"],
};

export function checkMatrices(caller: string, a: unknown): Matrices {
  const { shape } = checkArray(`${caller}: a`, a).layout;
  if (shape.length < 2) {
    throw new NdError("shape", `${caller}: expected a matrix or a stack of them, got shape ${showShape(shape)}`);
  }
  const [m, n] = shape.slice(-2).map((length) => checkSide(caller, length));
  return { stack: shape.slice(0, -2), m, n };
}

export function checkSquare(caller: string, a: unknown): Matrices {
  const matrices = checkMatrices(caller, a);
  const { stack, m, n } = matrices;
  if (m !== n)
    throw new NdError("shape", `${caller}: expected square matrices, got shape ${showShape([...stack, m, n])}`);
  return matrices;
}

/** As in NumPy: float32 if every input is, and otherwise float64. */
export function factorTypeOf(caller: string, ...inputs: NDArray[]): TypeInfo {
  if (inputs.some(({ type }) => type === TYPES.float16)) {
    throw new NdError("dtype", `${caller}: float16 is not supported; use astype("float32")`);
  }
  return inputs.every(({ type }) => type === TYPES.float32) ? TYPES.float32 : TYPES.float64;
}

/** An uninitialized result. Make it in a scope, which frees it if the factorization fails. */
export function resultFor(type: TypeInfo, stack: readonly number[], ...own: number[]): NDArray {
  return NDArray.allocate(type, packedLayout([...stack, ...own]));
}

function stridesOf(operand: Operand | undefined): [row: number, column: number] {
  if (operand === undefined) return [0, 0];
  const { array, ownAxes, transposed } = operand;
  const row = ownAxes > 1 ? strideFromEnd(array, 2) : 0;
  const column = ownAxes > 0 ? strideFromEnd(array, 1) : 0;
  return transposed ? [column, row] : [row, column];
}

function failureOf(caller: string, { stack, m, n }: Matrices, result: NDArray, failure: number): NdError {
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
  if (sizeOf(stack) === 0 || operands.every(({ array }) => array.size === 0)) return;
  const plan = engine().plan(operands.map(({ array, ownAxes }) => cornersOf(caller, array, ownAxes, stack)));
  const [first, second, third, fourth] = [0, 1, 2, 3].map((operand) => stridesOf(operands[operand]));
  const failure = kernelsOf(linalg).factorMatrices(routine, m, n, kept, plan, ...first, ...second, ...third, ...fourth);
  if (failure !== 0) throw failureOf(caller, matrices, operands[0].array, failure);
}
