// An operation on one packed run of any length: the entry for other kernels, and the core of every elementwise call.

import { Op } from "../../build/operations";
import { TypeCode } from "../abi/core";
import { OpTrait } from "../abi/elementwise";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { widthOfType } from "../simd/types";
import { kernelFor } from "./kernels";
import { BLOCK_BYTES, Kernel } from "./loops";

// @inline
export function sourcesOf(op: Op): u32 {
  return u32(op) / OpTrait.Source;
}

/** The type of an operand of `op` on `type`. Operand 0 is the result. */
// @inline
export function operandType(op: Op, type: i32, operand: u32): i32 {
  const isBool = operand === 0 ? (op & OpTrait.Predicate) !== 0 : operand === 3 && op === Op.Where;
  return isBool ? TypeCode.Bool : type;
}

/** Fills a block with the element at `from`, and returns it. */
function repeatedBlock(block: usize, from: usize, width: usize): usize {
  let lanes = v128.load8_splat(from);
  if (width === 8) lanes = v128.load64_splat(from);
  else if (width === 4) lanes = v128.load32_splat(from);
  else if (width === 2) lanes = v128.load16_splat(from);
  v128.store(block, lanes);
  v128.store(block, lanes, 16);
  v128.store(block, lanes, 32);
  v128.store(block, lanes, 48);
  return block;
}

/** Fills a block with `bytes` from `from`, then copies of the first, which cost the formula nothing new. Returns it. */
function paddedBlock(block: usize, from: usize, bytes: usize, width: usize): usize {
  copyBytes(repeatedBlock(block, from, width), from, bytes);
  return block;
}

/** `applyRun` for a caller that has many runs and looks the kernel up once. */
export function runKernel(
  kernel: Kernel,
  op: Op,
  type: i32,
  count: usize,
  to: usize,
  x: usize,
  y: usize,
  z: usize,
  repeated: u32,
): void {
  const width = widthOfType(type);
  const blocks = (count * width) / BLOCK_BYTES;
  const done = (blocks * BLOCK_BYTES) >> ctz(width);
  if (done === count && repeated === 0) {
    if (blocks > 0) kernel(blocks, to, x, y, z, 0);
    return;
  }

  const mark = scratchMark();
  const spare = scratch(4 * BLOCK_BYTES);
  const zWidth = widthOfType(operandType(op, type, 3));
  if (repeated & 1) x = repeatedBlock(spare + BLOCK_BYTES, x, width);
  if (repeated & 2) y = repeatedBlock(spare + 2 * BLOCK_BYTES, y, width);
  if (repeated & 4) z = repeatedBlock(spare + 3 * BLOCK_BYTES, z, zWidth);
  if (blocks > 0) kernel(blocks, to, x, y, z, repeated);

  // The tail goes through the same kernel, so it gets the same bits.
  const left = count - done;
  const moving = ((1 << sourcesOf(op)) - 1) & ~repeated;
  const toWidth = widthOfType(operandType(op, type, 0));
  if (left > 0 && blocks > 0 && to !== x && to !== y && to !== z) {
    // No source has changed, so the last whole block may overlap the one before.
    const last = count - (BLOCK_BYTES >> ctz(width));
    if (moving & 1) x += last * width;
    if (moving & 2) y += last * width;
    if (moving & 4) z += last * zWidth;
    kernel(1, to + last * toWidth, x, y, z, 0);
  } else if (left > 0) {
    if (moving & 1) x = paddedBlock(spare + BLOCK_BYTES, x + done * width, left * width, width);
    if (moving & 2) y = paddedBlock(spare + 2 * BLOCK_BYTES, y + done * width, left * width, width);
    if (moving & 4) z = paddedBlock(spare + 3 * BLOCK_BYTES, z + done * zWidth, left * zWidth, zWidth);
    kernel(1, spare, x, y, z, 0);
    copyBytes(to + done * toWidth, spare, left * toWidth);
  }
  releaseScratch(mark);
}

/**
 * Applies `op` to `count` packed elements of `type`, which is not float16, on the calling thread. Sources that `op`
 * lacks are ignored. Where bit 0, 1 or 2 of `repeated` is set, `x`, `y` or `z` is a single element. `to` is apart from
 * each source or the same. Any alignment; touches nothing outside the runs.
 */
export function applyRun(
  op: Op,
  type: i32,
  count: usize,
  to: usize,
  x: usize,
  y: usize,
  z: usize,
  repeated: u32,
): void {
  runKernel(kernelFor(op, type), op, type, count, to, x, y, z, repeated);
}

/** From how many elements `op` repays waking other threads. */
// @inline
export function spreadFrom(op: Op, type: i32): u32 {
  return op & OpTrait.Costly ? 16384 : 262144 >> ctz(u32(widthOfType(type)));
}
