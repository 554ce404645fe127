// Real signals. One of even length `2h` is transformed as `h` complex points, each an even sample and the next odd one.
import { conjugate, splatComplex, timesTwiddle, twiddleBytes } from "./complex";
import { storeRoot } from "./roots";
import { Tile } from "./tile";

// @inline
export function countUntanglers(half: u32): u32 {
  return half / 2 + 1;
}

/** Twiddle `k` is `-i exp(-πi k / half)`. */
export function fillUntanglers<T>(half: u32, twiddles: usize): void {
  for (let index: u32 = 0; index < countUntanglers(half); index++)
    storeRoot<T>(twiddles + index * twiddleBytes<T>(), 2 * index + half, 4 * half);
}

/**
 * Replaces each row `Z[k]`, from 0 to `half` inclusive, with
 *   (Z[k] + conj Z[half - k]) - i exp(-πi k / half) (Z[k] - conj Z[half - k])
 * That turns the spectrum of the paired samples into twice the signal's. Between two conjugations it turns it back.
 */
export function untangle<T>(tile: Tile, half: u32, twiddle: usize): void {
  const rowBytes = tile.rowBytes;
  for (let low = tile.rows, high = tile.row(half); low <= high; high -= 2 * rowBytes, twiddle += twiddleBytes<T>()) {
    const stop = low + rowBytes;
    do {
      const z = v128.load(low);
      const opposite = conjugate<T>(v128.load(high));
      const even = v128.add<T>(z, opposite);
      const odd = timesTwiddle<T>(v128.sub<T>(z, opposite), twiddle);
      v128.store(high, conjugate<T>(v128.sub<T>(even, odd)));
      v128.store(low, v128.add<T>(even, odd));
      low += 16;
      high += 16;
    } while (low < stop);
  }
}

/** Zeroes the imaginary parts of one row, even if they are not finite. */
export function keepRealParts<T>(tile: Tile, row: u32): void {
  const isReal = v128.ne<T>(splatComplex<T>(1, 0), splatComplex<T>(0, 0));
  for (let at = tile.row(row); at < tile.row(row + 1); at += 16) v128.store(at, v128.and(v128.load(at), isReal));
}

/** Completes the spectrum of a real signal from its first half: row `length - k` is the conjugate of row `k`. */
export function mirror<T>(tile: Tile, length: u32): void {
  const rowBytes = tile.rowBytes;
  for (let low = tile.row(1), high = tile.row(length - 1); low < high; high -= 2 * rowBytes) {
    for (const stop = low + rowBytes; low < stop; low += 16, high += 16) v128.store(high, conjugate<T>(v128.load(low)));
  }
}
