// Reflections I - τvvᵀ, acting on rows. The first element of v is one and is not stored. In a matrix of reflections,
// the j-th lies in row j from the diagonal on. Signs are chosen as in LAPACK.
import { TypeCode } from "../abi/core";
import { gemm } from "../blas/gemm";
import { axpy, dot } from "../blas/vector";
import { releaseScratch, scratchMark } from "../heap/scratch";
import { get, LEAF, multiplyRun, scratchMatrix, set, subtractProduct, twoToThe } from "./dense";

/** Reflections applied together, as two products. */
const GROUP: u32 = 32;

/** Finds the reflection that takes `x` to (β, 0, …), replaces `x` with β and the rest of v, and returns τ. */
export function makeReflection(length: u32, x: usize): f64 {
  const original = load<f64>(x);
  let tail = dot<f64>(length - 1, x + 8, x + 8);
  let scale: f64 = 1;
  const squares = original * original + tail;
  if (squares < 1e-200 || squares > 1e200) {
    scale = twoToThe(squares < 1 ? 600 : -600);
    multiplyRun(length - 1, x + 8, scale);
    tail = dot<f64>(length - 1, x + 8, x + 8);
  }
  if (tail === 0) return 0;
  const head = original * scale;
  const beta = -copysign(sqrt(head * head + tail), head);
  multiplyRun(length - 1, x + 8, 1 / (head - beta));
  store<f64>(x, beta / scale);
  return (beta - head) / beta;
}

export function reflectRows(length: u32, v: usize, tau: f64, rows: u32, x: usize, pitch: isize): void {
  if (tau === 0) return;
  for (; rows > 0; rows--, x += pitch) {
    const projection = tau * (load<f64>(x) + dot<f64>(length - 1, v + 8, x + 8));
    store<f64>(x, load<f64>(x) - projection);
    axpy<f64>(length - 1, -projection, v + 8, x + 8);
  }
}

/** Applies `count` reflections to `rows` rows of `x`: the first one first, or with `backward` the last one first. */
function reflectByGroup(
  count: u32,
  length: u32,
  v: usize,
  taus: usize,
  backward: bool,
  rows: u32,
  x: usize,
  pitch: isize,
): void {
  if (rows <= LEAF || length <= GROUP) {
    for (let step: u32 = 0; step < count; step++) {
      const j = backward ? count - 1 - step : step;
      reflectRows(length - j, v + j * (pitch + 8), get(taus, j), rows, x + j * 8, pitch);
    }
    return;
  }
  const mark = scratchMark();
  const whole = scratchMatrix(count, length);
  const gram = scratchMatrix(count, count);
  const projections = scratchMatrix(rows, count);
  const long = length * 8;
  const short = count * 8;
  for (let place: u32 = 0; place < count; place++) {
    const j = backward ? count - 1 - place : place;
    const row = whole + place * long;
    memory.fill(row, 0, j * 8);
    memory.copy(row + j * 8, v + j * (pitch + 8), long - j * 8);
    set(row, j, 1);
  }
  gemm(TypeCode.Float64, count, count, length, 1, whole, long, 8, whole, 8, long, 0, gram, short, 8);
  gemm(TypeCode.Float64, rows, count, length, 1, x, pitch, 8, whole, 8, long, 0, projections, short, 8);
  // A reflection sees a row as the earlier ones left it, which follows from the projections and the Gram matrix.
  for (let place: u32 = 0; place < count; place++) {
    const tau = get(taus, backward ? count - 1 - place : place);
    for (let left = rows, row = projections; left > 0; left--, row += short) {
      set(row, place, tau * (get(row, place) - dot<f64>(place, row, gram + place * short)));
    }
  }
  subtractProduct(rows, length, count, projections, short, 8, whole, long, x, pitch);
  releaseScratch(mark);
}

function factorByGroups(group: u32, rows: u32, length: u32, a: usize, pitch: isize, taus: usize): void {
  const total = min(rows, length);
  for (let first: u32 = 0; first < total; first += group) {
    const count = min(group, total - first);
    const corner = a + first * (pitch + 8);
    const rest = rows - first - count;
    if (group === 1) set(taus, first, makeReflection(length - first, corner));
    else factorByGroups(group > LEAF ? LEAF : 1, count, length - first, corner, pitch, taus + first * 8);
    if (count === 1) reflectRows(length - first, corner, get(taus, first), rest, corner + pitch, pitch);
    else reflectByGroup(count, length - first, corner, taus + first * 8, false, rest, corner + count * pitch, pitch);
  }
}

/**
 * The QR factors of the matrix whose columns are the `rows` packed rows of `a`. It leaves Rᵀ on and below the diagonal,
 * and Q as reflections above it. Returns their τ, in scratch.
 */
export function factorQr(rows: u32, length: u32, a: usize): usize {
  const taus = scratchMatrix(1, min(rows, length));
  factorByGroups(GROUP, rows, length, a, length * 8, taus);
  return taus;
}

/**
 * Replaces each of `rows` rows of `x` with Q times it, where Q is the product of `total` reflections in `v`. The two
 * have one pitch. `fromIdentity` says that `x` holds rows of the identity, which most reflections leave alone.
 */
export function applyQ(
  total: u32,
  length: u32,
  v: usize,
  taus: usize,
  rows: u32,
  x: usize,
  pitch: isize,
  fromIdentity: bool,
): void {
  for (let end = total; end > 0; ) {
    const first = (end - 1) & ~(GROUP - 1);
    const skipped = fromIdentity ? first : 0;
    const corner = x + skipped * pitch + first * 8;
    reflectByGroup(
      end - first,
      length - first,
      v + first * (pitch + 8),
      taus + first * 8,
      true,
      rows - skipped,
      corner,
      pitch,
    );
    end = first;
  }
}
