// Activations that are `x` times a smooth gate. GELU's is the share of a normal distribution that lies below `x`.

import { Curve } from "../abi/nn";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { loadUpTo, storeUpTo } from "../simd/access";
import { multiplyAdd, splat } from "../simd/lanes";
import { erfRun, expRun, sigmoidRun, tanhRun } from "../simd/runs";
import { polynomial } from "../simd/series";

/** They take several passes, over pieces that stay in the nearest cache. */
const PIECE_BYTES: usize = 2048;
/** From here the share in a tail is zero in float32. */
const FARTHEST: f32 = 16;

/**
 * The logarithm of the share beyond a size, lowest power first: a minimax fit from 0 to 6, which keeps falling after
 * that. `x` times the share is off by at most 1e-7, and up to 6 by at most 1e-4 of itself.
 */
// @inline
function logTail(size: v128): v128 {
  // biome-ignore format: a list of coefficients
  return polynomial<f32>(size,
      -0.6931468, -0.7979014, -0.31817648, -0.036726143, 0.0053407056, -0.0004029241, -1.4045013e-5, 5.4811717e-6,
      -3.19473e-7);
}

/** Half the work of going through `erf`, and nothing cancels where `x` is negative. */
function geluByTail(bytes: usize, to: usize, from: usize, tails: usize): void {
  const farthest = f32x4.splat(FARTHEST);
  const zero = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += 16) {
    const size = f32x4.pmin(f32x4.abs(loadUpTo<f32>(from + at, bytes - at)), farthest);
    v128.store(tails + at, logTail(size));
  }
  expRun<f32>(bytes, tails, tails);
  for (let at: usize = 0; at < bytes; at += 16) {
    const x = loadUpTo<f32>(from + at, bytes - at);
    const loss = f32x4.mul(f32x4.pmin(f32x4.abs(x), farthest), v128.load(tails + at));
    storeUpTo<f32>(to + at, bytes - at, f32x4.sub(f32x4.pmax(x, zero), loss));
  }
}

function geluByFormula<T>(exact: bool, bytes: usize, to: usize, from: usize, inner: usize): void {
  const linear = splat<T>(exact ? Math.SQRT1_2 : sqrt(2 / Math.PI));
  const cubic = splat<T>(0.044715 * sqrt(2 / Math.PI));
  const half = splat<T>(0.5);
  for (let at: usize = 0; at < bytes; at += 16) {
    const x = loadUpTo<T>(from + at, bytes - at);
    v128.store(inner + at, v128.mul<T>(x, exact ? linear : multiplyAdd<T>(v128.mul<T>(x, x), cubic, linear)));
  }
  if (exact) erfRun<T>(bytes, inner, inner);
  else tanhRun<T>(bytes, inner, inner);
  for (let at: usize = 0; at < bytes; at += 16) {
    const share = multiplyAdd<T>(v128.load(inner + at), half, half);
    storeUpTo<T>(to + at, bytes - at, v128.mul<T>(loadUpTo<T>(from + at, bytes - at), share));
  }
}

function swish<T>(alpha: f64, bytes: usize, to: usize, from: usize, gates: usize): void {
  const alphas = splat<T>(alpha);
  for (let at: usize = 0; alpha !== 1 && at < bytes; at += 16) {
    v128.store(gates + at, v128.mul<T>(loadUpTo<T>(from + at, bytes - at), alphas));
  }
  sigmoidRun<T>(bytes, gates, alpha !== 1 ? gates : from);
  for (let at: usize = 0; at < bytes; at += 16) {
    storeUpTo<T>(
      to + at,
      bytes - at,
      v128.mul<T>(loadUpTo<T>(from + at, bytes - at), loadUpTo<T>(gates + at, bytes - at)),
    );
  }
}

/** `curve` is `Gelu`, `GeluTanh` or `Swish`. `to` is apart from `from` or the same. */
export function gatedRun<T>(curve: Curve, alpha: f64, bytes: usize, to: usize, from: usize): void {
  const mark = scratchMark();
  const spare = scratch(PIECE_BYTES);
  for (let at: usize = 0; at < bytes; at += PIECE_BYTES) {
    const piece = min(PIECE_BYTES, bytes - at);
    if (curve === Curve.Swish) swish<T>(alpha, piece, to + at, from + at, spare);
    else if (curve === Curve.Gelu && sizeof<T>() === 4) geluByTail(piece, to + at, from + at, spare);
    else geluByFormula<T>(curve === Curve.Gelu, piece, to + at, from + at, spare);
  }
  releaseScratch(mark);
}
