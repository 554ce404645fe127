// Work on each of many vectors, a few to a chunk.
import { releaseScratch, scratchMark, scratchRecord } from "../../heap/scratch";
import { forEachChunk, Task } from "../../jobs/pool";
import { piecesOf } from "../../jobs/walk";
import { Index } from "./records";

export const VECTORS_PER_CHUNK: u32 = 16;

/** A task's context. What `input` and `output` hold is for the task to say. */
@unmanaged
export class Batch {
  index: Index;
  count: u32;
  input: usize;
  output: usize;
  /** An int32 for each vector. */
  numbers: usize;

  @inline endOf(chunk: u32): u32 {
    return min((chunk + 1) * VECTORS_PER_CHUNK, this.count);
  }
}

/** `count` is not zero. */
export function runBatch(task: Task, index: usize, count: u32, input: usize, output: usize, numbers: usize): void {
  const mark = scratchMark();
  const batch = scratchRecord<Batch>();
  batch.index = changetype<Index>(index);
  batch.count = count;
  batch.input = input;
  batch.output = output;
  batch.numbers = numbers;
  forEachChunk(task, changetype<usize>(batch), piecesOf(count, VECTORS_PER_CHUNK), true);
  releaseScratch(mark);
}
