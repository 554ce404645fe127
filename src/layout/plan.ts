// Plans for the kernels' walk: the fewest, best-ordered axes that visit several arrays of one shape in step.
import { MAX_OPERANDS, WalkPlan, WalkPlanAxis } from "../../assembly/abi/core.js";
import { MAX_RANK } from "./layout.js";
import type { Region } from "./overlap.js";

export const MAX_PLAN_WORDS: number = WalkPlan.Axes + MAX_RANK * WalkPlanAxis.Words;

/** A tile smaller than this costs more to locate than to process. */
const SMALL_TILE = 64;

interface Axis {
  extent: number;
  /** In bytes, one for each operand. */
  readonly strides: Float64Array;
}

/** Every plan is worked out in these, because making them afresh would cost more than a small operation does. */
const axes: Axis[] = Array.from({ length: MAX_RANK }, () => ({ extent: 1, strides: new Float64Array(MAX_OPERANDS) }));

function moveBack(from: number, to: number): void {
  const moved = axes[from];
  for (let place = from; place > to; place--) axes[place] = axes[place - 1];
  axes[to] = moved;
}

/** Lists the axes longer than one, the destination's fastest first, and returns how many there are. */
function sortAxes(operands: readonly Region[]): number {
  const { shape } = operands[0].layout;
  let count = 0;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (shape[axis] === 1) continue;
    const { strides } = axes[count];
    axes[count].extent = shape[axis];
    for (let operand = 0; operand < operands.length; operand++) {
      strides[operand] = operands[operand].layout.strides[axis] * operands[operand].type.bytes;
    }
    let place = count;
    while (place > 0 && Math.abs(axes[place - 1].strides[0]) > Math.abs(strides[0])) place--;
    moveBack(count++, place);
  }
  return count;
}

function followsOn(inner: Axis, outer: Axis, operands: number): boolean {
  for (let operand = 0; operand < operands; operand++) {
    if (inner.strides[operand] * inner.extent !== outer.strides[operand]) return false;
  }
  return true;
}

/** Joins neighbours that step evenly into one, and returns how many axes are left. */
function joinAxes(count: number, operands: number): number {
  let joined = 0;
  for (let axis = 0; axis < count; axis++) {
    if (joined > 0 && followsOn(axes[joined - 1], axes[axis], operands)) axes[joined - 1].extent *= axes[axis].extent;
    else moveBack(axis, joined++);
  }
  return joined;
}

/** The axis along which some source moves less than it does along the first, or 0 if there is none. */
function crossingAxis(count: number, operands: number): number {
  for (let operand = 1; operand < operands; operand++) {
    let fastest = 0;
    for (let axis = 1; axis < count; axis++) {
      const step = Math.abs(axes[axis].strides[operand]);
      if (step !== 0 && step < Math.abs(axes[fastest].strides[operand])) fastest = axis;
    }
    if (fastest > 0) return fastest;
  }
  return 0;
}

/**
 * Writes the plan for `operands`: the destination, then the sources, all of one shape that has elements. With
 * `inOrder`, a walk on one thread follows the destination's order, whatever that costs.
 */
export function writePlan(words: Int32Array, operands: readonly Region[], inOrder: boolean): void {
  const count = joinAxes(sortAxes(operands), operands.length);
  const crossing = inOrder ? 0 : crossingAxis(count, operands.length);
  if (count > 2 && !inOrder) {
    let second = crossing || 1;
    if (axes[0].extent * axes[second].extent < SMALL_TILE) {
      for (let axis = 1; axis < count; axis++) if (axes[axis].extent > axes[second].extent) second = axis;
    }
    moveBack(second, 1);
  }

  const rank = Math.max(count, 2);
  words[WalkPlan.Rank] = rank;
  words[WalkPlan.Operands] = operands.length;
  words[WalkPlan.Crossed] = crossing;
  for (let operand = 0; operand < operands.length; operand++) {
    words[WalkPlan.Addresses + operand] = operands[operand].address;
    words[WalkPlan.Types + operand] = operands[operand].type.code;
  }
  for (let axis = 0; axis < rank; axis++) {
    const at = WalkPlan.Axes + axis * WalkPlanAxis.Words;
    const { extent, strides } = axes[axis];
    words[at + WalkPlanAxis.Extent] = axis < count ? extent : 1;
    for (let operand = 0; operand < MAX_OPERANDS; operand++) {
      words[at + WalkPlanAxis.Strides + operand] = axis < count && operand < operands.length ? strides[operand] : 0;
    }
  }
}
