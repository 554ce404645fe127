// One step of an LSTM, after the products with its weights.

import { Op } from "../../build/operations";
import { TypeCode } from "../abi/core";
import { CellSetting, Curve } from "../abi/nn";
import { copyBytes } from "../copy/run";
import { applyRun } from "../elementwise/run";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { widthOfType } from "../simd/types";
import { Activation, activateRun, activationOf } from "./activation";

const ONE_SINGLE = memory.data<f32>([1]);
const ONE_DOUBLE = memory.data<f64>([1]);

function activationAt(settings: usize, word: CellSetting): Activation {
  const at = settings + word * 8;
  return activationOf(i32(load<f64>(at)), load<f64>(at, 8), load<f64>(at, 16));
}

function squash(type: i32, activation: Activation, count: u32, to: usize, from: usize): void {
  if (type === TypeCode.Float32) activateRun<f32>(activation, count, to, from);
  else activateRun<f64>(activation, count, to, from);
}

function combine(op: Op, type: i32, count: u32, to: usize, x: usize, y: usize): void {
  applyRun(op, type, count, to, x, y, 0, 0);
}

/** `sums += x * y`, by way of `spare`. */
function addProducts(type: i32, count: u32, sums: usize, x: usize, y: usize, spare: usize): void {
  combine(Op.Multiply, type, count, spare, x, y);
  combine(Op.Add, type, count, sums, sums, spare);
}

/**
 * Updates the `size` elements of one sequence's `hidden` and `cell` states, and copies the former to `y`. `gates` holds
 * the sums for the input, output and forget gates and for the candidate, and is used up. `peepholes` has the first
 * three, or is zero. `settings` is a record of `CellSetting` words.
 */
export function stepCell(
  type: i32,
  size: u32,
  settings: usize,
  gates: usize,
  peepholes: usize,
  hidden: usize,
  cell: usize,
  y: usize,
): void {
  const mark = scratchMark();
  const bytes = size * widthOfType(type);
  const spare = scratch(bytes);
  const input = gates;
  const output = gates + bytes;
  const forget = gates + 2 * bytes;
  const candidate = gates + 3 * bytes;
  const limit = load<f64>(settings, CellSetting.Clip * 8);
  const bounds = activationOf(Curve.Clip, -limit, limit);
  const gate = activationAt(settings, CellSetting.GateActivation);

  if (peepholes) {
    addProducts(type, size, input, peepholes, cell, spare);
    addProducts(type, size, forget, peepholes + 2 * bytes, cell, spare);
  }
  if (limit < Infinity) {
    squash(type, bounds, size, input, input);
    squash(type, bounds, 2 * size, forget, forget);
  }
  squash(type, gate, size, input, input);
  if (load<f64>(settings, CellSetting.CouplesGates * 8) === 0) squash(type, gate, size, forget, forget);
  else applyRun(Op.Subtract, type, size, forget, type === TypeCode.Float32 ? ONE_SINGLE : ONE_DOUBLE, input, 0, 1);
  squash(type, activationAt(settings, CellSetting.CandidateActivation), size, candidate, candidate);
  combine(Op.Multiply, type, size, cell, cell, forget);
  addProducts(type, size, cell, input, candidate, spare);

  if (peepholes) addProducts(type, size, output, peepholes + bytes, cell, spare);
  if (limit < Infinity) squash(type, bounds, size, output, output);
  squash(type, gate, size, output, output);
  squash(type, activationAt(settings, CellSetting.OutputActivation), size, spare, cell);
  combine(Op.Multiply, type, size, hidden, output, spare);
  copyBytes(y, hidden, bytes);
  releaseScratch(mark);
}
