// An array of `[batch, heads, rows, columns]`, with any strides.
import { scratchRecord } from "../heap/scratch";

/** Steps are in bytes. */
@unmanaged
export class Heads {
  address: usize;
  batchStep: isize;
  headStep: isize;
  pitch: isize;

  @inline row(batch: u32, head: u32, row: u32): usize {
    return this.address + batch * this.batchStep + head * this.headStep + row * this.pitch;
  }
}

/** A record in this thread's scratch. */
export function headsAt(address: usize, batchStep: isize, headStep: isize, pitch: isize): Heads {
  const heads = scratchRecord<Heads>();
  heads.address = address;
  heads.batchStep = batchStep;
  heads.headStep = headStep;
  heads.pitch = pitch;
  return heads;
}
