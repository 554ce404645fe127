// The steps of an LSTM, after the product of its input with the weights for that.

import { TypeCode } from "../abi/core";
import { CellSetting, Curve } from "../abi/nn";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, showProgress, threadCount } from "../jobs/pool";
import { widthOfType } from "../simd/types";
import { loadUpTo, storeUpTo } from "./access";
import { Activation, activateRun, activationOf } from "./activation";
import { applyDense } from "./dense";
import { threadsFor } from "./work";

function activationAt(settings: usize, word: CellSetting): Activation {
  const at = settings + word * 8;
  return activationOf(i32(load<f64>(at)), load<f64>(at, 8), load<f64>(at, 16));
}

/** `to = x * y`. */
function multiplyRuns<T>(bytes: usize, to: usize, x: usize, y: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    storeUpTo<T>(to + at, left, v128.mul<T>(loadUpTo<T>(x + at, left), loadUpTo<T>(y + at, left)));
  }
}

/** `sums += x * y`. */
function addProducts<T>(bytes: usize, sums: usize, x: usize, y: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    const product = v128.mul<T>(loadUpTo<T>(x + at, left), loadUpTo<T>(y + at, left));
    storeUpTo<T>(sums + at, left, v128.add<T>(loadUpTo<T>(sums + at, left), product));
  }
}

/** `to = 1 - x`. */
function complementRun<T>(bytes: usize, to: usize, x: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    storeUpTo<T>(to + at, bytes - at, v128.sub<T>(v128.splat<T>(1), loadUpTo<T>(x + at, bytes - at)));
  }
}

/**
 * Updates the `size` elements of one sequence's `hidden` and `cell` states, and copies the former to `y`. `gates` holds
 * the sums for the input, output and forget gates and for the candidate, and is used up. `peepholes` has the first
 * three, or is zero. `settings` is a record of `CellSetting` words.
 */
function stepCell<T>(
  size: u32,
  settings: usize,
  gates: usize,
  peepholes: usize,
  hidden: usize,
  cell: usize,
  y: usize,
): void {
  const mark = scratchMark();
  const bytes = size * sizeof<T>();
  const spare = scratch(bytes);
  const input = gates;
  const output = gates + bytes;
  const forget = gates + 2 * bytes;
  const candidate = gates + 3 * bytes;
  const limit = load<f64>(settings, CellSetting.Clip * 8);
  const bounds = activationOf(Curve.Clip, -limit, limit);
  const gate = activationAt(settings, CellSetting.GateActivation);

  if (peepholes) {
    addProducts<T>(bytes, input, peepholes, cell);
    addProducts<T>(bytes, forget, peepholes + 2 * bytes, cell);
  }
  if (limit < Infinity) {
    activateRun<T>(bounds, size, input, input);
    activateRun<T>(bounds, 2 * size, forget, forget);
  }
  activateRun<T>(gate, size, input, input);
  if (load<f64>(settings, CellSetting.CouplesGates * 8) === 0) activateRun<T>(gate, size, forget, forget);
  else complementRun<T>(bytes, forget, input);
  activateRun<T>(activationAt(settings, CellSetting.CandidateActivation), size, candidate, candidate);
  multiplyRuns<T>(bytes, cell, cell, forget);
  addProducts<T>(bytes, cell, input, candidate);

  if (peepholes) addProducts<T>(bytes, output, peepholes + bytes, cell);
  if (limit < Infinity) activateRun<T>(bounds, size, output, output);
  activateRun<T>(gate, size, output, output);
  activateRun<T>(activationAt(settings, CellSetting.OutputActivation), size, spare, cell);
  multiplyRuns<T>(bytes, hidden, output, spare);
  copyBytes(y, hidden, bytes);
  releaseScratch(mark);
}

@unmanaged
class Sequences {
  type: i32;
  steps: u32;
  directions: u32;
  batch: u32;
  size: u32;
  reversed: bool;
  /** For each direction, two addresses: the input's share of the gates, and the state's weights from `packDense`. */
  layers: usize;
  lengths: usize;
  settings: usize;
  peepholes: usize;
  y: usize;
  hidden: usize;
  cell: usize;
}

function sweepDirection(context: usize, direction: u32): void {
  const job = changetype<Sequences>(context);
  const type = job.type;
  const size = job.size;
  const rowBytes = size * widthOfType(type);
  const stateBytes = job.batch * rowBytes;
  const fromInputs = load<u32>(job.layers + direction * 8);
  const weights = load<u32>(job.layers + direction * 8, 4);
  const settings = job.settings + direction * CellSetting.Words * 8;
  const peepholes = job.peepholes ? job.peepholes + direction * 3 * rowBytes : 0;
  const hidden = job.hidden + direction * stateBytes;
  const cell = job.cell + direction * stateBytes;
  const gates = scratch(4 * stateBytes);
  for (let count: u32 = 0; count < job.steps; count++) {
    const step = job.reversed || direction === 1 ? job.steps - 1 - count : count;
    const addends = fromInputs + step * 4 * stateBytes;
    const y = job.y + (step * job.directions + direction) * stateBytes;
    applyDense(type, job.batch, 4 * size, size, gates, hidden, weights, 0, addends, Curve.Clip, -Infinity, Infinity);
    for (let row: u32 = 0, at: usize = 0; row < job.batch; row++, at += rowBytes) {
      if (job.lengths && step >= load<u32>(job.lengths + row * 4)) continue;
      const sums = gates + 4 * at;
      if (type === TypeCode.Float32) stepCell<f32>(size, settings, sums, peepholes, hidden + at, cell + at, y + at);
      else stepCell<f64>(size, settings, sums, peepholes, hidden + at, cell + at, y + at);
    }
    showProgress();
  }
}

/**
 * Runs every step of each direction. `y` is `[steps, directions, batch, size]`, and `hidden` and `cell` are the states,
 * without the first of those axes. `lengths` has an int32 for each sequence, past which nothing is written, or is zero.
 * `settings` and `peepholes` are as `stepCell` takes them, for each direction. No count is zero.
 */
export function sweepSequences(
  type: i32,
  steps: u32,
  directions: u32,
  batch: u32,
  size: u32,
  reversed: i32,
  layers: usize,
  lengths: usize,
  settings: usize,
  peepholes: usize,
  y: usize,
  hidden: usize,
  cell: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Sequences>();
  job.type = type;
  job.steps = steps;
  job.directions = directions;
  job.batch = batch;
  job.size = size;
  job.reversed = reversed !== 0;
  job.layers = layers;
  job.lengths = lengths;
  job.settings = settings;
  job.peepholes = peepholes;
  job.y = y;
  job.hidden = hidden;
  job.cell = cell;
  // A thread for each direction never waits, so it is better unless a step alone can keep more threads busy.
  const stepWork = u64(batch) * 4 * size * (size + 32);
  const spread =
    threadsFor(stepWork * steps * directions) > 1 && (threadCount() <= 2 || threadsFor(stepWork / 4) === 1);
  forEachChunk(sweepDirection, changetype<usize>(job), directions, spread);
  releaseScratch(mark);
}
