// A reduction's axes: the kept ones and the reduced ones, each set cut into pieces along one of its axes.
import { MAX_OPERANDS, WalkPlan, WalkPlanAxis } from "../abi/core";
import { Operand } from "../abi/reduce";
import { scratch, scratchRecord } from "../heap/scratch";
import { Axis, axisOf, rankOf } from "../jobs/plan";
import { partOf, piecesOf } from "../jobs/walk";

@unmanaged
export class Axes {
  /** The axes, in the plan's order. */
  list: usize;
  count: u32;
  /** The axis that a block spans, `piece` indices at a time. In an empty set it has one index. */
  cut: Axis;
  piece: u32;
  longest: Axis;
  /** The product of the extents. */
  size: u32;

  @inline at(index: u32): Axis {
    return load<Axis>(this.list + index * 4);
  }

  get pieces(): u32 {
    return (this.size / this.cut.extent) * piecesOf(this.cut.extent, this.piece);
  }

  /** Cuts into pieces of at most `most`, as even as multiples of `multiple`, a power of two, allow. */
  cutInto(most: u32, multiple: u32): void {
    const extent = this.cut.extent;
    this.piece = extent <= most ? extent : partOf(extent, piecesOf(extent, most), multiple);
  }

  /** Writes each operand's address of a piece to `to`, starting from those at `from`, and returns its extent. */
  locate(index: u32, to: usize, from: usize): u32 {
    let addresses = v128.load(from);
    let extent: u32 = 1;
    for (let next: u32 = 0; next < this.count; next++) {
      const axis = this.at(next);
      const piece = axis === this.cut ? this.piece : 1;
      const pieces = piecesOf(axis.extent, piece);
      const first = (index % pieces) * piece;
      index /= pieces;
      addresses = axis.advance(addresses, first);
      if (axis === this.cut) extent = min(piece, axis.extent - first);
    }
    v128.store(to, addresses);
    return extent;
  }
}

/** Room for the addresses that `locate` reads and writes. */
// @inline
export function scratchAddresses(): usize {
  return scratch(MAX_OPERANDS * 4);
}

// @inline
export function addressOf(addresses: usize, operand: Operand): usize {
  return load<usize>(addresses + operand * 4);
}

/** How far apart an axis's elements lie in the source. A broadcast axis counts as the slowest. */
// @inline
export function spacingOf(axis: Axis): usize {
  return usize(abs(axis.stride(Operand.Source))) - 1;
}

/** Reverses the axes along which the source runs backward, unless positions count along them. */
export function makeStridesPositive(plan: usize): void {
  for (let index: u32 = 0; index < rankOf(plan); index++) {
    const axis = axisOf(plan, index);
    if (axis.stride(Operand.Source) >= 0 || axis.stride(Operand.Positions) !== 0) continue;
    v128.store(plan, axis.advance(v128.load(plan, WalkPlan.Addresses * 4), axis.extent - 1), WalkPlan.Addresses * 4);
    v128.store(changetype<usize>(axis), i32x4.neg(axis.strides), WalkPlanAxis.Strides * 4);
  }
}

/** The plan's reduced axes or its kept ones, in scratch, to be cut along the fastest. */
export function selectAxes(plan: usize, reduced: bool): Axes {
  const rank = rankOf(plan);
  const single = scratch(WalkPlanAxis.Words * 4);
  store<u32>(single, 1, WalkPlanAxis.Extent * 4);
  v128.store(single, i32x4.splat(0), WalkPlanAxis.Strides * 4);
  const axes = scratchRecord<Axes>();
  axes.list = scratch(rank * 4);
  axes.count = 0;
  axes.size = 1;
  axes.cut = changetype<Axis>(single);
  axes.longest = axes.cut;
  for (let index: u32 = 0; index < rank; index++) {
    const axis = axisOf(plan, index);
    if (axis.extent === 1 || (axis.stride(Operand.Destination) === 0) !== reduced) continue;
    if (axes.count === 0 || spacingOf(axis) < spacingOf(axes.cut)) axes.cut = axis;
    if (axis.extent > axes.longest.extent) axes.longest = axis;
    store<Axis>(axes.list + axes.count++ * 4, axis);
    axes.size *= axis.extent;
  }
  return axes;
}
