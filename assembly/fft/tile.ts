// The working space of a transform: a few lines side by side, in rows of whole vectors. Row `j` has point `j` of each.
import { scratch, scratchRecord } from "../heap/scratch";

/** Parts the two buffers by no multiple of 4 kB, at which a processor takes loads to depend on stores. */
const STAGGER: u64 = 320;

@unmanaged
export class Tile {
  rows: usize;
  /** As large as `rows`. A pass reads one and writes the other, and they then change places. */
  spare: usize;
  rowBytes: usize;

  @inline row(index: u32): usize {
    return this.rows + index * this.rowBytes;
  }

  @inline flip(): void {
    const written = this.spare;
    this.spare = this.rows;
    this.rows = written;
  }

  @inline clear(first: u32, end: u32): void {
    if (first < end) memory.fill(this.row(first), 0, (end - first) * this.rowBytes);
  }
}

export function scratchTile(rows: u32, rowBytes: usize): Tile {
  const tile = scratchRecord<Tile>();
  const bytes = u64(rows) * rowBytes + STAGGER;
  tile.rows = scratch(2 * bytes);
  tile.spare = tile.rows + usize(bytes);
  tile.rowBytes = rowBytes;
  return tile;
}
