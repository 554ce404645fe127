// The distance from each of one set of points to each of another. Coordinates are subtracted first: by way of a matrix
// product, near points would lose all their digits.
import { TypeCode } from "../abi/core";
import { Distance } from "../abi/distance";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { maximum, multiplyAdd, splat, splatEither } from "../simd/lanes";
import { power } from "../simd/power";

/** The second set of points is packed in panels: this many bytes of each coordinate in turn. */
const PANEL_BYTES = 64;
/** A chunk is this many points of the first set against about so many bytes of the second, which stay in the cache. */
const CHUNK_ROWS: u32 = 32;
const CHUNK_BYTES: u32 = 16384;

@unmanaged
class Pairs {
  type: i32;
  distance: Distance;
  p: f64;
  to: usize;
  points: usize;
  rows: u32;
  panels: usize;
  columns: u32;
  dimensions: u32;
  panelsInChunk: u32;
}

// @inline
function fold<T>(distance: Distance, totals: v128, x: v128, y: v128): v128 {
  if (distance === Distance.CountUnequal) return v128.add<T>(totals, v128.and(v128.ne<T>(x, y), splat<T>(1)));
  const difference = v128.sub<T>(x, y);
  if (distance === Distance.SumOfSquares) return multiplyAdd<T>(difference, difference, totals);
  if (distance === Distance.Greatest) return maximum<T>(totals, v128.abs<T>(difference));
  return v128.add<T>(totals, v128.abs<T>(difference));
}

/** Folds the differences of one point from a panel's. `distance` is a constant wherever this is inlined. */
// @inline
function foldPanel<T>(distance: Distance, to: usize, point: usize, panel: usize, dimensions: u32): void {
  let totals0 = splat<T>(0);
  let totals1 = totals0;
  let totals2 = totals0;
  let totals3 = totals0;
  for (const end = point + dimensions * sizeof<T>(); point < end; point += sizeof<T>(), panel += PANEL_BYTES) {
    const x = v128.load_splat<T>(point);
    totals0 = fold<T>(distance, totals0, x, v128.load(panel));
    totals1 = fold<T>(distance, totals1, x, v128.load(panel, 16));
    totals2 = fold<T>(distance, totals2, x, v128.load(panel, 32));
    totals3 = fold<T>(distance, totals3, x, v128.load(panel, 48));
  }
  v128.store(to, totals0);
  v128.store(to, totals1, 16);
  v128.store(to, totals2, 32);
  v128.store(to, totals3, 48);
}

function raise<T>(x: v128, exponent: f64): v128 {
  if (exponent === 2) return v128.mul<T>(x, x);
  return exponent === 0.5 ? v128.sqrt<T>(x) : power<T>(x, splat<T>(exponent));
}

/** The p-norms for one vector of a panel. The differences are divided by the greatest, so no power leaves the range. */
function scaledNorms<T>(p: f64, point: usize, others: usize, dimensions: u32): v128 {
  let greatest = splat<T>(0);
  for (let axis: u32 = 0; axis < dimensions; axis++) {
    const x = v128.load_splat<T>(point + axis * sizeof<T>());
    greatest = fold<T>(Distance.Greatest, greatest, x, v128.load(others + axis * PANEL_BYTES));
  }
  const isOrdinary = v128.and(v128.gt<T>(greatest, splat<T>(0)), v128.lt<T>(greatest, splat<T>(Infinity)));
  if (!v128.any_true(isOrdinary)) return greatest;
  let totals = splat<T>(0);
  for (let axis: u32 = 0; axis < dimensions; axis++) {
    const x = v128.load_splat<T>(point + axis * sizeof<T>());
    const size = v128.abs<T>(v128.sub<T>(x, v128.load(others + axis * PANEL_BYTES)));
    totals = v128.add<T>(totals, raise<T>(v128.div<T>(size, greatest), p));
  }
  return v128.bitselect(v128.mul<T>(raise<T>(totals, 1 / p), greatest), greatest, isOrdinary);
}

/** Turns a panel's sums of squares into their roots. One that may have overflowed or vanished is worked out again. */
// @inline
function takeRoots<T>(to: usize, point: usize, panel: usize, dimensions: u32): void {
  for (let at = 0; at < PANEL_BYTES; at += 16) {
    const squares = v128.load(to + at);
    const isSound = v128.and(
      v128.ge<T>(squares, splatEither<T>(1e-28, 1e-280)),
      v128.lt<T>(squares, splat<T>(Infinity)),
    );
    let roots = v128.sqrt<T>(squares);
    if (!i32x4.all_true(isSound))
      roots = v128.bitselect(roots, scaledNorms<T>(2, point, panel + at, dimensions), isSound);
    v128.store(to + at, roots);
  }
}

// @inline
function measurePanel<T>(job: Pairs, to: usize, point: usize, panel: usize): void {
  const distance = job.distance;
  const dimensions = job.dimensions;
  if (distance === Distance.SumOfSquares || distance === Distance.Euclidean) {
    foldPanel<T>(Distance.SumOfSquares, to, point, panel, dimensions);
    if (distance === Distance.Euclidean) takeRoots<T>(to, point, panel, dimensions);
  } else if (distance === Distance.SumOfMagnitudes)
    foldPanel<T>(Distance.SumOfMagnitudes, to, point, panel, dimensions);
  else if (distance === Distance.Greatest) foldPanel<T>(Distance.Greatest, to, point, panel, dimensions);
  else if (distance === Distance.CountUnequal) foldPanel<T>(Distance.CountUnequal, to, point, panel, dimensions);
  else {
    for (let at = 0; at < PANEL_BYTES; at += 16)
      v128.store(to + at, scaledNorms<T>(job.p, point, panel + at, dimensions));
  }
}

function measureBlock<T>(job: Pairs, chunk: u32): void {
  const width: u32 = PANEL_BYTES / sizeof<T>();
  const bands = piecesOf(job.rows, CHUNK_ROWS);
  const firstRow = (chunk % bands) * CHUNK_ROWS;
  const firstColumn = (chunk / bands) * job.panelsInChunk * width;
  const endColumn = min(job.columns, firstColumn + job.panelsInChunk * width);
  const spare = scratch(PANEL_BYTES);
  for (let row = firstRow; row < min(job.rows, firstRow + CHUNK_ROWS); row++) {
    const point = job.points + row * job.dimensions * sizeof<T>();
    for (let column = firstColumn; column < endColumn; column += width) {
      const to = job.to + (row * job.columns + column) * sizeof<T>();
      const count = min(width, endColumn - column);
      measurePanel<T>(job, count < width ? spare : to, point, job.panels + column * job.dimensions * sizeof<T>());
      if (count === width) continue;
      for (let at: u32 = 0; at < count * sizeof<T>(); at += sizeof<T>()) store<T>(to + at, load<T>(spare + at));
    }
  }
}

function measureChunk(context: usize, chunk: u32): void {
  const job = changetype<Pairs>(context);
  if (job.type === TypeCode.Float64) measureBlock<f64>(job, chunk);
  else measureBlock<f32>(job, chunk);
}

/** Lays packed points out in panels, in scratch. The last point fills what is left of the last panel. */
function packPanels<T>(points: usize, count: u32, dimensions: u32): usize {
  const width: u32 = PANEL_BYTES / sizeof<T>();
  const slots = piecesOf(count, width) * width;
  const panels = scratch(u64(slots) * dimensions * sizeof<T>());
  for (let slot: u32 = 0; slot < slots; slot++) {
    const from = points + min(slot, count - 1) * dimensions * sizeof<T>();
    const to = panels + (slot / width) * dimensions * PANEL_BYTES + (slot % width) * sizeof<T>();
    for (let axis: u32 = 0; axis < dimensions; axis++)
      store<T>(to + axis * PANEL_BYTES, load<T>(from + axis * sizeof<T>()));
  }
  return panels;
}

function measureAll<T>(job: Pairs, others: usize): void {
  job.panels = packPanels<T>(others, job.columns, job.dimensions);
  job.panelsInChunk = CHUNK_BYTES / PANEL_BYTES / max<u32>(job.dimensions, 1) + 1;
  const columnsInChunk = job.panelsInChunk * (PANEL_BYTES / sizeof<T>());
  const chunks = piecesOf(job.rows, CHUNK_ROWS) * piecesOf(job.columns, columnsInChunk);
  const work = u64(job.rows) * job.columns * job.dimensions;
  forEachChunk(measureChunk, changetype<usize>(job), chunks, work >= 65536);
}

/**
 * Writes the `rows` × `columns` distances from `points` to `others`, whose rows have `dimensions` coordinates. All three
 * are packed in row-major order as `type`, float64 or float32, and `to` is not empty and apart from the rest.
 */
export function pairDistances(
  type: i32,
  distance: i32,
  p: f64,
  to: usize,
  points: usize,
  rows: u32,
  others: usize,
  columns: u32,
  dimensions: u32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Pairs>();
  job.type = type;
  job.distance = distance;
  job.p = p;
  job.to = to;
  job.points = points;
  job.rows = rows;
  job.columns = columns;
  job.dimensions = dimensions;
  if (type === TypeCode.Float64) measureAll<f64>(job, others);
  else measureAll<f32>(job, others);
  releaseScratch(mark);
}
