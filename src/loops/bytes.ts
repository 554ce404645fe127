// Values as lists of bytes that lie in vectors. To narrow, widen, reverse, repeat or interleave lanes is to rearrange
// such a list, which costs nothing. Only when an instruction needs a vector are the bytes shuffled, all at once.
import type { Builder } from "./builder.js";
import { i8x16, type Local, ValueType, v128 } from "./wasm.js";

export const VECTOR_BYTES = 16;

/** Where a byte lies. Its vector may be known to repeat every `period` bytes. */
export interface Byte {
  readonly vector?: Local;
  readonly at: number;
  readonly period: number;
}

/** It lies in no vector. */
export const ZERO: Byte = { at: 0, period: 1 };
/** For a swizzle, a lane out of range gives zero. */
const NO_LANE = 0x80;

export function times<T>(count: number, make: (index: number) => T): T[] {
  const items: T[] = Array(count);
  for (let index = 0; index < count; index++) items[index] = make(index);
  return items;
}

/** `count` bytes of some vectors: the first `each` of one, and then those of the next. */
export function bytesOf(
  vectors: readonly Local[],
  count: number,
  period: number = VECTOR_BYTES,
  each: number = VECTOR_BYTES,
): Byte[] {
  const bytes: Byte[] = Array(count);
  for (let index = 0; index < count; index++)
    bytes[index] = { vector: vectors[(index / each) | 0], at: (index % each) % period, period };
  return bytes;
}

/** `count` of `bytes` from `start`, going round them as often as it takes. */
export function cycle(bytes: readonly Byte[], start: number, count: number): Byte[] {
  const first = start % bytes.length;
  if (first + count <= bytes.length) return bytes.slice(first, first + count);
  return times(count, (index) => bytes[(first + index) % bytes.length]);
}

/** Whether `bytes` lie in order from byte `start` of one vector. */
export function lieInOrder(bytes: readonly Byte[], start: number): boolean {
  const { vector } = bytes[0];
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte.vector !== vector || byte.at !== (start + index) % byte.period) return false;
  }
  return vector !== undefined;
}

/** A vector that starts with `bytes`. Lanes past them hold other real data, on which formulas take no slow path. */
export function vectorOf(code: Builder, bytes: readonly Byte[]): Local {
  if (lieInOrder(bytes, 0)) return bytes[0].vector as Local;
  const wanted = cycle(bytes, 0, VECTOR_BYTES);
  const sources = [...new Set(wanted.flatMap(({ vector }) => vector ?? []))];
  const movesWords = times(4, (word) => wanted.slice(4 * word, 4 * word + 4)).every((word) =>
    lieInOrder(word, word[0].at & ~3),
  );
  // Processors shuffle 32-bit words by an immediate. Any other shuffle needs a constant, which a swizzle can hoist.
  if (movesWords && sources.length <= 2) {
    const [low, high = low] = sources;
    const lanes = wanted.map(({ vector, at }, index) => (vector === low ? 0 : VECTOR_BYTES) + (at & ~3) + (index & 3));
    return code.value(ValueType.V128, i8x16.shuffle(lanes, low, high));
  }
  return sources
    .map((source) => {
      const lanes = code.constant(wanted.map(({ vector, at }) => (vector === source ? at : NO_LANE)));
      return code.value(ValueType.V128, i8x16.swizzle(source, lanes));
    })
    .reduce((joined, part) => code.value(ValueType.V128, v128.or(joined, part)));
}

/** Vectors that hold `bytes` in order. */
export function vectorsOf(code: Builder, bytes: readonly Byte[]): Local[] {
  return times(Math.ceil(bytes.length / VECTOR_BYTES), (index) =>
    vectorOf(code, bytes.slice(16 * index, 16 * index + 16)),
  );
}
