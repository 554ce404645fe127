// The steps of a recurrent layer, after the product of its input with the weights for that.
import { TypeCode } from "../abi/core";
import { Curve } from "../abi/nn";
import { Cell, CellSetting } from "../abi/recurrent";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, showProgress, threadCount } from "../jobs/pool";
import { threadsFor } from "../jobs/work";
import { Activation, activationOf } from "../nn/activation";
import { Direction, stepGru, stepLstm, stepPlain } from "./cells";

/** The arguments of `sweepSequences`. */
@unmanaged
class Sequences {
  type: i32;
  kind: Cell;
  steps: u32;
  first: u32;
  end: u32;
  directions: u32;
  batch: u32;
  size: u32;
  reversed: bool;
  isMultiplied: bool;
  operands: usize;
  lengths: usize;
  settings: usize;
  y: usize;
  hidden: usize;
  cell: usize;

  @inline get gates(): u32 {
    return this.kind === Cell.Lstm ? 4 : this.kind === Cell.Gru ? 3 : 1;
  }
}

function activationAt(settings: usize, word: CellSetting): Activation {
  const at = settings + word * 8;
  return activationOf(i32(load<f64>(at)), load<f64>(at, 8), load<f64>(at, 16));
}

/** A record in this thread's scratch. */
function directionOf(job: Sequences, index: u32, stateBytes: usize): Direction {
  const layer = scratchRecord<Direction>();
  const settings = job.settings + index * CellSetting.Words * 8;
  const limit = load<f64>(settings, CellSetting.Clip * 8);
  layer.batch = job.batch;
  layer.size = job.size;
  layer.step = 0;
  layer.lengths = job.lengths;
  layer.weights = load<u32>(job.operands + index * 12, 4);
  layer.extras = load<u32>(job.operands + index * 12, 8);
  layer.hidden = job.hidden + index * stateBytes;
  layer.cell = job.cell + index * stateBytes;
  layer.sums = scratch(4 * u64(stateBytes));
  layer.isMultiplied = job.isMultiplied;
  layer.couplesGates = load<f64>(settings, CellSetting.CouplesGates * 8) !== 0;
  layer.resetsProduct = load<f64>(settings, CellSetting.ResetsProduct * 8) !== 0;
  layer.bounds = activationOf(Curve.Clip, -limit, limit);
  layer.gate = activationAt(settings, CellSetting.GateActivation);
  layer.candidate = activationAt(settings, CellSetting.CandidateActivation);
  layer.output = activationAt(settings, CellSetting.OutputActivation);
  return layer;
}

function sweep<T>(job: Sequences, index: u32): void {
  const rowBytes = job.size * sizeof<T>();
  const stateBytes = job.batch * rowBytes;
  const layer = directionOf(job, index, stateBytes);
  for (let row: u32 = 0; job.first === 0 && row < job.batch; row++) {
    if (layer.isRunning(row)) continue;
    memory.fill(layer.hidden + row * rowBytes, 0, rowBytes);
    if (job.kind === Cell.Lstm) memory.fill(layer.cell + row * rowBytes, 0, rowBytes);
  }
  for (let count = job.first; count < job.end; count++) {
    layer.step = job.reversed || index === 1 ? job.steps - 1 - count : count;
    const projections = load<u32>(job.operands + index * 12) + layer.step * job.gates * stateBytes;
    if (job.kind === Cell.Lstm) stepLstm<T>(layer, projections);
    else if (job.kind === Cell.Gru) stepGru<T>(layer, projections);
    else stepPlain<T>(layer, projections);

    const y = job.y + (layer.step * job.directions + index) * stateBytes;
    for (let row: u32 = 0, at: usize = 0; row < job.batch; row++, at += rowBytes) {
      if (layer.isRunning(row)) copyBytes(y + at, layer.hidden + at, rowBytes);
      else memory.fill(y + at, 0, rowBytes);
    }
    showProgress();
  }
}

function sweepDirection(context: usize, index: u32): void {
  const job = changetype<Sequences>(context);
  if (job.type === TypeCode.Float32) sweep<f32>(job, index);
  else sweep<f64>(job, index);
}

/**
 * Takes each direction through its steps from the `first` up to the `end`, counted in its own order. No count is zero.
 *
 * - `operands` has three addresses for each direction: the input's projections onto the gates, which is
 *   `[steps, batch, gates, size]`, and then the `weights` and `extras` of a `Direction`. With `isMultiplied`, take one step.
 * - `lengths` has an int32 for each sequence, or is zero. Past its length, a sequence's states stay as they are and its
 *   `y` is zero. The states of one without steps are made zero.
 * - `settings` has the `CellSetting` words of each direction.
 * - `y` is `[steps, directions, batch, size]`. `hidden` and `cell` are the states, without the first of those axes.
 */
export function sweepSequences(
  type: i32,
  kind: i32,
  steps: u32,
  first: u32,
  end: u32,
  directions: u32,
  batch: u32,
  size: u32,
  reversed: i32,
  isMultiplied: i32,
  operands: usize,
  lengths: usize,
  settings: usize,
  y: usize,
  hidden: usize,
  cell: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Sequences>();
  job.type = type;
  job.kind = kind;
  job.steps = steps;
  job.first = first;
  job.end = end;
  job.directions = directions;
  job.batch = batch;
  job.size = size;
  job.reversed = reversed !== 0;
  job.isMultiplied = isMultiplied !== 0;
  job.operands = operands;
  job.lengths = lengths;
  job.settings = settings;
  job.y = y;
  job.hidden = hidden;
  job.cell = cell;
  // A thread for each direction never waits, so it is better unless a step alone can keep more threads busy.
  const stepWork = u64(batch) * job.gates * size * ((isMultiplied ? 0 : size) + 32);
  const isWorthThreads = threadsFor(stepWork * (end - first) * directions) > 1;
  const spread = isWorthThreads && (threadCount() <= 2 || threadsFor(stepWork / 4) === 1);
  forEachChunk(sweepDirection, changetype<usize>(job), directions, spread);
  releaseScratch(mark);
}
