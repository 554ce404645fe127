// The loops that turn a formula into a kernel.
//
// A formula is a class with an inlined method `of<T>`, and is never instantiated: a type argument is the one way to
// hand AssemblyScript code that it will inline. Each kernel is a small function of its own, so the host compiles and
// optimizes only those that a program uses.

import { Binary, Unary } from "./kinds";

/** A kernel works in blocks of this many bytes of its element type. */
export const BLOCK_BYTES: usize = 64;

/**
 * Computes `blocks` blocks, at least one, of packed elements at any alignment. Where bit 0, 1 or 2 of `repeated` is
 * set, `x`, `y` or `z` is a single block, of one element repeated, that is read again each time. `to` is apart from each source or the same.
 */
export type Kernel = (blocks: usize, to: usize, x: usize, y: usize, z: usize, repeated: u32) => void;

/** Ternary, with a `bool` third source that arrives as a mask of the lanes where it is true. */
export class Choice {}

// Loops start a step before their sources, and step first: if the step comes last, V8 works it out again each
// time, and widens each address anew.
// @inline
function stepOf(repeated: u32, source: u32, bytes: usize): usize {
  return ((~repeated >> source) & 1) * bytes;
}

// @inline
function trueLanes<T>(at: usize): v128 {
  const zero = i8x16.splat(0);
  if (sizeof<T>() === 1) return i8x16.ne(v128.load(at), zero);
  if (sizeof<T>() === 2) return i16x8.ne(v128.load8x8_u(at), zero);
  if (sizeof<T>() === 4)
    return i32x4.ne(v128.and(v128.load32_splat(at), i32x4(0xff, 0xff00, 0xff0000, 0xff000000)), zero);
  return i64x2.ne(v128.and(v128.load16_splat(at), i64x2(0xff, 0xff00)), zero);
}

// @inline
function evaluate<F, T>(x: usize, y: usize, z: usize, offset: usize): v128 {
  const formula = changetype<F>(0);
  if (formula instanceof Unary) return formula.of<T>(v128.load(x + offset));
  else if (formula instanceof Binary) return formula.of<T>(v128.load(x + offset), v128.load(y + offset));
  else if (formula instanceof Choice) return formula.of<T>(v128.load(x), v128.load(y), trueLanes<T>(z));
  else return formula.of<T>(v128.load(x + offset), v128.load(y + offset), v128.load(z + offset));
}

/** One vector at a time: the least code. */
export function rolled<F, T>(): Kernel {
  return (blocks: usize, to: usize, x: usize, y: usize, z: usize, repeated: u32): void => {
    const end = to + blocks * BLOCK_BYTES;
    const zBytes = changetype<F>(0) instanceof Choice ? 16 / sizeof<T>() : 16;
    x -= stepOf(repeated, 0, 16);
    y -= stepOf(repeated, 1, 16);
    z -= stepOf(repeated, 2, zBytes);
    do {
      x += stepOf(repeated, 0, 16);
      y += stepOf(repeated, 1, 16);
      z += stepOf(repeated, 2, zBytes);
      v128.store(to, evaluate<F, T>(x, y, z, 0));
      to += 16;
    } while (to !== end);
  };
}

/** Stores the masks of one block as `bool`s. */
// @inline
function storeTruths<T>(to: usize, a: v128, b: v128, c: v128, d: v128): void {
  if (sizeof<T>() === 1) {
    storeBlock(to, i8x16.abs(a), i8x16.abs(b), i8x16.abs(c), i8x16.abs(d));
  } else if (sizeof<T>() === 2) {
    v128.store(to, i8x16.abs(i8x16.narrow_i16x8_s(a, b)));
    v128.store(to, i8x16.abs(i8x16.narrow_i16x8_s(c, d)), 16);
  } else {
    const bytes = i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d));
    if (sizeof<T>() === 4) v128.store(to, i8x16.abs(bytes));
    else v128.store64_lane(to, i8x16.abs(i8x16.narrow_i16x8_s(bytes, bytes)), 0);
  }
}

// @inline
function storeBlock(to: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(to, a);
  v128.store(to, b, 16);
  v128.store(to, c, 32);
  v128.store(to, d, 48);
}

// @inline
function byBlocks<F, T>(givesMasks: bool, blocks: usize, to: usize, x: usize, y: usize, z: usize, repeated: u32): void {
  x -= stepOf(repeated, 0, BLOCK_BYTES);
  y -= stepOf(repeated, 1, BLOCK_BYTES);
  z -= stepOf(repeated, 2, BLOCK_BYTES);
  do {
    x += stepOf(repeated, 0, BLOCK_BYTES);
    y += stepOf(repeated, 1, BLOCK_BYTES);
    z += stepOf(repeated, 2, BLOCK_BYTES);
    const a = evaluate<F, T>(x, y, z, 0);
    const b = evaluate<F, T>(x, y, z, 16);
    const c = evaluate<F, T>(x, y, z, 32);
    const d = evaluate<F, T>(x, y, z, 48);
    if (givesMasks) storeTruths<T>(to, a, b, c, d);
    else storeBlock(to, a, b, c, d);
    to += givesMasks ? BLOCK_BYTES / sizeof<T>() : BLOCK_BYTES;
  } while (--blocks);
}

/** Four vectors at a time, for the long formulas that programs spend their time in. */
export function unrolled<F, T>(): Kernel {
  return (blocks: usize, to: usize, x: usize, y: usize, z: usize, repeated: u32): void => {
    byBlocks<F, T>(false, blocks, to, x, y, z, repeated);
  };
}

/** Source 0 or 1 may be `held` in a register. */
// @inline
function storePair<F, T>(held: i32, lanes: v128, to: usize, x: usize, y: usize, offset: usize): void {
  const a = held === 0 ? lanes : v128.load(x + offset);
  v128.store(to + offset, changetype<F>(0).of<T>(a, held === 1 ? lanes : v128.load(y + offset)));
}

// @inline
function streamPairs<F, T>(held: i32, blocks: usize, to: usize, x: usize, y: usize): void {
  const lanes = held < 0 ? i32x4.splat(0) : v128.load(held === 0 ? x : y);
  const last = to + (blocks - 1) * BLOCK_BYTES;
  to -= BLOCK_BYTES;
  x -= BLOCK_BYTES;
  y -= BLOCK_BYTES;
  do {
    to += BLOCK_BYTES;
    x += BLOCK_BYTES;
    y += BLOCK_BYTES;
    storePair<F, T>(held, lanes, to, x, y, 0);
    storePair<F, T>(held, lanes, to, x, y, 16);
    storePair<F, T>(held, lanes, to, x, y, 32);
    storePair<F, T>(held, lanes, to, x, y, 48);
  } while (to !== last);
}

/** For the commonest binary formulas, which wait on memory. Only floats are worth the code of three loops. */
export function hot<F, T>(): Kernel {
  if (!isFloat<T>()) return rolled<F, T>();
  return (blocks: usize, to: usize, x: usize, y: usize, z: usize, repeated: u32): void => {
    if (repeated === 0) streamPairs<F, T>(-1, blocks, to, x, y);
    else if (repeated === 1) streamPairs<F, T>(0, blocks, to, x, y);
    else if (repeated === 2) streamPairs<F, T>(1, blocks, to, x, y);
    else rolled<F, T>()(blocks, to, x, y, z, repeated);
  };
}

/** For a formula that gives a mask. */
export function predicate<F, T>(): Kernel {
  return (blocks: usize, to: usize, x: usize, y: usize, z: usize, repeated: u32): void => {
    byBlocks<F, T>(true, blocks, to, x, y, z, repeated);
  };
}

/** For a formula of two elements, where SIMD has no instruction. */
export function scalar<F, T>(): Kernel {
  return (blocks: usize, to: usize, x: usize, y: usize, _z: usize, repeated: u32): void => {
    const end = to + blocks * BLOCK_BYTES;
    x -= stepOf(repeated, 0, sizeof<T>());
    y -= stepOf(repeated, 1, sizeof<T>());
    do {
      x += stepOf(repeated, 0, sizeof<T>());
      y += stepOf(repeated, 1, sizeof<T>());
      store<T>(to, changetype<F>(0).of<T>(load<T>(x), load<T>(y)));
      to += sizeof<T>();
    } while (to !== end);
  };
}
