// Bluestein's algorithm, for lengths with a large prime factor. With the chirp `c[j] = exp(-πi j² / n)`,
//   X[k] = c[k] · Σⱼ (x[j] c[j]) · conj c[k - j]
// which is a convolution, and is done by transforms of a smooth length of at least `2n - 1`.
import { splat } from "../simd/lanes";
import { conjugate, imaginarySigns, splatComplex, storeTwiddle, timesTwiddle, twiddleBytes } from "./complex";
import { storeRoot } from "./roots";
import { runPasses } from "./stockham";
import { scratchTile, Tile } from "./tile";

/** The least `odd · 2^k` that the convolution fits in. */
function paddedWith(odd: u32, length: u32): u32 {
  let padded = odd;
  while (padded < 2 * length - 1) padded *= 2;
  return padded;
}

/** Passes of three and five cost more for what they do than those of eight, so it has few of them. */
export function paddedLengthOf(length: u32): u32 {
  return min(min(paddedWith(1, length), paddedWith(3, length)), min(paddedWith(5, length), paddedWith(25, length)));
}

/** Multiplies each of `count` rows by its twiddle, having first flipped the bits in `signs`. */
function multiplyRows<T>(tile: Tile, count: u32, signs: v128, twiddle: usize): void {
  const rowBytes = tile.rowBytes;
  const end = tile.row(count);
  for (let at = tile.rows; at < end; twiddle += twiddleBytes<T>()) {
    const stop = at + rowBytes;
    do {
      v128.store(at, timesTwiddle<T>(v128.xor(v128.load(at), signs), twiddle));
      at += 16;
    } while (at < stop);
  }
}

/** Writes `length` twiddles of the chirp, and `padded` of the filter: the conjugate spectrum of its conjugate, scaled. */
export function fillChirp<T>(length: u32, padded: u32, twiddles: usize, chirp: usize, filter: usize): void {
  const tile = scratchTile(padded, 16);
  tile.clear(0, padded);
  for (let index: u32 = 0; index < length; index++) {
    const twiddle = chirp + index * twiddleBytes<T>();
    storeRoot<T>(twiddle, u32((u64(index) * index) % (2 * length)), 2 * length);
    const tap = conjugate<T>(timesTwiddle<T>(splatComplex<T>(1, 0), twiddle));
    v128.store(tile.row(index), tap);
    if (index > 0) v128.store(tile.row(padded - index), tap);
  }
  runPasses<T>(tile, padded, twiddles);
  for (let index: u32 = 0; index < padded; index++) {
    const re = f64(load<T>(tile.row(index)));
    const im = f64(load<T>(tile.row(index), sizeof<T>()));
    storeTwiddle<T>(filter + index * twiddleBytes<T>(), re / padded, -im / padded);
  }
}

/** Replaces the first `length` of the tile's `padded` rows with their forward transform. */
export function convolveWithChirp<T>(
  tile: Tile,
  length: u32,
  padded: u32,
  twiddles: usize,
  chirp: usize,
  filter: usize,
): void {
  multiplyRows<T>(tile, length, splat<T>(0), chirp);
  tile.clear(length, padded);
  runPasses<T>(tile, padded, twiddles);
  // The inverse transform is the forward one between two conjugations.
  multiplyRows<T>(tile, padded, imaginarySigns<T>(), filter);
  runPasses<T>(tile, padded, twiddles);
  multiplyRows<T>(tile, length, imaginarySigns<T>(), chirp);
}
