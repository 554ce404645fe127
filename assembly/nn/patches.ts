// The patches of a convolution, as the right-hand matrix of a product. Column `j` has the element at
// `origins[j] + offsets[k]` in row `k`; both tables hold 32-bit words.
import { TILE_ROW_BYTES } from "../blas/kernel";
import { loadAlternate } from "../simd/access";

/** Writes one column, with its elements `pitch` bytes apart. */
export function gatherPatch<T>(depth: u32, to: usize, pitch: usize, origin: usize, offsets: usize): void {
  for (const end = offsets + depth * 4; offsets < end; offsets += 4, to += pitch) {
    store<T>(to, load<T>(origin + load<u32>(offsets)));
  }
}

/** Whether the four origins at `origins` go up from `first` in steps of `step`. */
// @inline
function ascend(origins: usize, first: usize, step: i32): bool {
  const expected = i32x4.add(i32x4.splat(first), i32x4(0, step, 2 * step, 3 * step));
  return i32x4.all_true(i32x4.eq(v128.load(origins), expected));
}

function packHalf(depth: u32, to: usize, origins: usize, offsets: usize): void {
  const end = offsets + depth * 4;
  const first = load<u32>(origins);
  if (ascend(origins, first, 4)) {
    for (; offsets < end; offsets += 4, to += TILE_ROW_BYTES) v128.store(to, v128.load(first + load<u32>(offsets)));
  } else if (ascend(origins, first, 8)) {
    for (; offsets < end; offsets += 4, to += TILE_ROW_BYTES) v128.store(to, loadAlternate(first + load<u32>(offsets)));
  } else {
    const second = load<u32>(origins, 4);
    const third = load<u32>(origins, 8);
    const fourth = load<u32>(origins, 12);
    for (; offsets < end; offsets += 4, to += TILE_ROW_BYTES) {
      const offset = load<u32>(offsets);
      const pair = v128.load32_lane(second + offset, v128.load32_zero(first + offset), 1);
      v128.store(to, v128.load32_lane(fourth + offset, v128.load32_lane(third + offset, pair, 2), 3));
    }
  }
}

function packPanel(depth: u32, to: usize, origins: usize, offsets: usize): void {
  const low = load<u32>(origins);
  const high = load<u32>(origins, 16);
  if (ascend(origins, low, 4) && ascend(origins + 16, high, 4)) {
    for (const end = offsets + depth * 4; offsets < end; offsets += 4, to += TILE_ROW_BYTES) {
      const offset = load<u32>(offsets);
      v128.store(to, v128.load(low + offset));
      v128.store(to, v128.load(high + offset), 16);
    }
  } else {
    packHalf(depth, to, origins, offsets);
    packHalf(depth, to + 16, origins + 16, offsets);
  }
}

/** Writes panels for the micro-kernel. `origins` is filled up to a whole panel. Reads only the elements named. */
export function packPatches<T>(depth: u32, columns: u32, to: usize, origins: usize, offsets: usize): void {
  const across = TILE_ROW_BYTES / sizeof<T>();
  for (let column: u32 = 0; column < columns; column += across, origins += across * 4, to += depth * TILE_ROW_BYTES) {
    if (sizeof<T>() === 4) {
      packPanel(depth, to, origins, offsets);
    } else {
      for (let lane: u32 = 0; lane < across; lane++) {
        gatherPatch<T>(depth, to + lane * sizeof<T>(), TILE_ROW_BYTES, load<u32>(origins + lane * 4), offsets);
      }
    }
  }
}
