// Axpy, Dot and Gemm. `T` is the type they compute in and `type` the one in memory: they differ only for float16.
import { GemmIndex, VectorIndex } from "../abi/batch";
import { gemm } from "../blas/gemm";
import { axpy, dot } from "../blas/vector";
import { copyMatrix } from "../copy/copy";
import { copyRun } from "../copy/run";
import { scratch } from "../heap/scratch";
import { floatTypeOf, widthOfType } from "../simd/types";
import { Op } from "./op";

/** Elements at a time: few enough to stage in the first-level cache, and to keep a float32 sum accurate. */
const PIECE: u32 = 1024;

/** Runs are the innermost axes of `x` (argument 0) and `y` (argument 1). */
function runCount(op: Op): u32 {
  let runs: u32 = 1;
  for (let axis: u32 = 1; axis < op.index(VectorIndex.Rank); axis++) runs *= op.extent(axis);
  return runs;
}

function runAddress(op: Op, argument: u32, run: u32): usize {
  const rank = op.index(VectorIndex.Rank);
  let address = op.address(argument);
  for (let axis: u32 = 1; axis < rank; axis++) {
    address += (run % op.extent(axis)) * op.stride(argument * rank + axis);
    run /= op.extent(axis);
  }
  return address;
}

/** `count` elements as packed `T`: where they are if they already are so, and otherwise copied to `spare`. */
// @inline
function packed<T>(count: u32, type: i32, address: usize, stride: isize, spare: usize): usize {
  if (type === floatTypeOf<T>() && stride === isize(sizeof<T>())) return address;
  copyRun(count, floatTypeOf<T>(), spare, sizeof<T>(), type, address, stride);
  return spare;
}

export function runAxpy<T>(op: Op, type: i32): void {
  const length = op.extent(0);
  const runs = runCount(op);
  const width = widthOfType(type);
  const yStride = op.stride(op.index(VectorIndex.Rank));
  const spare = scratch(2 * PIECE * sizeof<T>());
  let xStride = op.stride(0);
  let snapshot: usize = 0;
  if (op.index(VectorIndex.Overlaps)) {
    snapshot = scratch(u64(runs) * length * width);
    for (let run: u32 = 0; run < runs; run++) {
      copyRun(length, type, snapshot + run * length * width, width, type, runAddress(op, 0, run), xStride);
    }
    xStride = width;
  }
  for (let run: u32 = 0; run < runs; run++) {
    const xRun = snapshot ? snapshot + run * length * width : runAddress(op, 0, run);
    const yRun = runAddress(op, 1, run);
    for (let start: u32 = 0; start < length; start += PIECE) {
      const count = min(PIECE, length - start);
      const home = yRun + start * yStride;
      const y = packed<T>(count, type, home, yStride, spare);
      axpy<T>(
        count,
        op.real<T>(0),
        packed<T>(count, type, xRun + start * xStride, xStride, spare + PIECE * sizeof<T>()),
        y,
      );
      if (y !== home) copyRun(count, type, home, yStride, floatTypeOf<T>(), y, sizeof<T>());
    }
  }
}

/** Leaves the result in the op's first real. */
export function runDot<T>(op: Op, type: i32): void {
  const length = op.extent(0);
  const xStride = op.stride(0);
  const yStride = op.stride(op.index(VectorIndex.Rank));
  const spare = scratch(2 * PIECE * sizeof<T>());
  let sum: f64 = 0;
  for (let run: u32 = 0, runs = runCount(op); run < runs; run++) {
    for (let start: u32 = 0; start < length; start += PIECE) {
      const count = min(PIECE, length - start);
      const x = packed<T>(count, type, runAddress(op, 0, run) + start * xStride, xStride, spare);
      const y = packed<T>(count, type, runAddress(op, 1, run) + start * yStride, yStride, spare + PIECE * sizeof<T>());
      sum += dot<T>(count, x, y);
    }
  }
  op.setReal<T>(0, <T>sum);
}

/** Whether a dot is of two packed vectors of `T` that are one piece long at most. */
// @inline
export function isShortDot<T>(op: Op, type: i32): bool {
  const width = isize(sizeof<T>());
  const isOnePiece = op.index(VectorIndex.Rank) === 1 && op.extent(0) <= PIECE;
  return isOnePiece && type === floatTypeOf<T>() && op.stride(0) === width && op.stride(1) === width;
}

// @inline
export function runShortDot<T>(op: Op): void {
  op.setReal<T>(0, dot<T>(op.extent(0), op.address(0), op.address(1)));
}

/** A copy in scratch, in C order, of a matrix argument. */
function snapshotOf(op: Op, argument: u32, type: i32): usize {
  const width = widthOfType(type);
  const rows = op.extent(argument * 2);
  const columns = op.extent(argument * 2 + 1);
  const copy = scratch(u64(rows) * columns * width);
  const rowStride = op.stride(argument * 2);
  copyMatrix(
    rows,
    columns,
    type,
    copy,
    columns * width,
    width,
    type,
    op.address(argument),
    rowStride,
    op.stride(argument * 2 + 1),
  );
  return copy;
}

export function runGemm<T>(op: Op, type: i32): void {
  const width = isize(widthOfType(type));
  const k = op.extent(1);
  const n = op.extent(3);
  const copyA = op.index(GemmIndex.OverlapsA) !== 0;
  const copyB = op.index(GemmIndex.OverlapsB) !== 0;
  gemm(
    type,
    op.extent(0),
    n,
    k,
    op.real<T>(0),
    copyA ? snapshotOf(op, 0, type) : op.address(0),
    copyA ? isize(k) * width : op.stride(0),
    copyA ? width : op.stride(1),
    copyB ? snapshotOf(op, 1, type) : op.address(1),
    copyB ? isize(n) * width : op.stride(2),
    copyB ? width : op.stride(3),
    op.real<T>(1),
    op.address(2),
    op.stride(4),
    op.stride(5),
  );
}
