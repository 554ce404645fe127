// The covariance or correlation of two vectors, in two passes and with no copy of either.
import { multiplyAdd } from "../simd/lanes";

/** Terms are summed in runs of this many bytes, so that rounding errors grow slowly. */
const RUN_BYTES: usize = 4096;
/** A sum of squares below this may have lost digits to underflow. */
const TINY: f64 = 1e-250;
/** 2⁶⁰⁰ or its inverse brings the squares of any deviations that overflow or underflow back into range. */
const RESCALE: f64 = 4.149515568880993e180;

// @inline
function sumLanes(lanes: v128): f64 {
  return f64x2.extract_lane(lanes, 0) + f64x2.extract_lane(lanes, 1);
}

/** `element scale - center`, for two elements. */
// @inline
function deviations(at: usize, scale: v128, center: v128): v128 {
  return f64x2.sub(f64x2.mul(v128.load(at), scale), center);
}

/** The mean of the scaled elements. It is measured from the first, so that of a constant it is exact. */
function meanOf(x: usize, bytes: usize, scale: f64): f64 {
  const first = load<f64>(x) * scale;
  const scales = f64x2.splat(scale);
  const firsts = f64x2.splat(first);
  const end = x + (bytes & ~63);
  let total: f64 = 0;
  let at = x;
  while (at < end) {
    let sums = f64x2.splat(0);
    for (const stop = at + min(RUN_BYTES, end - at); at < stop; at += 64) {
      const low = f64x2.add(deviations(at, scales, firsts), deviations(at + 16, scales, firsts));
      const high = f64x2.add(deviations(at + 32, scales, firsts), deviations(at + 48, scales, firsts));
      sums = f64x2.add(sums, f64x2.add(low, high));
    }
    total += sumLanes(sums);
  }
  for (; at < x + bytes; at += 8) total += load<f64>(at) * scale - first;
  return first + total / f64(bytes / 8);
}

/** Writes the 2×2 matrix of the sums of products of the deviations from the means, for the scaled vectors. */
function writeScatter(to: usize, x: usize, y: usize, bytes: usize, xScale: f64, yScale: f64): void {
  const xMean = meanOf(x, bytes, xScale);
  const yMean = meanOf(y, bytes, yScale);
  const xScales = f64x2.splat(xScale);
  const yScales = f64x2.splat(yScale);
  const xMeans = f64x2.splat(xMean);
  const yMeans = f64x2.splat(yMean);
  const end = bytes & ~15;
  const dx: f64 = bytes & 8 ? load<f64>(x + end) * xScale - xMean : 0;
  const dy: f64 = bytes & 8 ? load<f64>(y + end) * yScale - yMean : 0;
  let xx = dx * dx;
  let xy = dx * dy;
  let yy = dy * dy;
  for (let at: usize = 0; at < end; ) {
    let xxs = f64x2.splat(0);
    let xys = xxs;
    let yys = xxs;
    for (const stop = at + min(RUN_BYTES, end - at); at < stop; at += 16) {
      const dxs = deviations(x + at, xScales, xMeans);
      const dys = deviations(y + at, yScales, yMeans);
      xxs = multiplyAdd<f64>(dxs, dxs, xxs);
      xys = multiplyAdd<f64>(dxs, dys, xys);
      yys = multiplyAdd<f64>(dys, dys, yys);
    }
    xx += sumLanes(xxs);
    xy += sumLanes(xys);
    yy += sumLanes(yys);
  }
  v128.store(to, f64x2(xx, xy));
  v128.store(to, f64x2(xy, yy), 16);
}

function scaleFor(squares: f64): f64 {
  return squares < TINY ? RESCALE : squares < Infinity ? 1 : 1 / RESCALE;
}

/**
 * Writes the packed 2×2 matrix of Σ (x − mean)(y − mean) for two packed float64 vectors of `count` elements, at least
 * one. With `normalizes` it writes their correlations instead, which hold however large or small the elements are.
 */
export function scatterOfPair(to: usize, x: usize, y: usize, count: u32, normalizes: bool): void {
  writeScatter(to, x, y, count * 8, 1, 1);
  if (!normalizes) return;
  const xScale = scaleFor(load<f64>(to));
  const yScale = scaleFor(load<f64>(to, 24));
  if (xScale !== 1 || yScale !== 1) writeScatter(to, x, y, count * 8, xScale, yScale);
  const xx = load<f64>(to);
  const yy = load<f64>(to, 24);
  const correlation = max<f64>(-1, min<f64>(load<f64>(to, 8) / (sqrt(xx) * sqrt(yy)), 1));
  v128.store(to, f64x2(xx / xx, correlation));
  v128.store(to, f64x2(correlation, yy / yy), 16);
}
