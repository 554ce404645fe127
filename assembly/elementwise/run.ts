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
// @inline
function repeatedBlock(block: usize, from: usize, width: usize): usize {
  let lanes: v128;
  if (width === 4) lanes = v128.load32_splat(from);
  else if (width === 8) lanes = v128.load64_splat(from);
  else lanes = width === 2 ? v128.load16_splat(from) : v128.load8_splat(from);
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

/** Finishes a run that is shorter than a block or is worked in place. `spare` is a block for each operand. */
function runPadded(kernel: Kernel, moving: u32, left: usize, addresses: v128, widths: v128, spare: usize): void {
  const width: usize = i32x4.extract_lane(widths, 1);
  const zWidth: usize = i32x4.extract_lane(widths, 3);
  let x: usize = i32x4.extract_lane(addresses, 1);
  let y: usize = i32x4.extract_lane(addresses, 2);
  let z: usize = i32x4.extract_lane(addresses, 3);
  if (moving & 1) x = paddedBlock(spare + BLOCK_BYTES, x, left * width, width);
  if (moving & 2) y = paddedBlock(spare + 2 * BLOCK_BYTES, y, left * width, width);
  if (moving & 4) z = paddedBlock(spare + 3 * BLOCK_BYTES, z, left * zWidth, zWidth);
  kernel(1, spare, x, y, z, 0);
  copyBytes(i32x4.extract_lane(addresses, 0), spare, left * i32x4.extract_lane(widths, 0));
}

// @inline
function callKernel(kernel: Kernel, blocks: usize, addresses: v128, repeated: u32): void {
  const to = i32x4.extract_lane(addresses, 0);
  const x = i32x4.extract_lane(addresses, 1);
  kernel(blocks, to, x, i32x4.extract_lane(addresses, 2), i32x4.extract_lane(addresses, 3), repeated);
}

/** `applyRun` for one or more rows, which share the preparation. At `pitches` is each operand's step to the next row. */
export function applyRows(
  op: Op,
  type: i32,
  count: usize,
  to: usize,
  x: usize,
  y: usize,
  z: usize,
  repeated: u32,
  rows: u32,
  pitches: usize,
): void {
  let starts = i32x4(to, x, y, z);
  const kernel = kernelFor(op, type);
  const width = widthOfType(type);
  const zWidth = widthOfType(operandType(op, type, 3));
  const widths = i32x4(widthOfType(operandType(op, type, 0)), width, width, zWidth);
  const moving = ((1 << sourcesOf(op)) - 1) & ~repeated;
  const steps = v128.and(widths, i32x4.ne(v128.and(i32x4.splat(2 * moving + 1), i32x4(1, 2, 4, 8)), i32x4.splat(0)));
  const perBlock = BLOCK_BYTES >> ctz(width);
  const blocks = count >> ctz(perBlock);
  const left = count & (perBlock - 1);
  // The tail goes through the same kernel, so it gets the same bits. If no source changes, it is the last whole block,
  // which overlaps the one before.
  const inPlace = i32x4.bitmask(i32x4.eq(starts, v128.shuffle<u32>(starts, starts, 0, 0, 0, 0))) & (2 * moving);
  const overlaps = blocks > 0 && !inPlace;
  const toTail = i32x4.mul(steps, i32x4.splat(count - (overlaps ? perBlock : left)));

  const mark = scratchMark();
  const spare = scratch(4 * BLOCK_BYTES);
  do {
    let row = starts;
    if (repeated & 1)
      row = i32x4.replace_lane(row, 1, repeatedBlock(spare + BLOCK_BYTES, i32x4.extract_lane(row, 1), width));
    if (repeated & 2)
      row = i32x4.replace_lane(row, 2, repeatedBlock(spare + 2 * BLOCK_BYTES, i32x4.extract_lane(row, 2), width));
    if (repeated & 4)
      row = i32x4.replace_lane(row, 3, repeatedBlock(spare + 3 * BLOCK_BYTES, i32x4.extract_lane(row, 3), zWidth));
    if (blocks > 0) callKernel(kernel, blocks, row, repeated);
    if (left > 0 && overlaps) callKernel(kernel, 1, i32x4.add(row, toTail), 0);
    else if (left > 0) runPadded(kernel, moving, left, i32x4.add(row, toTail), widths, spare);
    if (rows > 1) starts = i32x4.add(starts, v128.load(pitches));
  } while (--rows);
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
  const bytes = count * widthOfType(type);
  if (repeated || bytes % BLOCK_BYTES) applyRows(op, type, count, to, x, y, z, repeated, 1, 0);
  else if (bytes) kernelFor(op, type)(bytes / BLOCK_BYTES, to, x, y, z, 0);
}

/** From how many elements `op` repays waking other threads. */
// @inline
export function spreadFrom(op: Op, type: i32): u32 {
  return op & OpTrait.Costly ? 16384 : 262144 >> ctz(u32(widthOfType(type)));
}
