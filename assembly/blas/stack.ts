// Stacks of matrices. A plan over the leading axes has the first element of each operand's matrices as its elements.
import { Plan, PlanAxis } from "../abi/core";

// @inline
function axisAt(plan: usize, axis: u32): usize {
  return plan + (Plan.Axes + axis * PlanAxis.Words) * 4;
}

/** How many matrices lie along the first axis, `stepOf` apart. */
// @inline
export function runOf(plan: usize): u32 {
  return load<u32>(axisAt(plan, 0), PlanAxis.Extent * 4);
}

/** Each lane is an operand's. */
// @inline
export function stepOf(plan: usize): v128 {
  return v128.load(axisAt(plan, 0), PlanAxis.Strides * 4);
}

export function countOf(plan: usize): u32 {
  let count: u32 = 1;
  for (let axis: u32 = 0; axis < load<u32>(plan, Plan.Rank * 4); axis++) {
    count *= load<u32>(axisAt(plan, axis), PlanAxis.Extent * 4);
  }
  return count;
}

/** The addresses of the `index`-th matrices. Each lane is an operand's. */
export function locate(plan: usize, index: u32): v128 {
  let addresses = v128.load(plan, Plan.Addresses * 4);
  for (let axis = axisAt(plan, 0); index > 0; axis += PlanAxis.Words * 4) {
    const extent = load<u32>(axis, PlanAxis.Extent * 4);
    addresses = i32x4.add(addresses, i32x4.mul(v128.load(axis, PlanAxis.Strides * 4), i32x4.splat(index % extent)));
    index /= extent;
  }
  return addresses;
}
