// The right-hand matrix of a product, laid out in the order in which the micro-kernel reads it.
import { copyMatrix } from "../copy/copy";
import { widthOfType } from "../simd/types";
import { TILE_ROW_BYTES } from "./kernel";
import { Matrix } from "./matrix";

/** The bytes that `packPanels` writes. */
// @inline
export function packedBytes(depth: u32, columns: u32, width: usize): u64 {
  return u64(depth) * ((u64(columns) * width + TILE_ROW_BYTES - 1) & ~u64(TILE_ROW_BYTES - 1));
}

/** Takes rows in pairs: both the reads and the writes then use whole cache lines. */
function packRows(depth: u32, panels: u32, to: usize, from: usize, pitch: isize): void {
  const panelBytes = depth * TILE_ROW_BYTES;
  for (let row: u32 = 0; row < depth; row += 2) {
    const first = min(row, max<u32>(depth, 2) - 2);
    const below = depth > 1 ? pitch : 0;
    const next: usize = depth > 1 ? TILE_ROW_BYTES : 0;
    let source = from + first * pitch;
    let target = to + first * TILE_ROW_BYTES;
    for (let panel: u32 = 0; panel < panels; panel++, source += TILE_ROW_BYTES, target += panelBytes) {
      v128.store(target, v128.load(source));
      v128.store(target, v128.load(source, 16), 16);
      v128.store(target + next, v128.load(source + below));
      v128.store(target + next, v128.load(source + below, 16), 16);
    }
  }
}

/**
 * Casts `depth` by `columns` elements of `b`, from the one at `from`, to `type`, and writes them as panels. A panel is
 * `depth` rows of `TILE_ROW_BYTES`; the last is padded with zeros. Constant weights need packing only once.
 */
export function packPanels(depth: u32, columns: u32, type: i32, to: usize, b: Matrix, from: usize): void {
  const width = widthOfType(type);
  const across = u32(TILE_ROW_BYTES / width);
  const panelBytes = depth * TILE_ROW_BYTES;
  let panel: u32 = 0;
  if (b.hasRowsOf(type, width)) {
    panel = columns / across;
    packRows(depth, panel, to, from, b.row);
  }
  for (; panel * across < columns; panel++) {
    const target = to + panel * panelBytes;
    const count = min(across, columns - panel * across);
    if (count < across) memory.fill(target, 0, panelBytes);
    const source = from + panel * across * b.column;
    copyMatrix(depth, count, type, target, TILE_ROW_BYTES, width, b.type, source, b.row, b.column);
  }
}
