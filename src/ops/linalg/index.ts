// The public names of this folder.
export {
  cholesky,
  type EighOptions,
  type EighResult,
  eigh,
  eigvalsh,
  type QrResult,
  qr,
  type SvdResult,
  svd,
  svdvals,
} from "./decompose.js";
export { einsum } from "./einsum.js";
export type { FactorOf } from "./factor.js";
export { type LstsqResult, lstsq, pinv, type RankOptions } from "./least-squares.js";
export { matmul } from "./matmul.js";
export { cond, type MatrixRankOptions, matrixPower, matrixRank } from "./matrices.js";
export { dot, outer, type TensordotOptions, tensordot } from "./products.js";
export { det, inv, slogdet, solve } from "./solve.js";
export { cross, inner, kron, vdot, vecdot } from "./vectors.js";
