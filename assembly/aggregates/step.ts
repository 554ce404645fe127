// The one training step, shared by the aggregates and the trainer: input rows against one set of output rows.
//
// For each input row h and each output row o, whose sign s is +1 for label 1 and -1 for label 0:
//
//   dot = h·o                                    dots.ts
//   g = s * sigmoid(-s * dot) * rate             gradients.ts
//   error(h) += g * o,  o += g * h               updates.ts
//
// These are three small matrix products. Up to four inputs go through them as a group, so that each output row is read
// and written once for the group.
import { takeDotsOfGroup, takeDotsOfOne } from "./dots";
import { takeGradients } from "./gradients";
import { averageRows } from "./rows";
import { GROUP, Step } from "./step-record";
import { updateGroup, updateOne } from "./updates";

/**
 * One input row against the step's outputs, of which there is at least one. `error(h)` is added to each of the `count`
 * rows whose addresses `updated` lists, at least one.
 */
export function takeStep<T>(step: Step, input: usize, updated: usize, count: u32): void {
  takeDotsOfOne<T>(step, input);
  takeGradients<T>(step, step.signs, 1);
  updateOne<T>(step, input, updated, count);
}

/**
 * CBOW's step: h is the mean of the `count` rows whose addresses `rows` lists, and `error(h)` is added to the first
 * `updatedCount` of them. `mean` is room for one row.
 */
export function takeContextStep<T>(step: Step, mean: usize, rows: usize, count: u32, updatedCount: u32): void {
  averageRows<T>(mean, rows, count, step.rowBytes);
  takeStep<T>(step, mean, rows, updatedCount);
}

// @inline
function stepGroup(size: u32, step: Step, inputs: usize): void {
  takeDotsOfGroup(size, step, inputs);
  takeGradients<f32>(step, step.groupSigns, size);
  updateGroup(size, step, inputs);
}

/**
 * Steps `count` float32 rows, whose addresses `inputs` lists, and adds each one's error to itself. A group's dot
 * products are taken before its updates. More than one input needs a step that `learns`.
 */
export function takeSteps(step: Step, inputs: usize, count: u32): void {
  while (count > 1) {
    // Five rows are faster as groups of three and two than of four and one.
    const size = count === GROUP + 1 ? 3 : min(count, GROUP);
    // Each size is a constant in its own copy of the group's code.
    if (size === 4) stepGroup(4, step, inputs);
    else if (size === 3) stepGroup(3, step, inputs);
    else stepGroup(2, step, inputs);
    inputs += size * 4;
    count -= size;
  }
  if (count === 1) takeStep<f32>(step, load<usize>(inputs), inputs, 1);
}
