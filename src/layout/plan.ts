// Plans for the kernels' walk: the fewest, best-ordered axes that visit several arrays of one shape in step.
import { MAX_OPERANDS, Plan, PlanAxis } from "../../assembly/abi/core.js";
import { MAX_RANK } from "./layout.js";
import type { Region } from "./overlap.js";

export const MAX_PLAN_WORDS: number = Plan.Axes + MAX_RANK * PlanAxis.Words;

/** A tile smaller than this costs more to locate than to process. */
const SMALL_TILE = 64;

interface Axis {
  extent: number;
  /** In bytes, one for each operand. */
  strides: number[];
}

/** The axes longer than one, the destination's fastest first, with neighbours that step evenly joined into one. */
function joinedAxes(operands: readonly Region[]): Axis[] {
  const axes: Axis[] = [];
  const { shape } = operands[0].layout;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (shape[axis] === 1) continue;
    axes.push({ extent: shape[axis], strides: operands.map(({ layout, type }) => layout.strides[axis] * type.bytes) });
  }
  axes.sort((a, b) => Math.abs(a.strides[0]) - Math.abs(b.strides[0]));

  const joined: Axis[] = [];
  for (const axis of axes) {
    const inner = joined.at(-1);
    if (inner?.strides.every((stride, operand) => stride * inner.extent === axis.strides[operand])) {
      inner.extent *= axis.extent;
    } else {
      joined.push(axis);
    }
  }
  return joined;
}

/** The axis along which some source moves less than it does along the first, or 0 if there is none. */
function crossingAxis(axes: readonly Axis[], operands: number): number {
  for (let operand = 1; operand < operands; operand++) {
    let fastest = 0;
    for (let axis = 1; axis < axes.length; axis++) {
      const step = Math.abs(axes[axis].strides[operand]);
      if (step !== 0 && step < Math.abs(axes[fastest].strides[operand])) fastest = axis;
    }
    if (fastest > 0) return fastest;
  }
  return 0;
}

/** Writes the plan for `operands`: the destination, then the sources, all of one shape that has elements. */
export function writePlan(words: Int32Array, operands: readonly Region[]): void {
  const axes = joinedAxes(operands);
  while (axes.length < 2) axes.push({ extent: 1, strides: [] });

  const crossing = crossingAxis(axes, operands.length);
  let second = crossing || 1;
  if (axes[0].extent * axes[second].extent < SMALL_TILE) {
    for (let axis = 1; axis < axes.length; axis++) if (axes[axis].extent > axes[second].extent) second = axis;
  }
  if (second > 1) axes.splice(1, 0, ...axes.splice(second, 1));

  words[Plan.Rank] = axes.length;
  words[Plan.Operands] = operands.length;
  words[Plan.Crossed] = crossing;
  operands.forEach(({ address, type }, operand) => {
    words[Plan.Addresses + operand] = address;
    words[Plan.Types + operand] = type.code;
  });
  axes.forEach(({ extent, strides }, axis) => {
    const at = Plan.Axes + axis * PlanAxis.Words;
    words[at + PlanAxis.Extent] = extent;
    for (let operand = 0; operand < MAX_OPERANDS; operand++)
      words[at + PlanAxis.Strides + operand] = strides[operand] ?? 0;
  });
}
