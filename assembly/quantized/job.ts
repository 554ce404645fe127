// One call of an integer layer, as its methods see it.
import { scratch } from "../heap/scratch";
import { Window } from "../nn/window";
import { FINISHED_COLUMNS, Finish } from "./finish";
import { Taps, tapsFrom } from "./taps";
import { Weights } from "./weights";

@unmanaged
export class Job {
  /** Null for a product of matrices. */
  window: Window | null;
  /** Or the rows of each matrix. */
  images: u32;
  /** Of a pixel or a row, in all groups. */
  channels: u32;
  x: usize;
  flip: i32;
  /** That of `x`, unsigned. */
  zero: i32;
  weights: Weights;
  /** What each sum starts from: an int32 for each of the weights' padded columns. */
  starts: usize;
  finish: Finish;
  /** The size of a chunk, in the method's own rows and in columns. */
  blockRows: u32;
  blockColumns: u32;

  @inline tapsFrom(output: u32, window: Window): Taps {
    return tapsFrom(output, window, this.images, this.channels, this.x, u8(this.zero ^ this.flip));
  }

  /** For a method that takes `centre` from each unsigned byte, and not the zero point: makes up the difference. */
  recentre(centre: i32): void {
    const weights = this.weights;
    const shift = i32x4.splat(centre - this.zero);
    for (let at: usize = 0, end = weights.groups * weights.paddedColumns * 4; at < end; at += 16) {
      const start = this.starts + at;
      v128.store(start, i32x4.add(v128.load(start), i32x4.mul(shift, v128.load(weights.totals + at))));
    }
  }
}

/** A 32-bit word in scratch for each padded column: those of `from`, which has no padding, or else zeros. */
export function padColumns(weights: Weights, from: usize): usize {
  const bytes = (weights.groups * weights.paddedColumns + FINISHED_COLUMNS) * 4;
  const words = scratch(bytes);
  memory.fill(words, 0, bytes);
  for (let group: u32 = 0; from && group < weights.groups; group++) {
    memory.copy(words + group * weights.paddedColumns * 4, from + group * weights.columns * 4, weights.columns * 4);
  }
  return words;
}
