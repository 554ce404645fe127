// A factor and a shift for each channel: batch normalization on its own, and the last step of other normalizations.
import { TypeCode } from "../abi/core";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { loadUpTo, storeUpTo } from "../simd/access";
import { multiplyAdd } from "../simd/lanes";
import { Activation, activateRun, activationOf } from "./activation";

/** Small planes are activated several at a time. */
const PIECE_BYTES: usize = 8192;

@unmanaged
class Channels {
  type: i32;
  channels: u32;
  places: u32;
  y: usize;
  x: usize;
  factors: usize;
  shifts: usize;
  activation: Activation;
}

function scalePlanes<T>(job: Channels, first: u32, end: u32): void {
  const bytes = job.places * sizeof<T>();
  const y = job.y;
  const x = job.x;
  const stop = end * bytes;
  let at = first * bytes;
  let activated = at;
  for (let channel = first % job.channels; at < stop; channel = channel + 1 < job.channels ? channel + 1 : 0) {
    const factor = v128.load_splat<T>(job.factors + channel * sizeof<T>());
    const shift = v128.load_splat<T>(job.shifts + channel * sizeof<T>());
    const edge = at + bytes;
    for (; edge - at >= 64; at += 64) {
      const to = y + at;
      const from = x + at;
      v128.store(to, multiplyAdd<T>(v128.load(from), factor, shift));
      v128.store(to, multiplyAdd<T>(v128.load(from, 16), factor, shift), 16);
      v128.store(to, multiplyAdd<T>(v128.load(from, 32), factor, shift), 32);
      v128.store(to, multiplyAdd<T>(v128.load(from, 48), factor, shift), 48);
    }
    for (; at < edge; at += 16)
      storeUpTo<T>(y + at, edge - at, multiplyAdd<T>(loadUpTo<T>(x + at, edge - at), factor, shift));
    at = edge;
    if (at - activated < PIECE_BYTES && at < stop) continue;
    activateRun<T>(job.activation, (at - activated) / sizeof<T>(), y + activated, y + activated);
    activated = at;
  }
}

function scaleRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Channels>(context);
  if (job.type === TypeCode.Float32) scalePlanes<f32>(job, first, end);
  else scalePlanes<f64>(job, first, end);
}

/** `y = activation(x * factors + shifts)` for `planes` planes of `places` elements. No count is zero; `y` may be `x`. */
export function scaleChannels(
  type: i32,
  planes: u32,
  channels: u32,
  places: u32,
  y: usize,
  x: usize,
  factors: usize,
  shifts: usize,
  curve: i32,
  alpha: f64,
  beta: f64,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Channels>();
  job.type = type;
  job.channels = channels;
  job.places = places;
  job.y = y;
  job.x = x;
  job.factors = factors;
  job.shifts = shifts;
  job.activation = activationOf(curve, alpha, beta);
  forEachRange(scaleRange, changetype<usize>(job), planes, u64(places) * 6 + 20);
  releaseScratch(mark);
}
