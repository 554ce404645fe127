// How kernels read a plan (see `WalkPlan`). Where a vector holds addresses or strides, each lane is an operand's.
import { WalkPlan, WalkPlanAxis } from "../abi/core";

@unmanaged
export class Axis {
  @inline get extent(): u32 {
    return load<u32>(changetype<usize>(this), WalkPlanAxis.Extent * 4);
  }

  @inline stride(operand: u32): isize {
    return load<isize>(changetype<usize>(this) + operand * 4, WalkPlanAxis.Strides * 4);
  }

  @inline get strides(): v128 {
    return v128.load(changetype<usize>(this), WalkPlanAxis.Strides * 4);
  }

  /** Moves every operand's address `steps` along this axis. */
  @inline advance(addresses: v128, steps: u32): v128 {
    return i32x4.add(addresses, i32x4.mul(this.strides, i32x4.splat(steps)));
  }
}

// @inline
export function rankOf(plan: usize): u32 {
  return load<u32>(plan, WalkPlan.Rank * 4);
}

// @inline
export function axisOf(plan: usize, index: u32): Axis {
  return changetype<Axis>(plan + (WalkPlan.Axes + index * WalkPlanAxis.Words) * 4);
}

// @inline
export function typeOf(plan: usize, operand: u32): i32 {
  return load<i32>(plan + operand * 4, WalkPlan.Types * 4);
}

/** How many places the axes from `first` on have. */
export function countOf(plan: usize, first: u32): u32 {
  let count: u32 = 1;
  for (let axis = first; axis < rankOf(plan); axis++) count *= axisOf(plan, axis).extent;
  return count;
}

/** The addresses of one of those places. */
export function locate(plan: usize, first: u32, place: u32): v128 {
  let addresses = v128.load(plan, WalkPlan.Addresses * 4);
  for (let index = first; place > 0; index++) {
    const axis = axisOf(plan, index);
    addresses = axis.advance(addresses, place % axis.extent);
    place /= axis.extent;
  }
  return addresses;
}
