// Whole arrays that are packed alike, which need no plan.

import { Op } from "../../build/operations";
import { TypeCode } from "../abi/core";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { applyRun, operandType, spreadFrom } from "./run";

@unmanaged
class Packed {
  scalar: f64;
  op: Op;
  type: i32;
  count: usize;
  chunkLength: usize;
  to: usize;
  x: usize;
  y: usize;
}

function applyChunk(context: usize, chunk: u32): void {
  const job = changetype<Packed>(context);
  const first = chunk * job.chunkLength;
  const offset = first * widthOfType(job.type);
  const scalar = context + offsetof<Packed>("scalar");
  applyRun(
    job.op,
    job.type,
    min(job.chunkLength, job.count - first),
    job.to + first * widthOfType(operandType(job.op, job.type, 0)),
    job.x ? job.x + offset : scalar,
    job.y ? job.y + offset : scalar,
    0,
    u32(!job.x) | (u32(!job.y) << 1),
  );
}

/**
 * `applyRun` for one or two sources and at least one element, on all threads if that pays. With a float type, a
 * source at address zero is `scalar`.
 */
export function applyPacked(op: Op, type: i32, count: usize, to: usize, x: usize, y: usize, scalar: f64): void {
  const spread = count >= spreadFrom(op, type);
  if (x && y && !spread) {
    applyRun(op, type, count, to, x, y, 0, 0);
    return;
  }
  const mark = scratchMark();
  const job = scratchRecord<Packed>();
  if (type === TypeCode.Float32) store<f32>(changetype<usize>(job), f32(scalar), offsetof<Packed>("scalar"));
  else job.scalar = scalar;
  job.op = op;
  job.type = type;
  job.count = count;
  job.chunkLength = spreadFrom(op, type) / 4;
  job.to = to;
  job.x = x;
  job.y = y;
  forEachChunk(applyChunk, changetype<usize>(job), piecesOf(count, job.chunkLength), spread);
  releaseScratch(mark);
}
