// The arithmetic of a cell, on runs of `bytes` bytes. A run that is written is apart from each other, or the same.
import { TypeCode } from "../abi/core";
import { CellCurve } from "../abi/recurrent";
import { Activation, activate } from "../nn/activation";
import { loadUpTo, storeUpTo } from "../simd/access";
import { expm1, tanh } from "../simd/exponential";
import { multiplyAdd, splat } from "../simd/lanes";
import { log1p } from "../simd/logarithm";

// @inline
export function codeOf<T>(): TypeCode {
  return sizeof<T>() === 4 ? TypeCode.Float32 : TypeCode.Float64;
}

/** `sums += x`. */
export function addRun<T>(bytes: usize, sums: usize, x: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    storeUpTo<T>(sums + at, left, v128.add<T>(loadUpTo<T>(sums + at, left), loadUpTo<T>(x + at, left)));
  }
}

/** `to = x * y`. */
export function multiplyRuns<T>(bytes: usize, to: usize, x: usize, y: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    storeUpTo<T>(to + at, left, v128.mul<T>(loadUpTo<T>(x + at, left), loadUpTo<T>(y + at, left)));
  }
}

/** `sums += x * y`. */
export function addProducts<T>(bytes: usize, sums: usize, x: usize, y: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    const product = v128.mul<T>(loadUpTo<T>(x + at, left), loadUpTo<T>(y + at, left));
    storeUpTo<T>(sums + at, left, v128.add<T>(loadUpTo<T>(sums + at, left), product));
  }
}

/** `states = keeps * states + (1 - keeps) * candidates`. */
export function interpolateRuns<T>(bytes: usize, states: usize, keeps: usize, candidates: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    const keep = loadUpTo<T>(keeps + at, left);
    const added = v128.mul<T>(v128.sub<T>(splat<T>(1), keep), loadUpTo<T>(candidates + at, left));
    storeUpTo<T>(states + at, left, multiplyAdd<T>(loadUpTo<T>(states + at, left), keep, added));
  }
}

/** `to = 1 - x`. */
export function complementRun<T>(bytes: usize, to: usize, x: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    storeUpTo<T>(to + at, bytes - at, v128.sub<T>(splat<T>(1), loadUpTo<T>(x + at, bytes - at)));
  }
}

function cellCurveAt<T>(curve: CellCurve, x: v128, alpha: v128, beta: v128): v128 {
  const zero = splat<T>(0);
  const one = splat<T>(1);
  if (curve === CellCurve.Affine) return multiplyAdd<T>(x, alpha, beta);
  if (curve === CellCurve.ThresholdedRelu) return v128.and(x, v128.gt<T>(x, alpha));
  if (curve === CellCurve.ScaledTanh) return v128.mul<T>(alpha, tanh<T>(v128.mul<T>(beta, x)));
  if (curve === CellCurve.Softsign) return v128.div<T>(x, v128.add<T>(one, v128.abs<T>(x)));
  // exp(-|x|) - 1 serves both that are left: softplus is max(x, 0) + log(1 + exp(-|x|)).
  const decay = expm1<T>(v128.neg<T>(v128.abs<T>(x)));
  if (curve === CellCurve.Elu) return v128.bitselect(v128.mul<T>(alpha, decay), x, v128.lt<T>(x, zero));
  return v128.add<T>(v128.pmax<T>(x, zero), log1p<T>(v128.add<T>(decay, one)));
}

/** The curve is a `Curve` or a `CellCurve`. */
export function applyCurve<T>(activation: Activation, bytes: usize, to: usize, from: usize): void {
  const curve = i32(activation.curve);
  if (curve < CellCurve.Affine) {
    activate(codeOf<T>(), changetype<usize>(activation), bytes / sizeof<T>(), to, from);
    return;
  }
  const alpha = splat<T>(activation.alpha);
  const beta = splat<T>(activation.beta);
  for (let at: usize = 0; at < bytes; at += 16) {
    storeUpTo<T>(to + at, bytes - at, cellCurveAt<T>(curve, loadUpTo<T>(from + at, bytes - at), alpha, beta));
  }
}
