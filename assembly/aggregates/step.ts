// The one training step, shared by the aggregates and the trainer: input rows against one set of output rows.
//
// For each output row o, with sign s (+1 for label 1, -1 for label 0), and each input row h:
//   g = s * sigmoid(-s * h·o) * rate        error(h) += g * o        o += g * h
// That is three small matrix products. Up to four input rows go through them together, so that each output row is
// read and written once for the group.
import { scratch, scratchRecord } from "../heap/scratch";
import { moderateExpm1 } from "../simd/exponential";
import { relaxedMultiplyAdd, splat } from "../simd/lanes";
import { log } from "../simd/logarithm";

const GROUP: u32 = 4;
/** A tree point whose dot product is this large is left alone. */
const TREE_CUTOFF: f64 = 6;
/** From here on the sigmoid is within 1e-26 of 0 or 1, and is taken to be so. */
const SATURATED: f64 = 60;
/** The least probability that the loss counts, which is float32's resolution just below one. */
const LEAST_PROBABILITY: f32 = 1.0 / 16777216;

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
  /** The sign of each output row, as a float32. */
  signs: usize;
  /** Work space, indexed by output and then by input. */
  gradients: usize;
  spreadSigns: usize;
  /** A tile's worth of bytes that nothing reads. */
  spare: usize;

  @inline clearOutputs(): void {
    this.outputCount = 0;
    this.treePoints = 0;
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

/** A step with room for `capacity` outputs, in scratch. */
export function createStep(capacity: u32, rowBytes: usize): Step {
  const step = scratchRecord<Step>();
  step.likelihood = f32x4.splat(1);
  step.exponent = 0;
  step.predictions = 0;
  step.rowBytes = rowBytes;
  step.learns = true;
  step.clearOutputs();
  // `takeDotsOfOne` rounds these two lists up to a whole group.
  step.outputs = scratch((capacity + GROUP) * 4);
  step.signs = scratch((capacity + GROUP) * 4);
  step.gradients = scratch((capacity + 2) * 16);
  step.spreadSigns = scratch((capacity + 2) * 16);
  step.spare = scratch(GROUP * 16);
  return step;
}

/** A whole vector, or in a row's tail one element and zeros. */
// @inline
function loadColumn<T>(at: usize, whole: bool): v128 {
  return whole ? v128.load(at) : v128.load_zero<T>(at);
}

// @inline
function storeColumn<T>(at: usize, value: v128, whole: bool): void {
  if (whole) v128.store(at, value);
  else v128.store_lane<T>(at, value, 0);
}

/** Lane `i` is the sum of the lanes of the `i`-th argument. */
// @inline
function laneSums<T>(a: v128, b: v128, c: v128, d: v128): v128 {
  if (sizeof<T>() === 8) return f64x2.add(v128.shuffle<f64>(a, b, 0, 2), v128.shuffle<f64>(a, b, 1, 3));
  const ab = f32x4.add(v128.shuffle<f32>(a, b, 0, 4, 1, 5), v128.shuffle<f32>(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<f32>(c, d, 0, 4, 1, 5), v128.shuffle<f32>(c, d, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<f64>(ab, cd, 0, 2), v128.shuffle<f64>(ab, cd, 1, 3));
}

/** The dot products of `rows` listed rows with `p`, and if `both` with `q`. Each one's go to a vector's worth of `to`. */
// @inline
function dotRows<T>(rows: u32, listed: usize, both: bool, p: usize, q: usize, bytes: usize, to: usize): void {
  const h0 = load<usize>(listed);
  const h1 = rows > 1 ? load<usize>(listed, 4) : 0;
  const h2 = rows > 2 ? load<usize>(listed, 8) : 0;
  const h3 = rows > 3 ? load<usize>(listed, 12) : 0;
  let p0 = i32x4.splat(0);
  let p1 = p0;
  let p2 = p0;
  let p3 = p0;
  let q0 = p0;
  let q1 = p0;
  let q2 = p0;
  let q3 = p0;
  const wholeBytes = bytes & ~15;
  for (let at: usize = 0; at < wholeBytes; at += 16) {
    const x = v128.load(p + at);
    const y = both ? v128.load(q + at) : x;
    let h = v128.load(h0 + at);
    p0 = relaxedMultiplyAdd<T>(h, x, p0);
    q0 = relaxedMultiplyAdd<T>(h, y, q0);
    if (rows > 1) {
      h = v128.load(h1 + at);
      p1 = relaxedMultiplyAdd<T>(h, x, p1);
      q1 = relaxedMultiplyAdd<T>(h, y, q1);
    }
    if (rows > 2) {
      h = v128.load(h2 + at);
      p2 = relaxedMultiplyAdd<T>(h, x, p2);
      q2 = relaxedMultiplyAdd<T>(h, y, q2);
    }
    if (rows > 3) {
      h = v128.load(h3 + at);
      p3 = relaxedMultiplyAdd<T>(h, x, p3);
      q3 = relaxedMultiplyAdd<T>(h, y, q3);
    }
  }
  let withP = laneSums<T>(p0, p1, p2, p3);
  let withQ = laneSums<T>(q0, q1, q2, q3);
  for (let at = wholeBytes; at < bytes; at += sizeof<T>()) {
    let h = v128.load_zero<T>(h0 + at);
    if (rows > 1) h = v128.load32_lane(h1 + at, h, 1);
    if (rows > 2) h = v128.load32_lane(h2 + at, h, 2);
    if (rows > 3) h = v128.load32_lane(h3 + at, h, 3);
    withP = relaxedMultiplyAdd<T>(h, v128.load_splat<T>(p + at), withP);
    if (both) withQ = relaxedMultiplyAdd<T>(h, v128.load_splat<T>(q + at), withQ);
  }
  v128.store(to, withP);
  if (both) v128.store(to + rows * sizeof<T>(), withQ);
}

/** Fills `gradients` with dot products and `spreadSigns` to match. Each store's spare lanes fall under the next. */
// @inline
function takeDots<T>(rows: u32, step: Step, inputs: usize): void {
  const last = step.outputCount - 1;
  const pitch = rows * sizeof<T>();
  for (let output: u32 = 0; output <= last; output += 2) {
    const partner = min(output + 1, last);
    const signs = step.spreadSigns + output * pitch;
    v128.store(signs, v128.splat<T>(<T>load<f32>(step.signs + output * 4)));
    v128.store(signs + pitch, v128.splat<T>(<T>load<f32>(step.signs + partner * 4)));
    const p = load<usize>(step.outputs + output * 4);
    const q = load<usize>(step.outputs + partner * 4);
    dotRows<T>(rows, inputs, true, p, q, step.rowBytes, step.gradients + output * pitch);
  }
}

/** `takeDots` for one float32 input, which takes the outputs as its group: two sums alone would wait on each other. */
// @inline
function takeDotsOfOne(step: Step, input: usize): void {
  const bytes = step.outputCount * 4;
  v128.store(step.outputs + bytes, i32x4.splat(input));
  for (let at: usize = 0; at < bytes; at += 16) {
    v128.store(step.spreadSigns + at, v128.load(step.signs + at));
    dotRows<f32>(GROUP, step.outputs + at, false, input, input, step.rowBytes, step.gradients + at);
  }
}

/** Turns each dot product into its `g`, and counts it in the loss. */
function takeGradients<T>(step: Step, rows: u32): void {
  const rate = v128.splat<T>(<T>step.rate);
  const bytes = step.outputCount * rows * sizeof<T>();
  const signs = step.spreadSigns;
  const gradients = step.gradients;
  // Lanes past the end have no sign, and so no gradient and no loss.
  v128.store(signs + bytes, i32x4.splat(0));
  v128.store(gradients + bytes, i32x4.splat(0));
  const laneStarts = sizeof<T>() === 4 ? i32x4(0, 4, 8, 12) : i32x4(0, 0, 8, 8);
  let pastTree = i32x4.sub(laneStarts, i32x4.splat(step.treePoints * rows * sizeof<T>()));
  let likelihood = step.likelihood;
  let exponents = i32x4.splat(0);
  let at: usize = 0;
  do {
    const sign = v128.load(signs + at);
    const dot = v128.load(gradients + at);
    const margin = v128.pmax<T>(v128.mul<T>(sign, dot), splat<T>(-SATURATED));
    const growth = moderateExpm1<T>(v128.pmin<T>(margin, splat<T>(SATURATED)));
    const miss = v128.div<T>(sign, v128.add<T>(growth, splat<T>(2)));
    const isSure = v128.and(v128.ge<T>(v128.abs<T>(dot), splat<T>(TREE_CUTOFF)), i32x4.shr_s(pastTree, 31));
    const isSkipped = v128.or(isSure, v128.ge<T>(margin, splat<T>(SATURATED)));
    v128.store(gradients + at, v128.andnot(v128.mul<T>(miss, rate), isSkipped));
    pastTree = i32x4.add(pastTree, i32x4.splat(16));
    if (sizeof<T>() === 4) {
      const one = f32x4.splat(1);
      // A running product with its exponent moved aside costs far less than a logarithm for each prediction.
      const right = f32x4.pmax(f32x4.splat(LEAST_PROBABILITY), f32x4.sub(one, f32x4.abs(miss)));
      const product = f32x4.mul(likelihood, right);
      const exponent = i32x4.shr_s(i32x4.sub(product, one), 23);
      exponents = i32x4.add(exponents, exponent);
      likelihood = i32x4.sub(product, i32x4.shl(exponent, 23));
    }
    at += 16;
  } while (at < bytes);
  exponents = i32x4.add(exponents, v128.shuffle<i32>(exponents, exponents, 2, 3, 2, 3));
  step.exponent += f64(i32x4.extract_lane(exponents, 0) + i32x4.extract_lane(exponents, 1));
  step.likelihood = likelihood;
  step.predictions += f64(step.outputCount * rows);
}

/** The address in slot `slot` of a tile that runs down `rows` rows and then across their vectors. */
// @inline
function slotIn(list: usize, rows: u32, slot: u32, at: usize): usize {
  return load<usize>(list + (slot % rows) * 4) + at + (slot / rows) * 16;
}

// @inline
function addError<T>(to: usize, error: v128, whole: bool): void {
  storeColumn<T>(to, v128.add<T>(loadColumn<T>(to, whole), error), whole);
}

/** Applies every `g` to a tile of `slots` vectors, held in registers with their errors while the outputs go by. */
// @inline
function updateTile<T>(rows: u32, slots: u32, whole: bool, step: Step, inputs: usize, errors: usize, at: usize): void {
  let e0 = i32x4.splat(0);
  let e1 = e0;
  let e2 = e0;
  let e3 = e0;
  const h0 = loadColumn<T>(slotIn(inputs, rows, 0, at), whole);
  const h1 = slots > 1 ? loadColumn<T>(slotIn(inputs, rows, 1, at), whole) : e0;
  const h2 = slots > 2 ? loadColumn<T>(slotIn(inputs, rows, 2, at), whole) : e0;
  const h3 = slots > 3 ? loadColumn<T>(slotIn(inputs, rows, 3, at), whole) : e0;
  // Outputs that may not learn are written to a spare row, which costs less than a test before each store.
  const learning: usize = rows > 1 || step.learns ? usize.MAX_VALUE : 0;
  const spare = rows > 1 ? 0 : step.spare & ~learning;
  const end = step.outputs + step.outputCount * 4;
  let gradients = step.gradients;
  let output = step.outputs;
  do {
    const row = load<usize>(output) + at;
    const to = (row & learning) | spare;
    const g0 = v128.load_splat<T>(gradients);
    const g1 = rows > 1 ? v128.load_splat<T>(gradients, 4) : g0;
    let o = loadColumn<T>(row, whole);
    let updated = relaxedMultiplyAdd<T>(g0, h0, o);
    e0 = relaxedMultiplyAdd<T>(g0, o, e0);
    if (slots > 1) {
      if (rows === 1) {
        v128.store(to, updated);
        o = v128.load(row, 16);
        updated = o;
      }
      updated = relaxedMultiplyAdd<T>(g1, h1, updated);
      e1 = relaxedMultiplyAdd<T>(g1, o, e1);
    }
    if (slots > 2) {
      if (rows <= 2) {
        if (rows === 1) v128.store(to, updated, 16);
        else v128.store(to, updated);
        o = rows === 1 ? v128.load(row, 32) : v128.load(row, 16);
        updated = o;
      }
      const g2 = rows > 2 ? v128.load_splat<T>(gradients, 8) : g0;
      updated = relaxedMultiplyAdd<T>(g2, h2, updated);
      e2 = relaxedMultiplyAdd<T>(g2, o, e2);
    }
    if (slots > 3) {
      if (rows === 1) {
        v128.store(to, updated, 32);
        o = v128.load(row, 48);
        updated = o;
      }
      const g3 = rows > 3 ? v128.load_splat<T>(gradients, 12) : g1;
      updated = relaxedMultiplyAdd<T>(g3, h3, updated);
      e3 = relaxedMultiplyAdd<T>(g3, o, e3);
    }
    storeColumn<T>(to + ((slots - 1) / rows) * 16, updated, whole);
    gradients += rows * sizeof<T>();
    output += 4;
  } while (output < end);
  addError<T>(slotIn(errors, rows, 0, at), e0, whole);
  if (slots > 1) addError<T>(slotIn(errors, rows, 1, at), e1, whole);
  if (slots > 2) addError<T>(slotIn(errors, rows, 2, at), e2, whole);
  if (slots > 3) addError<T>(slotIn(errors, rows, 3, at), e3, whole);
}

// @inline
function stepGroup<T>(rows: u32, step: Step, inputs: usize, errors: usize): void {
  if (rows === 1 && sizeof<T>() === 4) takeDotsOfOne(step, load<usize>(inputs));
  else takeDots<T>(rows, step, inputs);
  takeGradients<T>(step, rows);
  const bytes = step.rowBytes;
  let at: usize = 0;
  if (rows <= 2) {
    const tileBytes = (GROUP / rows) * 16;
    for (; at + tileBytes <= bytes; at += tileBytes) updateTile<T>(rows, GROUP, true, step, inputs, errors, at);
  }
  for (; at + 16 <= bytes; at += 16) updateTile<T>(rows, rows, true, step, inputs, errors, at);
  for (; at < bytes; at += sizeof<T>()) updateTile<T>(rows, rows, false, step, inputs, errors, at);
}

/**
 * Steps `count` input rows against the step's outputs, of which there is at least one. `inputs` and `errors` list
 * `count` row addresses each, and may be the same list: each input's error is added to its row in `errors`. More than
 * one input needs float32 and `learns`. A group's dot products are taken before its updates.
 */
export function takeStep<T>(step: Step, inputs: usize, errors: usize, count: u32): void {
  if (sizeof<T>() === 4) {
    while (count > 1) {
      const rows = count === GROUP + 1 ? 3 : min(count, GROUP);
      if (rows === 4) stepGroup<T>(4, step, inputs, errors);
      else if (rows === 3) stepGroup<T>(3, step, inputs, errors);
      else stepGroup<T>(2, step, inputs, errors);
      inputs += rows * 4;
      errors += rows * 4;
      count -= rows;
    }
  }
  if (count === 1) stepGroup<T>(1, step, inputs, errors);
}
