// Tiling of many small matrices, which a walk would visit in an order that the cache cannot follow.
import { copyBytes } from "../copy/run";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";

@unmanaged
class Tiling {
  rows: u32;
  rowBytes: u32;
  down: u32;
  across: u32;
  to: usize;
  from: usize;
}

function tileRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Tiling>(context);
  const rowBytes = job.rowBytes;
  const across = job.across;
  const bandBytes = job.rows * across * rowBytes;
  let from = job.from + first * job.rows * rowBytes;
  let to = job.to + first * job.down * bandBytes;
  for (; first < end; first++) {
    const band = to;
    for (; to < band + bandBytes; from += rowBytes) {
      for (let left = across; left > 0; left--, to += rowBytes) copyBytes(to, from, rowBytes);
    }
    for (let left = job.down; left > 1; left--, to += bandBytes) copyBytes(to, band, bandBytes);
  }
}

/** Repeats each of some packed matrices `down` and `across`. No count is zero, and the two arrays are apart. */
export function tileMatrices(
  matrices: u32,
  rows: u32,
  rowBytes: u32,
  down: u32,
  across: u32,
  to: usize,
  from: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Tiling>();
  job.rows = rows;
  job.rowBytes = rowBytes;
  job.down = down;
  job.across = across;
  job.to = to;
  job.from = from;
  // Copying is so quick that a second thread repays moving the result between caches only when that is large.
  forEachRange(tileRange, changetype<usize>(job), matrices, (u64(rows * rowBytes) * down * across) / 4);
  releaseScratch(mark);
}
