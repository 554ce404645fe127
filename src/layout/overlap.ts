// Whether arrays share memory.
import type { TypeInfo } from "../dtype.js";
import { type Layout, sameNumbers } from "./layout.js";

/** Elements somewhere in memory. `address` is that of the element whose indices are all zero. */
export interface Region {
  readonly address: number;
  readonly type: TypeInfo;
  readonly layout: Layout;
}

/** The lowest byte of a region that has elements, and the byte after its highest. */
function boundsOf({ address, type, layout }: Region): [number, number] {
  let low = address;
  let high = address + type.bytes;
  for (let axis = 0; axis < layout.shape.length; axis++) {
    const reach = (layout.shape[axis] - 1) * layout.strides[axis] * type.bytes;
    if (reach < 0) low += reach;
    else high += reach;
  }
  return [low, high];
}

/** False only if the two share no byte. Interleaved regions, which share none, still give true. */
export function mayOverlap(a: Region, b: Region): boolean {
  if (a.layout.size === 0 || b.layout.size === 0) return false;
  const [aLow, aHigh] = boundsOf(a);
  const [bLow, bHigh] = boundsOf(b);
  return aLow < bHigh && bLow < aHigh;
}

/** Whether each index names the same element in both, which makes an elementwise update in place safe. */
export function isSameRegion(a: Region, b: Region): boolean {
  return (
    a.address === b.address &&
    a.type === b.type &&
    sameNumbers(a.layout.shape, b.layout.shape) &&
    a.layout.shape.every((extent, axis) => extent === 1 || a.layout.strides[axis] === b.layout.strides[axis])
  );
}
