// The keys or values of a decoder's earlier tokens, which grow along their last axis but one.
//
// A cache is a read-only view of the filled part of a buffer that has room to spare. Whoever first extends it writes
// past its end, which no view of the buffer shows, so every earlier cache stays as it was. Extending it again, as a
// search with several branches does, makes a copy. A past from elsewhere gets room only once its extension comes back.
import { NdError } from "../../errors.js";
import { Layout, packedLayout, sameNumbers, showShape } from "../../layout/layout.js";
import { rangeAlong } from "../../layout/regions.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { copyRegion } from "../../ndarray/transfer.js";
import type { Allocation } from "../../runtime/allocation.js";
import { checkType } from "../operands.js";

interface Room {
  /** That of the longest cache in the buffer. */
  filled: Layout;
  readonly capacity: number;
}

const CALLER = "the cache";
/** A new buffer has room for a quarter more and this many tokens, so each token is copied about five times in all. */
const SPARE_TOKENS = 64;

const rooms = new WeakMap<Allocation, Room>();

/** The tokens that `past` has. It throws unless `added` can follow them. */
export function checkPast(past: NDArray, added: NDArray): number {
  const { shape } = checkType("the past", past, added.type).layout;
  const axis = added.ndim - 2;
  if (sameNumbers(shape, added.layout.shape.with(axis, shape[axis]))) return shape[axis];
  throw new NdError("shape", `a past of shape ${showShape(shape)} cannot be extended by ${showShape(added.shape)}`);
}

function roomAfter({ allocation, offset, layout }: NDArray, length: number): Room | undefined {
  const room = rooms.get(allocation);
  if (room === undefined || offset !== 0 || length > room.capacity) return undefined;
  const { shape, strides } = room.filled;
  return sameNumbers(layout.shape, shape) && sameNumbers(layout.strides, strides) ? room : undefined;
}

/** `past` and then `added`, which both have their elements. Call it inside a scope. */
export function extendCache(past: NDArray, added: NDArray): NDArray {
  const axis = added.ndim - 2;
  const start = checkPast(past, added);
  const count = added.layout.shape[axis];
  const shape = added.layout.shape.with(axis, start + count);
  let buffer = past;
  let room = roomAfter(past, start + count);
  if (room === undefined) {
    // Whoever brings tokens from outside is likely to take them out again, which is quicker if they are packed.
    const isFromOutside = start > 0 && !rooms.has(past.allocation);
    const capacity = isFromOutside ? start + count : Math.ceil(1.25 * (start + count)) + SPARE_TOKENS;
    buffer = NDArray.allocate(added.type, packedLayout(shape.with(axis, capacity)));
    copyRegion(CALLER, rangeAlong(buffer, axis, 0, start), past);
    room = { filled: buffer.layout, capacity };
    rooms.set(buffer.allocation, room);
  }
  copyRegion(CALLER, rangeAlong(buffer, axis, start, count), added);
  room.filled = new Layout(shape, buffer.layout.strides, "c");
  return buffer.view(room.filled, 0, true);
}
