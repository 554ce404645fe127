// The cotangent of a matrix, from those of its eigenvalues and eigenvectors. Call these inside a scope.
// The cotangent of a complex z is ∂L/∂re − i ∂L/∂im, so a holomorphic step needs transposes and no conjugates.
import { NdError } from "../../errors.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { complex, conj, imag, real } from "../complex/parts.js";
import { arange } from "../create/ranges.js";
import { divide, equal, multiply, negative, subtract, where } from "../elementwise/index.js";
import { asRow, type Cotangent, divideOffDiagonal, gapsOf, totalOf } from "../linalg/factor-gradients.js";
import { matmul } from "../linalg/matmul.js";
import { solve } from "../linalg/solve.js";
import { transposeEach } from "../linalg/stack.js";
import { argmax, max } from "../reduce/extremes.js";
import { sum } from "../reduce/sums.js";
import { block } from "../shape/arrange.js";

const DOWN_COLUMNS = { axis: -2, keepDims: true };

/** `a⁻¹ b` for complex matrices: (p + qi)(x + yi) = r + si is the real system [[p, −q], [q, p]] [x; y] = [r; s]. */
function solveComplex(a: NDArray, b: NDArray): NDArray {
  const [p, q] = [real(a), imag(a)];
  const [upper, lower] = [
    [p, negative(q)],
    [q, p],
  ];
  const parts = solve(block([upper, lower]), block([[real(b)], [imag(b)]]));
  const n = a.shape[a.ndim - 1];
  return complex(parts.slice("...", `:${n}`, ":"), parts.slice("...", `${n}:`, ":"));
}

/**
 * Each eigenvector is scaled to length one, and so that its largest element v[k] is real. With s = gᵀ v, the cotangent
 * before that scaling is g − Re(s) conj(v) − i Im(s) e[k] / v[k].
 */
function pullBackScaling(v: NDArray, g: NDArray): NDArray {
  const s = sum(multiply(g, v), DOWN_COLUMNS);
  const isLargest = equal(arange(v.shape[v.ndim - 1]).slice(":", null), argmax(real(v), DOWN_COLUMNS));
  const ofPhase = where(isLargest, divide(imag(s), max(real(v), DOWN_COLUMNS)), 0);
  return subtract(subtract(g, multiply(real(s), conj(v))), complex(0, ofPhase));
}

/** `v⁻ᵀ (diag(gw) + (vᵀ gv) / gaps) vᵀ`, for the eigenvalues `w` and the eigenvectors `v`. */
export function pullBackEig(caller: string, w: NDArray, v: NDArray, gw: Cotangent, gv: Cotangent): NDArray {
  const vT = transposeEach(v);
  const ofValues = gw && transposeEach(multiply(v, asRow(gw)));
  const ofVectors = gv && matmul(divideOffDiagonal(matmul(vT, pullBackScaling(v, gv)), gapsOf(w)), vT);
  try {
    return solveComplex(vT, totalOf(ofValues, ofVectors));
  } catch (cause) {
    if (!(cause instanceof NdError && cause.code === "singular")) throw cause;
    const reason = "the eigenvectors are not independent, and a defective matrix has no gradient";
    throw new NdError("singular", `the gradient of ${caller}: ${reason}`, { cause });
  }
}
