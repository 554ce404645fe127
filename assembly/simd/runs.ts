// The vector maths on packed runs of `f32` or `f64`, for kernels that need it among other work. `to` is apart from
// `from` or the same; any alignment will do, and nothing outside the runs is touched.
import { erf, exp, sigmoid, tanh } from "./exponential";

const enum Mapping {
  Exp,
  Tanh,
  Sigmoid,
  Erf,
}

// @inline
function evaluate<T>(mapping: Mapping, x: v128): v128 {
  if (mapping === Mapping.Exp) return exp<T>(x);
  if (mapping === Mapping.Tanh) return tanh<T>(x);
  return mapping === Mapping.Sigmoid ? sigmoid<T>(x) : erf<T>(x);
}

// @inline
function mapRun<T>(mapping: Mapping, bytes: usize, to: usize, from: usize): void {
  const end = to + bytes;
  // `erf` is long enough to keep the processor busy with one vector.
  for (; mapping !== Mapping.Erf && end - to >= 64; to += 64, from += 64) {
    const a = evaluate<T>(mapping, v128.load(from));
    const b = evaluate<T>(mapping, v128.load(from, 16));
    const c = evaluate<T>(mapping, v128.load(from, 32));
    const d = evaluate<T>(mapping, v128.load(from, 48));
    v128.store(to, a);
    v128.store(to, b, 16);
    v128.store(to, c, 32);
    v128.store(to, d, 48);
  }
  while (to !== end) {
    const step: usize = end - to >= 16 ? 16 : sizeof<T>();
    const y = evaluate<T>(mapping, step === 16 ? v128.load(from) : v128.load_splat<T>(from));
    if (step === 16) v128.store(to, y);
    else v128.store_lane<T>(to, y, 0);
    to += step;
    from += step;
  }
}

export function expRun<T>(bytes: usize, to: usize, from: usize): void {
  mapRun<T>(Mapping.Exp, bytes, to, from);
}

export function tanhRun<T>(bytes: usize, to: usize, from: usize): void {
  mapRun<T>(Mapping.Tanh, bytes, to, from);
}

export function sigmoidRun<T>(bytes: usize, to: usize, from: usize): void {
  mapRun<T>(Mapping.Sigmoid, bytes, to, from);
}

export function erfRun<T>(bytes: usize, to: usize, from: usize): void {
  mapRun<T>(Mapping.Erf, bytes, to, from);
}
