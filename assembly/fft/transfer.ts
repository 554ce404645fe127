// Moves lines of an array into a tile, and back. A tile of `f32` has an even number of lines, or one line twice.
import { copyMatrix } from "../copy/copy";
import { splat } from "../simd/lanes";
import { floatTypeOf } from "../simd/types";
import { Tile } from "./tile";

/** Some lines of an array. Strides are in bytes. */
@unmanaged
export class Lines {
  /** The `TypeCode` of real elements, or of the parts of complex ones. */
  type: i32;
  address: usize;
  count: u32;
  /** From one line to the next, or zero if there is only one. */
  pitch: isize;
  /** From one element to the next. */
  step: isize;
}

/** How many lines share a vector. */
// @inline
export function linesPerVector<T>(): u32 {
  return 8 / u32(sizeof<T>());
}

/** Flips the bits in `signs` as it copies `count` vectors, each from a line and, for `f32`, the one `pitch` further on. */
// @inline
function gatherRun<T>(
  count: u32,
  to: usize,
  toStep: usize,
  from: usize,
  fromStep: isize,
  pitch: isize,
  signs: v128,
): void {
  for (const end = to + count * toStep; to !== end; to += toStep, from += fromStep) {
    const z = sizeof<T>() === 8 ? v128.load(from) : v128.load64_lane(from + pitch, v128.load64_zero(from), 1);
    v128.store(to, v128.xor(z, signs));
  }
}

/** Adding zero turns the -0 that a conjugation leaves into 0. */
// @inline
function finished<T>(z: v128, factors: v128): v128 {
  return v128.add<T>(v128.mul<T>(z, factors), splat<T>(0));
}

// @inline
function scatterRun<T>(
  count: u32,
  to: usize,
  toStep: isize,
  pitch: isize,
  from: usize,
  fromStep: usize,
  factors: v128,
): void {
  for (const end = from + count * fromStep; from !== end; to += toStep, from += fromStep) {
    const z = finished<T>(v128.load(from), factors);
    if (sizeof<T>() === 8) {
      v128.store(to, z);
    } else {
      v128.store64_lane(to, z, 0);
      v128.store64_lane(to + pitch, z, 1);
    }
  }
}

/** Whether memory is better gone through a row at a time than a line at a time. */
// @inline
function goesByRows(tile: Tile, lines: Lines, step: isize): bool {
  return tile.rowBytes > 16 && abs(lines.pitch) < abs(step);
}

/** Fills `rows` rows from complex numbers of `T` that are `step` bytes apart, and flips the bits in `signs`. */
export function gatherComplex<T>(tile: Tile, rows: u32, lines: Lines, step: isize, signs: v128): void {
  const vectors = u32(tile.rowBytes / 16);
  const pitch = lines.pitch;
  const across = pitch * linesPerVector<T>();
  if (goesByRows(tile, lines, step)) {
    for (let row: u32 = 0; row < rows; row++)
      gatherRun<T>(vectors, tile.row(row), 16, lines.address + row * step, across, pitch, signs);
  } else {
    for (let vector: u32 = 0; vector < vectors; vector++)
      gatherRun<T>(rows, tile.rows + vector * 16, tile.rowBytes, lines.address + vector * across, step, pitch, signs);
  }
}

/** Writes `rows` rows, with their parts multiplied by `factors`, as complex numbers that are `step` bytes apart. */
export function scatterComplex<T>(tile: Tile, rows: u32, lines: Lines, step: isize, factors: v128): void {
  const vectors = u32(tile.rowBytes / 16);
  const pitch = lines.pitch;
  const across = pitch * linesPerVector<T>();
  if (goesByRows(tile, lines, step)) {
    for (let row: u32 = 0; row < rows; row++)
      scatterRun<T>(vectors, lines.address + row * step, across, pitch, tile.row(row), 16, factors);
  } else {
    for (let vector: u32 = 0; vector < vectors; vector++)
      scatterRun<T>(
        rows,
        lines.address + vector * across,
        step,
        pitch,
        tile.rows + vector * 16,
        tile.rowBytes,
        factors,
      );
  }
}

/** How many of `samples` go to the part `part` of rows that take `perRow` each. */
// @inline
function samplesInPart(samples: u32, perRow: u32, part: u32): u32 {
  return (samples + perRow - 1 - part) / perRow;
}

/**
 * Fills `rows` rows from `samples` real numbers of any type, and with zeros after them. With a `perRow` of one they are the
 * real parts, and with two they are real and imaginary parts in turn.
 */
export function gatherReal<T>(tile: Tile, rows: u32, lines: Lines, samples: u32, perRow: u32): void {
  const step = lines.step;
  if (perRow === 2 && samples % 2 === 0 && lines.type === floatTypeOf<T>() && step === sizeof<T>()) {
    gatherComplex<T>(tile, samples / 2, lines, 2 * step, splat<T>(0));
    tile.clear(samples / 2, rows);
    return;
  }
  tile.clear(0, rows);
  const columns = max(lines.count, linesPerVector<T>());
  for (let part: u32 = 0; part < min(perRow, samples); part++) {
    const to = tile.rows + part * sizeof<T>();
    const from = lines.address + part * step;
    const count = samplesInPart(samples, perRow, part);
    copyMatrix(
      count,
      columns,
      floatTypeOf<T>(),
      to,
      tile.rowBytes,
      2 * sizeof<T>(),
      lines.type,
      from,
      perRow * step,
      lines.pitch,
    );
  }
}

/** Writes `perRow` real numbers from each of `rows` rows, with the parts multiplied by `factors`. It spoils the tile. */
export function scatterReal<T>(tile: Tile, rows: u32, lines: Lines, perRow: u32, factors: v128): void {
  const step = lines.step;
  if (perRow === 2 && step === sizeof<T>()) {
    scatterComplex<T>(tile, rows, lines, 2 * step, factors);
    return;
  }
  for (let at = tile.rows, end = tile.row(rows); at < end; at += 16)
    v128.store(at, finished<T>(v128.load(at), factors));
  for (let part: u32 = 0; part < perRow; part++) {
    const to = lines.address + part * step;
    const from = tile.rows + part * sizeof<T>();
    copyMatrix(
      rows,
      lines.count,
      lines.type,
      to,
      perRow * step,
      lines.pitch,
      lines.type,
      from,
      tile.rowBytes,
      2 * sizeof<T>(),
    );
  }
}
