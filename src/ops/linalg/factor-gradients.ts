// The cotangent of a matrix, from those of its factors. A cotangent is undefined if nothing depends on its factor.
// Call these inside a scope.
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { arange } from "../create/ranges.js";
import { add, divide, equal, greaterEqual, multiply, negative, subtract, where } from "../elementwise/index.js";
import { concatenate } from "../shape/join.js";
import { matmul } from "./matmul.js";
import { solve } from "./solve.js";
import { transposeEach } from "./stack.js";

export type Cotangent = NDArray | undefined;

/** The sum of those that are there, of which there is at least one. */
export function totalOf(...terms: Cotangent[]): NDArray {
  return terms.filter((term) => term !== undefined).reduce((total, term) => add(total, term));
}

/** `aᵀ b` */
function cross(a: NDArray, b: NDArray): NDArray {
  return matmul(transposeEach(a), b);
}

export function asRow(vectors: NDArray): NDArray {
  return vectors.slice("...", null, ":");
}

function asColumn(vectors: NDArray): NDArray {
  return vectors.slice("...", null);
}

/** Compares the row and the column of each place in a square as wide as `like`. */
function maskFor(like: NDArray, compare: typeof equal): NDArray {
  const places = arange(like.shape[like.ndim - 1], { dtype: "int32" });
  return compare(asColumn(places), places);
}

function symmetrized(a: NDArray): NDArray {
  return multiply(add(a, transposeEach(a)), 0.5);
}

/** The symmetric matrices that have the lower triangles of `a`. */
function mirrored(a: NDArray): NDArray {
  return where(maskFor(a, greaterEqual), a, transposeEach(a));
}

/** `a[i, j] / divisors[i, j]`, with zeros on the diagonal. */
export function divideOffDiagonal(a: NDArray, divisors: NDArray): NDArray {
  const diagonal = maskFor(a, equal);
  return where(diagonal, 0, divide(a, where(diagonal, 1, divisors)));
}

/** `values[j] - values[i]` */
export function gapsOf(values: NDArray): NDArray {
  return subtract(asRow(values), asColumn(values));
}

/** `l⁻ᵀ mirrored(lᵀ g) l⁻¹ / 2`. As in JAX, it is for a matrix that stays symmetric. */
export function pullBackCholesky(l: NDArray, g: NDArray): NDArray {
  const upper = transposeEach(l);
  return multiply(symmetrized(solve(upper, transposeEach(solve(upper, mirrored(matmul(upper, g)))))), 0.5);
}

/** `(gq + q mirrored(r grᵀ - gqᵀ q)) r⁻ᵀ` for a square `r`. */
function pullBackTallQr(q: NDArray, r: NDArray, gq: Cotangent, gr: Cotangent): NDArray {
  const inner = totalOf(gr && matmul(r, transposeEach(gr)), gq && negative(cross(gq, q)));
  return transposeEach(solve(r, transposeEach(totalOf(gq, matmul(q, mirrored(inner))))));
}

/** For the reduced factors. A wide matrix is a square one, and beside it columns that `q` turns into the rest of `r`. */
export function pullBackQr(q: NDArray, r: NDArray, gq: Cotangent, gr: Cotangent): NDArray {
  const [m, n] = r.shape.slice(-2);
  if (m === n) return pullBackTallQr(q, r, gq, gr);
  const [square, rest] = [`:${m}`, `${m}:`];
  const gRest = gr?.slice("...", rest) ?? zeros(r.shape.with(-1, n - m), { dtype: r.dtype });
  const throughRest = matmul(q, matmul(r.slice("...", rest), transposeEach(gRest)));
  const gSquare = pullBackTallQr(q, r.slice("...", square), totalOf(gq, throughRest), gr?.slice("...", square));
  return concatenate([gSquare, matmul(q, gRest)], { axis: -1 });
}

/** `v (diag(gw) + (vᵀ gv) / gaps) vᵀ`. As in JAX, it is for a matrix that stays symmetric. */
export function pullBackEigh(w: NDArray, v: NDArray, gw: Cotangent, gv: Cotangent): NDArray {
  const left = totalOf(gw && multiply(v, asRow(gw)), gv && matmul(v, divideOffDiagonal(cross(v, gv), gapsOf(w))));
  return symmetrized(matmul(left, transposeEach(v)));
}

/** The part of the cotangent that comes through `u`, times `v`: a turn among its columns, and a move out of their span. */
function throughSingularVectors(u: NDArray, s: NDArray, gu: NDArray): NDArray {
  const inner = cross(u, gu);
  // s[j] / (s[j]² - s[i]²), without the squares, which could overflow.
  const turns = divideOffDiagonal(
    multiply(divideOffDiagonal(subtract(inner, transposeEach(inner)), gapsOf(s)), asRow(s)),
    add(asRow(s), asColumn(s)),
  );
  const isSquare = u.shape[u.ndim - 2] === u.shape[u.ndim - 1];
  return totalOf(matmul(u, turns), isSquare ? undefined : divide(subtract(gu, matmul(u, inner)), asRow(s)));
}

/** For the reduced factors `u`, `s` and `vh`, and their cotangents. */
export function pullBackSvd([u, s, vh]: readonly NDArray[], [gu, gs, gvh]: readonly Cotangent[]): NDArray {
  const left = (gu || gs) && totalOf(gs && multiply(u, asRow(gs)), gu && throughSingularVectors(u, s, gu));
  const right = gvh && throughSingularVectors(transposeEach(vh), s, transposeEach(gvh));
  return totalOf(left && matmul(left, vh), right && matmul(u, transposeEach(right)));
}

/**
 * `-pᵀ g pᵀ + (1 - a p) gᵀ p pᵀ + pᵀ p gᵀ (1 - p a)` for the pseudo-inverse `p`, while the rank stays as it is. No
 * square along the longer side is made.
 */
export function pullBackPinv(a: NDArray, p: NDArray, g: NDArray): NDArray {
  const [aT, pT, gT] = [a, p, g].map(transposeEach);
  if (a.shape[a.ndim - 2] < a.shape[a.ndim - 1]) return transposeEach(pullBackPinv(aT, pT, gT));
  const ofColumns = matmul(gT, matmul(p, pT));
  const ofRows = matmul(pT, matmul(p, gT));
  const within = totalOf(matmul(pT, matmul(g, pT)), matmul(a, matmul(p, ofColumns)), matmul(ofRows, matmul(p, a)));
  return subtract(add(ofColumns, ofRows), within);
}
