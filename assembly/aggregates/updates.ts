// The third part of a step: error(h) += g * o, and o += g * h.
//
// Some columns of the inputs and of their errors stay in registers while the outputs go by, so an output that is listed
// twice is updated twice. In the names here, h is an input, o an output, e an error and g a gradient.
import { multiplyAdd, relaxedMultiplyAdd } from "../simd/lanes";
import { addToColumn, loadColumn, storeColumn } from "./columns";
import { Step } from "./step-record";

/** Five columns of an input and five of its error leave just enough registers. */
const TILE_BYTES: usize = 80;

/** Only the errors are fused: on AMD's processors a fused multiply-add and a store do not run side by side. */
// @inline
function updateTile<T>(step: Step, input: usize, updated: usize, updatedEnd: usize, at: usize): void {
  const h0 = v128.load(input + at);
  const h1 = v128.load(input + at, 16);
  const h2 = v128.load(input + at, 32);
  const h3 = v128.load(input + at, 48);
  const h4 = v128.load(input + at, 64);
  let e0 = i32x4.splat(0);
  let e1 = e0;
  let e2 = e0;
  let e3 = e0;
  let e4 = e0;
  let gradient = step.gradients;
  let output = step.outputs;
  const end = output + step.outputCount * 4;
  do {
    const row = load<usize>(output) + at;
    const g = v128.load_splat<T>(gradient);
    let o = v128.load(row);
    e0 = relaxedMultiplyAdd<T>(g, o, e0);
    v128.store(row, multiplyAdd<T>(g, h0, o));
    o = v128.load(row, 16);
    e1 = relaxedMultiplyAdd<T>(g, o, e1);
    v128.store(row, multiplyAdd<T>(g, h1, o), 16);
    o = v128.load(row, 32);
    e2 = relaxedMultiplyAdd<T>(g, o, e2);
    v128.store(row, multiplyAdd<T>(g, h2, o), 32);
    o = v128.load(row, 48);
    e3 = relaxedMultiplyAdd<T>(g, o, e3);
    v128.store(row, multiplyAdd<T>(g, h3, o), 48);
    o = v128.load(row, 64);
    e4 = relaxedMultiplyAdd<T>(g, o, e4);
    v128.store(row, multiplyAdd<T>(g, h4, o), 64);
    gradient += sizeof<T>();
    output += 4;
  } while (output < end);
  do {
    const row = load<usize>(updated) + at;
    addToColumn<T>(row, e0, true);
    addToColumn<T>(row + 16, e1, true);
    addToColumn<T>(row + 32, e2, true);
    addToColumn<T>(row + 48, e3, true);
    addToColumn<T>(row + 64, e4, true);
    updated += 4;
  } while (updated < updatedEnd);
}

// @inline
function updateColumn<T>(step: Step, input: usize, updated: usize, updatedEnd: usize, at: usize, isWhole: bool): void {
  const h = loadColumn<T>(input + at, isWhole);
  const learns = step.learns;
  let e = i32x4.splat(0);
  let gradient = step.gradients;
  for (let output = step.outputs, end = output + step.outputCount * 4; output < end; output += 4) {
    const row = load<usize>(output) + at;
    const g = v128.load_splat<T>(gradient);
    const o = loadColumn<T>(row, isWhole);
    e = relaxedMultiplyAdd<T>(g, o, e);
    if (learns) storeColumn<T>(row, relaxedMultiplyAdd<T>(g, h, o), isWhole);
    gradient += sizeof<T>();
  }
  for (; updated < updatedEnd; updated += 4) addToColumn<T>(load<usize>(updated) + at, e, isWhole);
}

/** For one input, whose error is added to each of the `count` rows that `updated` lists. */
export function updateOne<T>(step: Step, input: usize, updated: usize, count: u32): void {
  const bytes = step.rowBytes;
  const end = updated + count * 4;
  let at: usize = 0;
  if (step.learns) for (; at + TILE_BYTES <= bytes; at += TILE_BYTES) updateTile<T>(step, input, updated, end, at);
  for (; at + 16 <= bytes; at += 16) updateColumn<T>(step, input, updated, end, at, true);
  for (; at < bytes; at += sizeof<T>()) updateColumn<T>(step, input, updated, end, at, false);
}

/** The columns from `at` up to `end` of a group of `size` float32 inputs. */
// @inline
function updateGroupColumns(size: u32, step: Step, inputs: usize, at: usize, end: usize, isWhole: bool): void {
  const row0 = load<usize>(inputs);
  const row1 = load<usize>(inputs, 4);
  const row2 = size > 2 ? load<usize>(inputs, 8) : row0;
  const row3 = size > 3 ? load<usize>(inputs, 12) : row0;
  const outputsEnd = step.outputs + step.outputCount * 4;
  for (; at < end; at += isWhole ? 16 : 4) {
    const h0 = loadColumn<f32>(row0 + at, isWhole);
    const h1 = loadColumn<f32>(row1 + at, isWhole);
    const h2 = size > 2 ? loadColumn<f32>(row2 + at, isWhole) : h0;
    const h3 = size > 3 ? loadColumn<f32>(row3 + at, isWhole) : h0;
    let e0 = i32x4.splat(0);
    let e1 = e0;
    let e2 = e0;
    let e3 = e0;
    let gradients = step.gradients;
    let output = step.outputs;
    do {
      const row = load<usize>(output) + at;
      const o = loadColumn<f32>(row, isWhole);
      const g0 = v128.load32_splat(gradients);
      const g1 = v128.load32_splat(gradients, 4);
      const g2 = size > 2 ? v128.load32_splat(gradients, 8) : g0;
      const g3 = size > 3 ? v128.load32_splat(gradients, 12) : g0;
      e0 = relaxedMultiplyAdd<f32>(g0, o, e0);
      e1 = relaxedMultiplyAdd<f32>(g1, o, e1);
      if (size > 2) e2 = relaxedMultiplyAdd<f32>(g2, o, e2);
      if (size > 3) e3 = relaxedMultiplyAdd<f32>(g3, o, e3);
      let sum = relaxedMultiplyAdd<f32>(g1, h1, relaxedMultiplyAdd<f32>(g0, h0, o));
      if (size > 2) sum = relaxedMultiplyAdd<f32>(g2, h2, sum);
      if (size > 3) sum = relaxedMultiplyAdd<f32>(g3, h3, sum);
      storeColumn<f32>(row, sum, isWhole);
      gradients += size * 4;
      output += 4;
    } while (output < outputsEnd);
    addToColumn<f32>(row0 + at, e0, isWhole);
    addToColumn<f32>(row1 + at, e1, isWhole);
    if (size > 2) addToColumn<f32>(row2 + at, e2, isWhole);
    if (size > 3) addToColumn<f32>(row3 + at, e3, isWhole);
  }
}

/** Two columns at a time of a pair of inputs, up to `end`. */
// @inline
function updatePairTiles(step: Step, inputs: usize, end: usize): void {
  const row0 = load<usize>(inputs);
  const row1 = load<usize>(inputs, 4);
  const outputsEnd = step.outputs + step.outputCount * 4;
  for (let at: usize = 0; at < end; at += 32) {
    const leftH0 = v128.load(row0 + at);
    const rightH0 = v128.load(row0 + at, 16);
    const leftH1 = v128.load(row1 + at);
    const rightH1 = v128.load(row1 + at, 16);
    let leftE0 = i32x4.splat(0);
    let rightE0 = leftE0;
    let leftE1 = leftE0;
    let rightE1 = leftE0;
    let gradients = step.gradients;
    let output = step.outputs;
    do {
      const row = load<usize>(output) + at;
      const g0 = v128.load32_splat(gradients);
      const g1 = v128.load32_splat(gradients, 4);
      const left = v128.load(row);
      const right = v128.load(row, 16);
      leftE0 = relaxedMultiplyAdd<f32>(g0, left, leftE0);
      leftE1 = relaxedMultiplyAdd<f32>(g1, left, leftE1);
      rightE0 = relaxedMultiplyAdd<f32>(g0, right, rightE0);
      rightE1 = relaxedMultiplyAdd<f32>(g1, right, rightE1);
      v128.store(row, relaxedMultiplyAdd<f32>(g1, leftH1, relaxedMultiplyAdd<f32>(g0, leftH0, left)));
      v128.store(row, relaxedMultiplyAdd<f32>(g1, rightH1, relaxedMultiplyAdd<f32>(g0, rightH0, right)), 16);
      gradients += 8;
      output += 4;
    } while (output < outputsEnd);
    addToColumn<f32>(row0 + at, leftE0, true);
    addToColumn<f32>(row0 + at + 16, rightE0, true);
    addToColumn<f32>(row1 + at, leftE1, true);
    addToColumn<f32>(row1 + at + 16, rightE1, true);
  }
}

/** For a constant `size` from 2 to 4. Each input's error is added to the input itself. */
// @inline
export function updateGroup(size: u32, step: Step, inputs: usize): void {
  const bytes = step.rowBytes;
  const tiled = size === 2 ? bytes & ~31 : 0;
  if (size === 2) updatePairTiles(step, inputs, tiled);
  updateGroupColumns(size, step, inputs, tiled, bytes & ~15, true);
  updateGroupColumns(size, step, inputs, bytes & ~15, bytes, false);
}
