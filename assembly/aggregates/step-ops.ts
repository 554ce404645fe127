// HierarchicSoftmax, SkipGram and Cbow: finding an op's rows and handing them to the step.
import { Aggregate, StepArgument, StepIndex } from "../abi/batch";
import { findCopy, writeableCopy } from "../averaging/proxy";
import { copyRun } from "../copy/run";
import { scratch, scratchRecord } from "../heap/scratch";
import { floatTypeOf, widthOfType } from "../simd/types";
import { Op } from "./op";
import { takeContextStep, takeStep } from "./step";
import { createStep, Step } from "./step-record";

const NO_ROW: u32 = u32.MAX_VALUE;

/** A row that the step cannot use where it lies, being strided or float16, and its packed stand-in. */
@unmanaged
class Staged {
  home: usize;
  stride: isize;
  standIn: usize;
  written: bool;
  next: usize;
}

@unmanaged
class Rows {
  op: Op;
  /** The type in memory, and the one that the step computes in. */
  type: i32;
  stepType: i32;
  length: u32;
  key: u32;
  staged: usize;

  /** The address at which the step can use a row. A repeated row gives the same one, so it gets every update. */
  locate(argument: u32, row: u32, written: bool): usize {
    const proxy = this.op.proxy(argument);
    const copy = !proxy ? 0 : written ? writeableCopy(proxy, row, this.key) : findCopy(proxy, row, this.key);
    const home = copy ? copy : this.op.address(argument) + row * this.op.stride(argument * 2);
    const stride = copy ? isize(widthOfType(this.type)) : this.op.stride(argument * 2 + 1);
    const width = widthOfType(this.stepType);
    if (this.type === this.stepType && stride === isize(width)) return home;

    for (let next = this.staged; next; next = changetype<Staged>(next).next) {
      const known = changetype<Staged>(next);
      if (known.home !== home || known.stride !== stride) continue;
      known.written = known.written || written;
      return known.standIn;
    }
    const staged = scratchRecord<Staged>();
    staged.home = home;
    staged.stride = stride;
    staged.standIn = scratch(u64(this.length) * width);
    staged.written = written;
    staged.next = this.staged;
    this.staged = changetype<usize>(staged);
    copyRun(this.length, this.stepType, staged.standIn, width, this.type, home, stride);
    return staged.standIn;
  }

  writeBack(): void {
    for (let next = this.staged; next; next = changetype<Staged>(next).next) {
      const row = changetype<Staged>(next);
      if (!row.written) continue;
      copyRun(this.length, this.type, row.home, row.stride, this.stepType, row.standIn, widthOfType(this.stepType));
    }
  }
}

/** The tree's points, the positive row and the negatives. The op's int arrays are inputs, points, codes and negatives. */
// @inline
function addOutputs(step: Step, rows: Rows): void {
  const op = rows.op;
  const learns = step.learns;
  const pointCount = op.index(StepIndex.Points);
  const firstPoint = op.index(StepIndex.Inputs);
  const firstCode = firstPoint + pointCount;
  const firstNegative = firstCode + pointCount;
  for (let point: u32 = 0; point < pointCount; point++) {
    const row = rows.locate(StepArgument.Tree, op.integer(firstPoint + point), learns);
    step.addTreePoint(row, op.integer(firstCode + point));
  }
  const positive = op.index(StepIndex.Positive);
  if (positive !== NO_ROW) step.addOutput(rows.locate(StepArgument.Negative, positive, learns), 1);
  for (let negative: u32 = 0; negative < op.index(StepIndex.Negatives); negative++) {
    step.addOutput(rows.locate(StepArgument.Negative, op.integer(firstNegative + negative), learns), 0);
  }
}

/** `key` matters only to arguments that have a proxy. */
export function runStepOp<T>(op: Op, kind: i32, type: i32, key: u32, learningRate: T): void {
  const inputCount = op.index(StepIndex.Inputs);
  const pointCount = op.index(StepIndex.Points);
  const hasOutputs = pointCount > 0 || op.index(StepIndex.Positive) !== NO_ROW;
  if (!hasOutputs || (inputCount === 0 && kind === Aggregate.Cbow)) return;
  const hasVector = op.extent(StepArgument.Vector * 2) > 0;

  const rows = scratchRecord<Rows>();
  rows.op = op;
  rows.type = type;
  rows.stepType = floatTypeOf<T>();
  rows.length = op.extent(1);
  rows.key = key;
  rows.staged = 0;

  const step = createStep(pointCount + 1 + op.index(StepIndex.Negatives), rows.length * sizeof<T>());
  step.learns = !hasVector || kind === Aggregate.HierarchicSoftmax;
  step.rate = learningRate;
  addOutputs(step, rows);

  // The addresses of the vector, if there is one, and then of the input rows.
  const count = u32(hasVector) + inputCount;
  const list = scratch(count * 4);
  const inputs = hasVector ? list + 4 : list;
  if (hasVector) store<usize>(list, rows.locate(StepArgument.Vector, 0, true));
  for (let input: u32 = 0; input < inputCount; input++) {
    store<usize>(inputs + input * 4, rows.locate(StepArgument.Input, op.integer(input), !hasVector));
  }

  // The error goes to the vector if there is one, and otherwise to the input rows. A skip-gram's vector is its input too.
  if (kind === Aggregate.Cbow) takeContextStep<T>(step, scratch(step.rowBytes), list, count, hasVector ? 1 : count);
  else takeStep<T>(step, load<usize>(kind === Aggregate.SkipGram ? list : inputs), list, 1);
  rows.writeBack();
}
