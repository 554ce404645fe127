// Runs of elements found by index. The element for a run's i-th index lies at `array + i * arrayStride + index * step`.
// Indices are packed, 32 bits wide and in range. Strides are in bytes, and the operands are apart.
import { TypeCode } from "../abi/core";
import { Access } from "../abi/indexing";
import { floatsToHalves, halvesToFloats } from "../simd/half";
import { maximum, minimum } from "../simd/lanes";
import { widthOfType } from "../simd/types";

function gatherAs<T>(
  count: u32,
  to: usize,
  toStride: isize,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
): void {
  if (sizeof<T>() >= 4 && arrayStride === 0 && toStride === isize(sizeof<T>())) {
    // Four loads that wait for the cache together.
    for (; count >= 4; count -= 4, indices += 16, to += 4 * sizeof<T>()) {
      const a = load<T>(array + load<u32>(indices) * step);
      const b = load<T>(array + load<u32>(indices, 4) * step);
      const c = load<T>(array + load<u32>(indices, 8) * step);
      const d = load<T>(array + load<u32>(indices, 12) * step);
      store<T>(to, a);
      store<T>(to, b, sizeof<T>());
      store<T>(to, c, 2 * sizeof<T>());
      store<T>(to, d, 3 * sizeof<T>());
    }
  }
  for (let at = indices; at < indices + count * 4; at += 4, to += toStride, array += arrayStride) {
    store<T>(to, load<T>(array + load<u32>(at) * step));
  }
}

export function gatherRun(
  width: usize,
  count: u32,
  to: usize,
  toStride: isize,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
): void {
  if (width === 8) gatherAs<u64>(count, to, toStride, array, arrayStride, indices, step);
  else if (width === 4) gatherAs<u32>(count, to, toStride, array, arrayStride, indices, step);
  else if (width === 2) gatherAs<u16>(count, to, toStride, array, arrayStride, indices, step);
  else if (width === 1) gatherAs<u8>(count, to, toStride, array, arrayStride, indices, step);
  else gatherAs<v128>(count, to, toStride, array, arrayStride, indices, step);
}

function scatterAs<T>(
  adds: bool,
  count: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
): void {
  const width = sizeof<T>();
  if (!isBoolean<T>()) {
    if (adds && step === 0 && arrayStride === isize(width)) {
      for (; count * width >= 16; count -= 16 / width, array += 16, values += 16) {
        v128.store(array, v128.add<T>(v128.load(array), v128.load(values)));
      }
    }
  }
  for (let at = indices; count; count--, at += 4, array += arrayStride, values += width) {
    const to = array + load<u32>(at) * step;
    if (!adds) store<T>(to, load<T>(values));
    else if (isBoolean<T>()) store<u8>(to, load<u8>(to) | load<u8>(values));
    else store<T>(to, load<T>(to) + load<T>(values));
  }
}

/** As `scatterAs`, for complex elements whose parts are `T`. */
function scatterPairs<T>(
  adds: bool,
  count: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
): void {
  for (let at = indices; count; count--, at += 4, array += arrayStride, values += 2 * sizeof<T>()) {
    const to = array + load<u32>(at) * step;
    const re = load<T>(values);
    const im = load<T>(values, sizeof<T>());
    store<T>(to, adds ? load<T>(to) + re : re);
    store<T>(to, adds ? load<T>(to, sizeof<T>()) + im : im, sizeof<T>());
  }
}

/** Adds packed float32 `values` to float16 elements, in order, and rounds each sum. */
export function addToHalves(
  count: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
): void {
  while (count) {
    const four = step === 0 && arrayStride === 2 && count >= 4;
    const to = array + load<u32>(indices) * step;
    const before = halvesToFloats(four ? v128.load16x4_u(to) : i32x4.splat(load<u16>(to)));
    const sums = floatsToHalves(f32x4.add(before, four ? v128.load(values) : v128.load32_zero(values)));
    if (four) v128.store64_lane(to, i16x8.narrow_i32x4_u(sums, sums), 0);
    else v128.store16_lane(to, sums, 0);
    const done: u32 = four ? 4 : 1;
    count -= done;
    array += done * arrayStride;
    indices += done * 4;
    values += done * 4;
  }
}

/**
 * Puts or adds packed `values` of the array's type, in order; float16 can only be put. With a `step` of zero the
 * indices do not matter.
 */
export function scatterRun(
  adds: bool,
  type: i32,
  count: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
): void {
  const width = widthOfType(type);
  if (type === TypeCode.Float64) scatterAs<f64>(adds, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Float32) scatterAs<f32>(adds, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Bool) scatterAs<bool>(adds, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Complex128) scatterPairs<f64>(adds, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Complex64) scatterPairs<f32>(adds, count, array, arrayStride, indices, step, values);
  else if (width === 8) scatterAs<u64>(adds, count, array, arrayStride, indices, step, values);
  else if (width === 4) scatterAs<u32>(adds, count, array, arrayStride, indices, step, values);
  else if (width === 2) scatterAs<u16>(adds, count, array, arrayStride, indices, step, values);
  else scatterAs<u8>(adds, count, array, arrayStride, indices, step, values);
}

/** Of zeros that differ in sign, an extreme keeps the old one. */
// @inline
function fold<T>(access: Access, old: v128, given: v128): v128 {
  if (access === Access.Add) return v128.add<T>(old, given);
  if (access === Access.Multiply) return v128.mul<T>(old, given);
  if (!isFloat<T>()) return access === Access.Maximum ? maximum<T>(old, given) : minimum<T>(old, given);
  const extreme = access === Access.Maximum ? v128.pmax<T>(old, given) : v128.pmin<T>(old, given);
  return v128.or(extreme, v128.ne<T>(given, given));
}

function foldAs<T>(
  access: Access,
  count: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
): void {
  const width = sizeof<T>();
  if (step === 0 && arrayStride === isize(width)) {
    for (; count * width >= 16; count -= 16 / width, array += 16, values += 16) {
      v128.store(array, fold<T>(access, v128.load(array), v128.load(values)));
    }
  }
  for (let at = indices; count; count--, at += 4, array += arrayStride, values += width) {
    const to = array + load<u32>(at) * step;
    v128.store_lane<T>(to, fold<T>(access, v128.load_zero<T>(to), v128.load_zero<T>(values)), 0);
  }
}

/** As `scatterRun`, for a product, a maximum or a minimum, of the types that `Access` names. */
export function foldRun(
  access: Access,
  type: i32,
  count: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
): void {
  if (type === TypeCode.Float64) foldAs<f64>(access, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Float32) foldAs<f32>(access, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Int32) foldAs<i32>(access, count, array, arrayStride, indices, step, values);
  else if (type === TypeCode.Int64) foldAs<i64>(access, count, array, arrayStride, indices, step, values);
  else foldAs<u64>(access, count, array, arrayStride, indices, step, values);
}

// @inline
function foldRow(access: Access, end: usize, to: usize, from: usize): void {
  for (; to < end; to += 32, from += 32) {
    v128.store(to, fold<f32>(access, v128.load(to), v128.load(from)));
    v128.store(to, fold<f32>(access, v128.load(to, 16), v128.load(from, 16)), 16);
  }
}

/** Folds packed float32 rows, a multiple of 8 long, that each have one index. Graph networks spend their time here. */
export function foldRows(
  access: Access,
  rows: u32,
  columns: u32,
  array: usize,
  arrayStride: isize,
  indices: usize,
  step: isize,
  values: usize,
  valuesStride: isize,
): void {
  for (; rows > 0; rows--, indices += 4, array += arrayStride, values += valuesStride) {
    const to = array + load<u32>(indices) * step;
    const end = to + columns * 4;
    // The two usual kinds get loops without a branch.
    if (access === Access.Add) foldRow(Access.Add, end, to, values);
    else if (access === Access.Maximum) foldRow(Access.Maximum, end, to, values);
    else foldRow(access, end, to, values);
  }
}
