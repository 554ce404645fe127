// Activation functions, as the last step of a layer. In every run, `to` is apart from each source or the
// same; any alignment will do, and nothing outside the runs is touched.

import { TypeCode } from "../abi/core";
import { Curve } from "../abi/nn";
import { scratchRecord } from "../heap/scratch";
import { loadUpTo, storeUpTo } from "../simd/access";
import { multiplyAdd, splat } from "../simd/lanes";
import { sigmoidRun, tanhRun } from "../simd/runs";
import { gatedRun } from "./gated";

@unmanaged
export class Activation {
  curve: Curve;
  alpha: f64;
  beta: f64;

  @inline get changesNothing(): bool {
    return this.curve === Curve.Clip && this.alpha === -Infinity && this.beta === Infinity;
  }
}

/** A record in this thread's scratch. */
export function activationOf(curve: Curve, alpha: f64, beta: f64): Activation {
  const activation = scratchRecord<Activation>();
  activation.curve = curve;
  activation.alpha = alpha;
  activation.beta = beta;
  return activation;
}

/** NaN stays NaN, and `high` wins over `low`. */
// @inline
function clip<T>(x: v128, low: v128, high: v128): v128 {
  return v128.pmin<T>(v128.pmax<T>(x, low), high);
}

function piecewiseRun<T>(activation: Activation, bytes: usize, to: usize, from: usize): void {
  const curve = activation.curve;
  const alpha = splat<T>(activation.alpha);
  const beta = splat<T>(activation.beta);
  const zero = splat<T>(0);
  const one = splat<T>(1);
  for (let at: usize = 0; at < bytes; at += 16) {
    const x = loadUpTo<T>(from + at, bytes - at);
    let y: v128;
    if (curve === Curve.LeakyRelu) {
      y = v128.bitselect(v128.mul<T>(x, alpha), x, v128.lt<T>(x, zero));
    } else {
      y = clip<T>(multiplyAdd<T>(x, alpha, beta), zero, one);
      if (curve === Curve.HardSwish) y = v128.mul<T>(x, y);
    }
    storeUpTo<T>(to + at, bytes - at, y);
  }
}

/** For any curve but `Clip`. */
function curveRun<T>(activation: Activation, count: u32, to: usize, from: usize): void {
  const curve = activation.curve;
  const bytes = count * sizeof<T>();
  if (curve === Curve.Sigmoid) {
    sigmoidRun<T>(bytes, to, from);
  } else if (curve === Curve.Tanh) {
    tanhRun<T>(bytes, to, from);
  } else if (curve === Curve.Gelu || curve === Curve.GeluTanh || curve === Curve.Swish) {
    gatedRun<T>(curve, activation.alpha, bytes, to, from);
  } else {
    piecewiseRun<T>(activation, bytes, to, from);
  }
}

/** `to = activation(from + offset + biases + addends)`. Either of the last two may be zero, for none. */
export function finishRun<T>(
  activation: Activation,
  count: u32,
  to: usize,
  from: usize,
  offset: T,
  biases: usize,
  addends: usize,
): void {
  const clips = activation.curve === Curve.Clip;
  const low = splat<T>(clips ? activation.alpha : -Infinity);
  const high = splat<T>(clips ? activation.beta : Infinity);
  const offsets = v128.splat<T>(offset);
  const bytes = count * sizeof<T>();
  let at: usize = 0;
  if (!(biases | addends)) {
    for (; at + 64 <= bytes; at += 64) {
      const source = from + at;
      const target = to + at;
      v128.store(target, clip<T>(v128.add<T>(v128.load(source), offsets), low, high));
      v128.store(target, clip<T>(v128.add<T>(v128.load(source, 16), offsets), low, high), 16);
      v128.store(target, clip<T>(v128.add<T>(v128.load(source, 32), offsets), low, high), 32);
      v128.store(target, clip<T>(v128.add<T>(v128.load(source, 48), offsets), low, high), 48);
    }
  }
  for (; at < bytes; at += 16) {
    const left = bytes - at;
    let sums = v128.add<T>(loadUpTo<T>(from + at, left), offsets);
    if (biases) sums = v128.add<T>(sums, loadUpTo<T>(biases + at, left));
    if (addends) sums = v128.add<T>(sums, loadUpTo<T>(addends + at, left));
    storeUpTo<T>(to + at, left, clip<T>(sums, low, high));
  }
  if (!clips) curveRun<T>(activation, count, to, to);
}

function activateRun<T>(activation: Activation, count: u32, to: usize, from: usize): void {
  if (to === from && activation.changesNothing) return;
  // Adding -0 changes nothing, not even the sign of a zero.
  if (activation.curve === Curve.Clip) finishRun<T>(activation, count, to, from, <T>-0.0, 0, 0);
  else curveRun<T>(activation, count, to, from);
}

/** `activateRun` for other modules, which would otherwise each carry every curve. `activation` is an `Activation`. */
export function activate(type: i32, activation: usize, count: u32, to: usize, from: usize): void {
  if (type === TypeCode.Float32) activateRun<f32>(changetype<Activation>(activation), count, to, from);
  else activateRun<f64>(changetype<Activation>(activation), count, to, from);
}
