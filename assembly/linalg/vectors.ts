// Products of many short vectors, which are too short for the strided traversal to be quick on.
// Each operand is `count` packed vectors of float64 or float32, and the result is apart from both.
import { TypeCode } from "../abi/core";

function crossEach<T extends number>(count: usize, to: usize, a: usize, b: usize): void {
  const pitch = 3 * sizeof<T>();
  for (const end = to + count * pitch; to < end; to += pitch, a += pitch, b += pitch) {
    const ax = load<T>(a);
    const ay = load<T>(a, sizeof<T>());
    const az = load<T>(a, 2 * sizeof<T>());
    const bx = load<T>(b);
    const by = load<T>(b, sizeof<T>());
    const bz = load<T>(b, 2 * sizeof<T>());
    store<T>(to, ay * bz - az * by);
    store<T>(to, az * bx - ax * bz, sizeof<T>());
    store<T>(to, ax * by - ay * bx, 2 * sizeof<T>());
  }
}

export function crossVectors(type: i32, count: usize, to: usize, a: usize, b: usize): void {
  if (type === TypeCode.Float64) crossEach<f64>(count, to, a, b);
  else crossEach<f32>(count, to, a, b);
}

// @inline
function dotEach<T extends number>(count: usize, to: usize, a: usize, b: usize, length: usize): void {
  const pitch = length * sizeof<T>();
  for (const end = to + count * sizeof<T>(); to < end; to += sizeof<T>(), a += pitch, b += pitch) {
    let total = load<T>(a) * load<T>(b) + load<T>(a, sizeof<T>()) * load<T>(b, sizeof<T>());
    if (length > 2) total += load<T>(a, 2 * sizeof<T>()) * load<T>(b, 2 * sizeof<T>());
    if (length > 3) total += load<T>(a, 3 * sizeof<T>()) * load<T>(b, 3 * sizeof<T>());
    store<T>(to, total);
  }
}

/** `length` is 2, 3 or 4. */
export function dotVectors(type: i32, count: usize, to: usize, a: usize, b: usize, length: usize): void {
  if (type === TypeCode.Float64) dotEach<f64>(count, to, a, b, length);
  else dotEach<f32>(count, to, a, b, length);
}
