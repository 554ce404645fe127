// Transforms every line of an array along one axis, a tile of lines at a time. Lines never mix, and each goes through
// the same arithmetic wherever it lies, so its result depends on neither its neighbours nor the number of threads.
import { TypeCode } from "../abi/core";
import { RealSide } from "../abi/fft";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { axisOf, countOf, locate } from "../jobs/plan";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { splat } from "../simd/lanes";
import { imaginarySigns, splatComplex } from "./complex";
import { keepRealParts, mirror, untangle } from "./real";
import { Tables, transformTile } from "./tables";
import { scratchTile, Tile } from "./tile";
import { gatherComplex, gatherReal, Lines, linesPerVector, scatterComplex, scatterReal } from "./transfer";

/** Short lines are put side by side until a tile has about this many vectors, which stay in the nearest cache. */
const TILE_VECTORS: u32 = 512;
/** Lines that cross memory are taken several at once, so that each visit to memory reads several whole cache lines. */
const CROSSING_VECTORS: u32 = 32;
const LARGEST_CROSSING_TILE: u32 = 32768;
const CHUNK_VECTORS: u32 = 4096;
/** Threads work together on longer lines: one each would multiply the scratch. */
const LONGEST_UNSHARED: u32 = 1 << 20;

const DESTINATION: u8 = 0;
const SOURCE: u8 = 1;

@unmanaged
class Job {
  scale: f64;
  plan: usize;
  tables: Tables;
  realSide: RealSide;
  isInverse: bool;
  length: u32;
  /** The source's real `TypeCode`, or that of its parts. */
  fromType: i32;
  isFromComplex: bool;
  fromLength: u32;
  fromStep: isize;
  toType: i32;
  toLength: u32;
  toStep: isize;
  tileLines: u32;
  chunkLines: u32;
}

/** Fills `rows` rows with the source's elements, cut short or followed by zeros. */
function gather<T>(job: Job, tile: Tile, rows: u32, from: Lines): void {
  const given = min(rows, job.fromLength);
  if (job.isFromComplex) {
    gatherComplex<T>(tile, given, from, from.step, job.isInverse ? imaginarySigns<T>() : splat<T>(0));
    tile.clear(given, rows);
  } else {
    gatherReal<T>(tile, rows, from, given, 1);
  }
}

/** An inverse transform is the forward one between two conjugations. This makes the second, as it scales. */
// @inline
function factorsOf<T>(scale: f64, conjugates: bool): v128 {
  return splatComplex<T>(scale, conjugates ? -scale : scale);
}

function transformComplex<T>(job: Job, tile: Tile, to: Lines, from: Lines): void {
  gather<T>(job, tile, job.length, from);
  transformTile<T>(tile, job.tables);
  scatterComplex<T>(tile, job.length, to, to.step, factorsOf<T>(job.scale, job.isInverse));
}

function transformFromReal<T>(job: Job, tile: Tile, to: Lines, from: Lines): void {
  const tables = job.tables;
  const points = tables.points;
  const perRow = job.length / points;
  gatherReal<T>(tile, points, from, min(job.length, job.fromLength), perRow);
  transformTile<T>(tile, tables);
  if (perRow === 2) {
    memory.copy(tile.row(points), tile.rows, tile.rowBytes);
    untangle<T>(tile, points, tables.twiddle<T>(tables.untanglers));
    keepRealParts<T>(tile, points);
  }
  keepRealParts<T>(tile, 0);
  if (job.toLength === job.length) mirror<T>(tile, job.length);
  scatterComplex<T>(tile, job.toLength, to, to.step, factorsOf<T>(job.scale / perRow, job.isInverse));
}

function transformToReal<T>(job: Job, tile: Tile, to: Lines, from: Lines): void {
  const tables = job.tables;
  const points = tables.points;
  const perRow = job.length / points;
  gather<T>(job, tile, job.length / 2 + 1, from);
  keepRealParts<T>(tile, 0);
  if (perRow === 2) {
    keepRealParts<T>(tile, points);
    untangle<T>(tile, points, tables.twiddle<T>(tables.untanglers));
  } else {
    mirror<T>(tile, points);
  }
  transformTile<T>(tile, tables);
  scatterReal<T>(tile, points, to, perRow, factorsOf<T>(job.scale, true));
}

// @inline
function scratchLines(type: i32, step: isize): Lines {
  const lines = scratchRecord<Lines>();
  lines.type = type;
  lines.step = step;
  return lines;
}

function transformChunk<T>(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  const across = axisOf(job.plan, 0);
  const chunksAcross = piecesOf(across.extent, job.chunkLines);
  const corner = locate(job.plan, 1, chunk / chunksAcross);
  const to = scratchLines(job.toType, job.toStep);
  const from = scratchLines(job.fromType, job.fromStep);
  const rows = max(job.tables.padded + 1, job.realSide === RealSide.Input ? job.toLength : 0);
  const tile = scratchTile(rows, (job.tileLines / linesPerVector<T>()) * 16);

  const mark = scratchMark();
  let line = (chunk % chunksAcross) * job.chunkLines;
  for (const end = line + min(job.chunkLines, across.extent - line); line < end; line += to.count) {
    const addresses = across.advance(corner, line);
    const vectors = max<u32>(min(job.tileLines, end - line) / linesPerVector<T>(), 1);
    tile.rowBytes = vectors * 16;
    to.count = from.count = min(vectors * linesPerVector<T>(), end - line);
    to.address = i32x4.extract_lane(addresses, DESTINATION);
    from.address = i32x4.extract_lane(addresses, SOURCE);
    to.pitch = to.count > 1 ? across.stride(DESTINATION) : 0;
    from.pitch = to.count > 1 ? across.stride(SOURCE) : 0;
    if (job.realSide === RealSide.Input) transformFromReal<T>(job, tile, to, from);
    else if (job.realSide === RealSide.Output) transformToReal<T>(job, tile, to, from);
    else transformComplex<T>(job, tile, to, from);
    releaseScratch(mark);
  }
}

function run<T>(job: Job): void {
  const across = axisOf(job.plan, 0);
  const rows = job.tables.padded;
  const crosses = abs(across.stride(SOURCE)) < abs(job.fromStep) || abs(across.stride(DESTINATION)) < abs(job.toStep);
  const wanted = max(TILE_VECTORS / rows, crosses ? min(CROSSING_VECTORS, LARGEST_CROSSING_TILE / rows) : 1);
  const vectors = min(max<u32>(wanted, 1), piecesOf(across.extent, linesPerVector<T>()));
  job.tileLines = vectors * linesPerVector<T>();
  job.chunkLines = job.tileLines * piecesOf(CHUNK_VECTORS, vectors * rows);
  const chunks = piecesOf(across.extent, job.chunkLines) * countOf(job.plan, 1);
  const isLarge = u64(countOf(job.plan, 0)) * rows >= 2 * CHUNK_VECTORS;
  const spread = isLarge && rows <= LONGEST_UNSHARED;
  forEachChunk(
    (context: usize, chunk: u32) => transformChunk<T>(context, chunk),
    changetype<usize>(job),
    chunks,
    spread,
  );
}

/**
 * `plan` is over the other axes of the destination and the source, which are apart, and `tables` are those of `length`.
 * A source line has `fromLength` elements, perhaps none, and is cut short or followed by zeros. It is complex in the
 * destination's precision, or real of any type, as it must be with `RealSide.Input`. A destination line has `length`
 * elements, or with `RealSide.Input` it may have only `length / 2 + 1`. Steps are in bytes, and the types are those of
 * real elements or of complex ones' parts.
 */
export function transformLines(
  plan: usize,
  tables: usize,
  length: u32,
  realSide: i32,
  isInverse: bool,
  scale: f64,
  toType: i32,
  toLength: u32,
  toStep: i32,
  fromType: i32,
  isFromComplex: bool,
  fromLength: u32,
  fromStep: i32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Job>();
  job.plan = plan;
  job.tables = changetype<Tables>(tables);
  job.length = length;
  job.realSide = realSide;
  job.isInverse = isInverse;
  job.scale = scale;
  job.toType = toType;
  job.toLength = toLength;
  job.toStep = toStep;
  job.fromType = fromType;
  job.isFromComplex = isFromComplex;
  job.fromLength = fromLength;
  job.fromStep = fromStep;
  if (toType === TypeCode.Float64) run<f64>(job);
  else run<f32>(job);
  releaseScratch(mark);
}
