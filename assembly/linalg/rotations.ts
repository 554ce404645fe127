// Plane rotations of the rows of a square matrix. They are queued, and then applied a strip of columns at a time: the
// strip stays in cache through thousands of them, and threads can take a strip each.
import { copyBytes } from "../copy/run";
import { scratch, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { get, set, swapRuns, twoToThe } from "./dense";

const STRIP_BYTES: u32 = 64;
/** Rotations queued for each row. The cost of copying a strip is shared among them. */
const QUEUED_PER_ROW: u32 = 48;
/** Up to this size rotations are applied as they come. */
const QUEUE_ABOVE: u32 = 6;
const SPREAD_FROM_SIZE: u32 = 64;

@unmanaged
class Rotation {
  cosine: f64;
  sine: f64;
  /** Offsets of the two rows in a strip. */
  first: usize;
  second: usize;
}

/** A packed matrix whose rows are being rotated. With a `matrix` of zero, all is ignored. */
@unmanaged
export class Basis {
  size: u32;
  matrix: usize;
  queue: usize;
  end: usize;
  limit: usize;
}

export function basisOf(size: u32, matrix: usize): Basis {
  const basis = scratchRecord<Basis>();
  const bytes = matrix && size > QUEUE_ABOVE ? size * QUEUED_PER_ROW * offsetof<Rotation>() : 0;
  basis.size = size;
  basis.matrix = matrix;
  basis.queue = scratch(bytes);
  basis.end = basis.queue;
  basis.limit = basis.queue + bytes;
  return basis;
}

/** The length of (x, y), for magnitudes that are not far above one. */
// @inline
export function hypotenuse(x: f64, y: f64): f64 {
  const squares = x * x + y * y;
  if (squares > 1e-280) return sqrt(squares);
  x *= twoToThe(600);
  y *= twoToThe(600);
  return sqrt(x * x + y * y) * twoToThe(-600);
}

/** Stores the first row's new elements, and returns the second's. */
// @inline
function rotatePair(x: v128, first: usize, second: usize, cosine: v128, sine: v128): v128 {
  const y = v128.load(second);
  v128.store(first, f64x2.add(f64x2.mul(cosine, x), f64x2.mul(sine, y)));
  return f64x2.sub(f64x2.mul(cosine, y), f64x2.mul(sine, x));
}

/** In a sweep each rotation's second row is the next one's first, so it stays in registers from one to the next. */
function rotateStrip(strip: usize, queue: usize, end: usize): void {
  while (queue !== end) {
    let row = strip + changetype<Rotation>(queue).first;
    let x0 = v128.load(row);
    let x1 = v128.load(row, 16);
    let x2 = v128.load(row, 32);
    let x3 = v128.load(row, 48);
    do {
      const rotation = changetype<Rotation>(queue);
      const cosine = f64x2.splat(rotation.cosine);
      const sine = f64x2.splat(rotation.sine);
      const next = strip + rotation.second;
      x0 = rotatePair(x0, row, next, cosine, sine);
      x1 = rotatePair(x1, row + 16, next + 16, cosine, sine);
      x2 = rotatePair(x2, row + 32, next + 32, cosine, sine);
      x3 = rotatePair(x3, row + 48, next + 48, cosine, sine);
      row = next;
      queue += offsetof<Rotation>();
    } while (queue !== end && strip + changetype<Rotation>(queue).first === row);
    v128.store(row, x0);
    v128.store(row, x1, 16);
    v128.store(row, x2, 32);
    v128.store(row, x3, 48);
  }
}

function flushStrip(context: usize, chunk: u32): void {
  const basis = changetype<Basis>(context);
  const size = basis.size;
  const pitch = size * 8;
  const columns = basis.matrix + chunk * STRIP_BYTES;
  const bytes = min(STRIP_BYTES, pitch - chunk * STRIP_BYTES);
  const strip = scratch(size * STRIP_BYTES);
  if (bytes < STRIP_BYTES) memory.fill(strip, 0, size * STRIP_BYTES);
  for (let row: u32 = 0; row < size; row++) copyBytes(strip + row * STRIP_BYTES, columns + row * pitch, bytes);
  rotateStrip(strip, basis.queue, basis.end);
  for (let row: u32 = 0; row < size; row++) copyBytes(columns + row * pitch, strip + row * STRIP_BYTES, bytes);
}

/** Brings the matrix up to date. */
export function flush(basis: Basis): void {
  if (basis.end === basis.queue) return;
  forEachChunk(
    flushStrip,
    changetype<usize>(basis),
    piecesOf(basis.size * 8, STRIP_BYTES),
    basis.size >= SPREAD_FROM_SIZE,
  );
  basis.end = basis.queue;
}

/** Row `first` becomes `cosine` of itself plus `sine` of row `second`, which becomes `cosine` of itself less `sine` of it. */
export function rotate(basis: Basis, first: u32, second: u32, cosine: f64, sine: f64): void {
  const size = basis.size;
  if (!basis.matrix) return;
  if (size <= QUEUE_ABOVE) {
    for (let column: u32 = 0; column < size; column++) {
      const x = get(basis.matrix, first * size + column);
      const y = get(basis.matrix, second * size + column);
      set(basis.matrix, first * size + column, cosine * x + sine * y);
      set(basis.matrix, second * size + column, cosine * y - sine * x);
    }
    return;
  }
  const rotation = changetype<Rotation>(basis.end);
  rotation.cosine = cosine;
  rotation.sine = sine;
  rotation.first = first * STRIP_BYTES;
  rotation.second = second * STRIP_BYTES;
  basis.end += offsetof<Rotation>();
  if (basis.end === basis.limit) flush(basis);
}

/** Sorts `values`, taking the rows of two packed square matrices along. Either matrix may be zero. */
export function sortWithRows(size: u32, values: usize, descending: bool, one: usize, other: usize): void {
  const sign: f64 = descending ? -1 : 1;
  for (let place: u32 = 0; place + 1 < size; place++) {
    let best = place;
    for (let index = place + 1; index < size; index++)
      if (sign * get(values, index) < sign * get(values, best)) best = index;
    if (best === place) continue;
    swapRuns(1, values + place * 8, values + best * 8);
    if (one) swapRuns(size, one + place * size * 8, one + best * size * 8);
    if (other) swapRuns(size, other + place * size * 8, other + best * size * 8);
  }
}
