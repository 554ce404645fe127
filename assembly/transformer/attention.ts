// Attention, softmax(scale q kᵀ + biases) v, without the matrix of scores.
//
// A chunk is a band of the queries that share one head of keys and values. It meets those a tile at a time, and each
// query keeps its greatest score so far, the sum of its weights and its weighted sum of values. When the greatest score
// rises, both sums are scaled down to match.
import { TypeCode } from "../abi/core";
import { ScoreStage, ZeroedRows } from "../abi/transformer";
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "../blas/kernel";
import { matrixAt } from "../blas/matrix";
import { packedBytes, packPanels } from "../blas/pack";
import { copyMatrix } from "../copy/copy";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, roundUp, threadsFor } from "../jobs/work";
import { widthOfType } from "../simd/types";
import { Heads, headsAt } from "./heads";
import { addRows, dotRows, scaleRun } from "./rows";
import { addBiases, capScores, greatestScore, hideScores, SCORE_UNIT, weighScores, weightOf } from "./softmax";

const BAND_QUERIES: u32 = 128;
/** From this many queries for a head of keys, tiles are packed for the micro-kernel. Fewer read them where they lie. */
const MANY_QUERIES: u32 = 12;
const PACKED_TILE_KEYS: u32 = 128;
/** These stay in the nearest cache while the queries take turns. */
const DIRECT_TILE_KEYS: u32 = 64;
const SCORE_PITCH: u32 = 4 * PACKED_TILE_KEYS;

@unmanaged
class Attention {
  keyHeads: u32;
  /** The heads of queries that share one of keys. */
  group: u32;
  tokens: u32;
  keys: u32;
  size: u32;
  valueSize: u32;
  y: Heads;
  q: Heads;
  k: Heads;
  v: Heads;
  cacheType: i32;
  biases: Heads;
  scores: Heads;
  stage: ScoreStage;
  zeroedRows: ZeroedRows;
  spans: usize;
  offset: i32;
  isCausal: bool;
  window: i32;
  sinks: usize;
  scale: f32;
  cap: f32;
  packs: bool;
  bandQueries: u32;
}

@unmanaged
class Query {
  /** It sees the keys from `first` up to `end`. */
  first: u32;
  end: u32;
  greatest: f32;
  total: f32;
  /** Its rows of these arrays. */
  y: usize;
  biases: usize;
  scores: usize;
}

@unmanaged
class Band {
  count: u32;
  queries: usize;
  /** A row for each query: scaled, and its weighted sum of values. */
  q: usize;
  sums: usize;
  /** The scores, and then the weights, of a strip of queries for the tile in hand. */
  weights: usize;
  /** The tile in hand, as panels or as rows that are a pitch apart. */
  k: usize;
  v: usize;
  kPitch: isize;
  vPitch: isize;

  @inline query(index: u32): Query {
    return changetype<Query>(this.queries + index * offsetof<Query>());
  }
}

/** Queries go token by token, so that those of a strip see nearly the same keys. */
function beginBand(job: Attention, batch: u32, keyHead: u32, top: u32): Band {
  const band = scratchRecord<Band>();
  const count = min(job.bandQueries, job.tokens * job.group - top);
  band.count = count;
  band.queries = scratch(count * offsetof<Query>());
  band.weights = scratch(TILE_ROWS * SCORE_PITCH);
  band.q = scratch(u64(count) * job.size * 4);
  band.sums = scratch(u64(count) * job.valueSize * 4);
  memory.fill(band.sums, 0, count * job.valueSize * 4);
  const span = job.spans + 8 * batch;
  const offset = job.offset + (job.spans ? load<i32>(span) : 0);
  const keys = job.spans ? min(max(load<i32>(span, 4), 0), i32(job.keys)) : i32(job.keys);
  for (let index: u32 = 0; index < count; index++) {
    const token = (top + index) / job.group;
    const head = keyHead * job.group + ((top + index) % job.group);
    const query = band.query(index);
    const next = max(offset + i32(token) + 1, 0);
    query.end = job.isCausal ? min(next, keys) : keys;
    query.first = min<u32>(max(next - job.window, 0), query.end);
    query.greatest = job.sinks ? load<f32>(job.sinks + 4 * head) : -Infinity;
    query.total = query.greatest === -Infinity ? 0 : 1;
    query.y = job.y.row(batch, head, token);
    query.biases = job.biases.row(batch, head, token);
    query.scores = job.scores.row(batch, head, token);
    scaleRun(job.size, band.q + index * job.size * 4, job.q.row(batch, head, token), job.scale);
  }
  return band;
}

// @inline
function keepScores(job: Attention, stage: ScoreStage, query: Query, start: u32, count: u32, scores: usize): void {
  if (job.stage === stage) memory.copy(query.scores + 4 * start, scores, 4 * count);
}

/** Turns a query's products with `count` keys from `start` on into weights, and brings its sums to their scale. */
function weigh(job: Attention, query: Query, start: u32, count: u32, scores: usize, sums: usize): void {
  const padded = roundUp(count, SCORE_UNIT);
  keepScores(job, ScoreStage.Scaled, query, start, count, scores);
  if (job.cap > 0) capScores(count, scores, job.cap);
  keepScores(job, ScoreStage.Capped, query, start, count, scores);
  if (job.biases.address) addBiases(count, scores, query.biases + 4 * start);
  hideScores(scores, 0, min(max(query.first, start) - start, count));
  hideScores(scores, min(max(query.end, start) - start, count), padded);
  keepScores(job, ScoreStage.Masked, query, start, count, scores);
  keepScores(job, ScoreStage.Probabilities, query, start, count, scores);
  const greatest = greatestScore(padded, scores, query.greatest);
  if (greatest > query.greatest && query.total !== 0) {
    const factor = weightOf(query.greatest - greatest);
    query.total *= factor;
    scaleRun(job.valueSize, sums, sums, factor);
  }
  query.greatest = greatest;
  query.total += weighScores(padded, scores, greatest === -Infinity ? 0 : greatest);
}

/** Makes `count` keys and values the band's tile, in scratch unless they can be used where they lie. */
function takeTile(job: Attention, band: Band, count: u32, k: usize, v: usize): void {
  const type = job.cacheType;
  const width = widthOfType(type);
  if (job.packs) {
    band.k = scratch(packedBytes(job.size, count, 4));
    band.v = scratch(packedBytes(count, job.valueSize, 4));
    band.kPitch = job.size * TILE_ROW_BYTES;
    band.vPitch = count * TILE_ROW_BYTES;
    packPanels(job.size, count, TypeCode.Float32, band.k, matrixAt(type, k, width, job.k.pitch), k);
    packPanels(count, job.valueSize, TypeCode.Float32, band.v, matrixAt(type, v, job.v.pitch, width), v);
  } else if (type !== TypeCode.Float32) {
    band.kPitch = 4 * job.size;
    band.vPitch = 4 * job.valueSize;
    band.k = scratch(u64(count) * band.kPitch);
    band.v = scratch(u64(count) * band.vPitch);
    copyMatrix(count, job.size, TypeCode.Float32, band.k, band.kPitch, 4, type, k, job.k.pitch, width);
    copyMatrix(count, job.valueSize, TypeCode.Float32, band.v, band.vPitch, 4, type, v, job.v.pitch, width);
  } else {
    band.k = k;
    band.v = v;
    band.kPitch = job.k.pitch;
    band.vPitch = job.v.pitch;
  }
}

/** The band's queries meet its tile, which has the keys from `start` up to `end`. */
function meetTile(job: Attention, band: Band, start: u32, end: u32): void {
  const qPitch = 4 * job.size;
  const sumPitch = 4 * job.valueSize;
  const weights = band.weights;
  const strip = job.packs ? TILE_ROWS : 1;
  for (let top: u32 = 0; top < band.count; top += strip) {
    const rows = min(strip, band.count - top);
    const last = job.stage ? end : min(band.query(top + rows - 1).end, end);
    if (last <= start || (!job.stage && band.query(top).first >= end)) continue;
    const count = last - start;
    const q = band.q + top * qPitch;
    const sums = band.sums + top * sumPitch;
    if (job.packs)
      multiplyStrip<f32>(rows, count, job.size, 1, q, qPitch, band.k, band.kPitch, 0, weights, SCORE_PITCH);
    else dotRows(count, job.size, weights, q, band.k, band.kPitch);
    for (let row: u32 = 0; row < rows; row++) {
      weigh(job, band.query(top + row), start, count, weights + row * SCORE_PITCH, sums + row * sumPitch);
    }
    if (job.packs) {
      multiplyStrip<f32>(rows, job.valueSize, count, 1, weights, SCORE_PITCH, band.v, band.vPitch, 1, sums, sumPitch);
    } else {
      addRows(count, job.valueSize, sums, weights, band.v, band.vPitch);
    }
  }
}

function finishQuery(job: Attention, query: Query, sums: usize, spare: usize): void {
  const isZeroed =
    job.zeroedRows === ZeroedRows.Always
      ? !(query.total > 0)
      : job.zeroedRows === ZeroedRows.Masked && query.total === 0;
  if (isZeroed) memory.fill(query.y, 0, 4 * job.valueSize);
  else scaleRun(job.valueSize, query.y, sums, 1 / query.total);
  if (job.stage !== ScoreStage.Probabilities) return;
  if (isZeroed) memory.fill(query.scores, 0, 4 * job.keys);
  for (let start: u32 = 0; !isZeroed && start < job.keys; start += PACKED_TILE_KEYS) {
    const count = min(PACKED_TILE_KEYS, job.keys - start);
    memory.copy(spare, query.scores + 4 * start, 4 * count);
    weighScores(roundUp(count, SCORE_UNIT), spare, query.greatest);
    scaleRun(count, query.scores + 4 * start, spare, 1 / query.total);
  }
}

function attendBand(context: usize, chunk: u32): void {
  const job = changetype<Attention>(context);
  const bands = piecesOf(job.tokens * job.group, job.bandQueries);
  const batch = chunk / bands / job.keyHeads;
  const keyHead = (chunk / bands) % job.keyHeads;
  const band = beginBand(job, batch, keyHead, (chunk % bands) * job.bandQueries);
  const tileKeys = job.packs ? PACKED_TILE_KEYS : DIRECT_TILE_KEYS;
  const end = job.stage ? job.keys : band.query(band.count - 1).end;
  // Tiles begin at the same keys for every band, so that a query's sums do not depend on which band it is in.
  const first: u32 = job.stage ? 0 : band.query(0).first;
  for (let start = first - (first % tileKeys); start < end; start += tileKeys) {
    const mark = scratchMark();
    const count = min(tileKeys, end - start);
    takeTile(job, band, count, job.k.row(batch, keyHead, start), job.v.row(batch, keyHead, start));
    meetTile(job, band, start, start + count);
    releaseScratch(mark);
  }
  for (let index: u32 = 0; index < band.count; index++) {
    finishQuery(job, band.query(index), band.sums + index * job.valueSize * 4, band.weights);
  }
}

/**
 * Each array is `[batch, heads, rows, columns]` with contiguous rows, and comes as its address and three steps in bytes.
 * Only `keys` may be zero among the extents. `k` and `v` are of `cacheType`, and have `keyHeads` heads, each of which
 * serves `group` successive heads of the others. `biases` and `scores` have a column for each key, and may be at zero
 * for none; `scores` is filled at `stage`.
 *
 * Token t is at place `offset + t` among the keys. It sees none after that if `isCausal`, and none that is `window` or
 * more before. `spans` is zero, or has two int32 for each of the batch: a further offset, and how many keys are real.
 * `sinks` is zero, or has for each head one more score, whose value is zeros. A `cap` above zero bounds the products.
 */
export function attend(
  batch: u32,
  keyHeads: u32,
  group: u32,
  tokens: u32,
  keys: u32,
  size: u32,
  valueSize: u32,
  y: usize,
  yBatch: isize,
  yHead: isize,
  yPitch: isize,
  q: usize,
  qBatch: isize,
  qHead: isize,
  qPitch: isize,
  k: usize,
  kBatch: isize,
  kHead: isize,
  kPitch: isize,
  v: usize,
  vBatch: isize,
  vHead: isize,
  vPitch: isize,
  biases: usize,
  biasBatch: isize,
  biasHead: isize,
  biasPitch: isize,
  scores: usize,
  scoreBatch: isize,
  scoreHead: isize,
  scorePitch: isize,
  cacheType: i32,
  stage: ScoreStage,
  zeroedRows: ZeroedRows,
  offset: i32,
  isCausal: bool,
  window: i32,
  spans: usize,
  sinks: usize,
  scale: f32,
  cap: f32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Attention>();
  job.keyHeads = keyHeads;
  job.group = group;
  job.tokens = tokens;
  job.keys = keys;
  job.size = size;
  job.valueSize = valueSize;
  job.y = headsAt(y, yBatch, yHead, yPitch);
  job.q = headsAt(q, qBatch, qHead, qPitch);
  job.k = headsAt(k, kBatch, kHead, kPitch);
  job.v = headsAt(v, vBatch, vHead, vPitch);
  job.biases = headsAt(biases, biasBatch, biasHead, biasPitch);
  job.scores = headsAt(scores, scoreBatch, scoreHead, scorePitch);
  job.cacheType = cacheType;
  job.stage = stage;
  job.zeroedRows = zeroedRows;
  job.offset = offset;
  job.isCausal = isCausal;
  job.window = window;
  job.spans = spans;
  job.sinks = sinks;
  job.scale = scale;
  job.cap = cap;
  const queries = tokens * group;
  const heads = batch * keyHeads;
  const threads = threadsFor(u64(heads) * max(queries, TILE_ROWS) * keys * (u64(size) + valueSize));
  job.packs = queries >= MANY_QUERIES;
  // A query's result depends on the others of its strip at most, and strips are the same in bands of any size.
  job.bandQueries = blockSize(queries, BAND_QUERIES, job.packs ? TILE_ROWS : 1, heads % threads ? threads : 1);
  forEachChunk(attendBand, changetype<usize>(job), heads * piecesOf(queries, job.bandQueries), threads > 1);
  releaseScratch(mark);
}
