// What a training step works on, and the loss that it has met so far.
import { scratch, scratchRecord } from "../heap/scratch";
import { log } from "../simd/logarithm";

/** The most inputs that are stepped together. */
export const GROUP: u32 = 4;

/** Rows are packed runs of one float type, at any alignment. Any two are identical or apart, and they may repeat. */
@unmanaged
export class Step {
  /** The product of the probabilities given to the right labels is the product of these lanes times 2^`exponent`. */
  likelihood: v128;
  exponent: f64;
  predictions: f64;
  rate: f64;
  rowBytes: usize;
  /** False to leave the output rows as they are. */
  learns: bool;
  outputCount: u32;
  /** How many of the outputs, from the first, are points of a tree. */
  treePoints: u32;
  /** The address of each output row. */
  outputs: usize;
  /** The sign of each output row, as a float32. A vector can be loaded from any of them. */
  signs: usize;
  /** For each output and then each input: their dot product, and later its gradient. */
  gradients: usize;
  /** `signs`, with each repeated for the inputs of a group. */
  groupSigns: usize;

  @inline output(index: u32): usize {
    return load<usize>(this.outputs + index * 4);
  }

  @inline addOutput(row: usize, label: u32): void {
    store<usize>(this.outputs + this.outputCount * 4, row);
    store<f32>(this.signs + this.outputCount * 4, f32(i32(label) * 2 - 1));
    this.outputCount++;
  }

  /** Tree points are added before any other output. */
  @inline addTreePoint(row: usize, code: u32): void {
    this.addOutput(row, 1 - code);
    this.treePoints++;
  }

  /** The negative log-likelihood of every float32 prediction so far. A NaN counts as the worst prediction. */
  loss(): f64 {
    let product: f64 = 1;
    for (let lane: usize = 0; lane < 16; lane += 4) product *= load<f32>(changetype<usize>(this) + lane);
    // Math.log would bring 4 kB of tables into the module.
    return -(f64x2.extract_lane(log<f64>(f64x2.splat(product)), 0) + this.exponent * Math.LN2);
  }
}

/** A step with room for `capacity` outputs and none yet, in scratch. */
export function createStep(capacity: u32, rowBytes: usize): Step {
  const step = scratchRecord<Step>();
  step.likelihood = f32x4.splat(1);
  step.exponent = 0;
  step.predictions = 0;
  step.rowBytes = rowBytes;
  step.learns = true;
  step.outputCount = 0;
  step.treePoints = 0;
  step.outputs = scratch(capacity * 4);
  step.signs = scratch(capacity * 4 + 16);
  // Dot products are taken for a few outputs at a time, and stored as whole vectors.
  step.gradients = scratch((capacity + 2) * 16);
  step.groupSigns = scratch((capacity + 2) * 16);
  return step;
}
