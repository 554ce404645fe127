// An array's elements from a file into linear memory.
import { TYPES } from "../dtype.js";
import { packedLayout, showShape } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { bytesAt } from "../runtime/access.js";
import { Allocation } from "../runtime/allocation.js";
import { swapBytes, viewOf } from "./bytes.js";
import { type StoredArray, storedBytes } from "./entry.js";
import { MAX_ARRAY_BYTES, overLimit } from "./limits.js";
import type { Reading } from "./reading.js";

/** The most that is read, converted or reserved on trust at a time. */
const PIECE_BYTES = 1 << 22;
/** How much of an array must arrive, from a source of unknown size, before its header is believed. */
const PROOF_SHARE = 1 / 16;

/** Spreads the bfloat16 values in the first half of `bytes` over all of it. */
function widen(bytes: Uint8Array): void {
  const view = viewOf(bytes);
  for (let at = bytes.length / 2 - 2; at >= 0; at -= 2) view.setInt32(at * 2, view.getUint16(at, true) << 16, true);
}

/** Kernels rely on true being 1, where files may have any byte but 0. */
function normalizeBooleans(bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length; at++) if (bytes[at] > 1) bytes[at] = 1;
}

/** What a message calls the elements. */
export function describeElements({ type, isBfloat16, layout }: StoredArray): string {
  return `the ${isBfloat16 ? "bfloat16" : type.name} elements of shape ${showShape(layout.shape)}`;
}

/**
 * Reads straight into the array's own memory. That is allocated once, at its final size: a block that grew would take
 * the end of the heap and strand the holes below it.
 */
export function* readArray(stored: StoredArray): Reading<NDArray> {
  const { cursor, type, count, layout, order } = stored;
  const start = cursor.position;
  const width = storedBytes(stored);
  const length = count * width;
  const needed = count * type.bytes;
  cursor.checkHolds(length, describeElements(stored));
  if (needed >= MAX_ARRAY_BYTES) {
    throw cursor.refused(
      "limit",
      `has an array of shape ${showShape(layout.shape)}: ${overLimit(needed, MAX_ARRAY_BYTES)}`,
    );
  }
  const truncated = (found: number): Error => cursor.truncated(length, describeElements(stored), found, start);
  if (cursor.supply.size === undefined && needed > PIECE_BYTES) {
    const proof = Math.ceil(length * PROOF_SHARE);
    const found = (yield* cursor.peek(proof)).length;
    if (found < proof) throw truncated(found);
  }
  const allocation = Allocation.of(needed);
  const part = (from: number, to: number): Uint8Array => {
    if (!allocation.isLive) throw allocation.goneError("the array being read");
    return bytesAt(allocation.address + from, to - from);
  };
  try {
    for (let from = 0; from < needed; from += PIECE_BYTES) {
      const to = Math.min(from + PIECE_BYTES, needed);
      const storedEnd = from + ((to - from) / type.bytes) * width;
      for (let filled = from; filled < storedEnd; ) {
        const fetched = yield* cursor.read(() => part(filled, storedEnd));
        if (fetched === 0) throw truncated(cursor.position - start);
        filled += fetched;
      }
      if (stored.isBigEndian) swapBytes(part(from, storedEnd), width / type.parts);
      if (stored.isBfloat16) widen(part(from, to));
      if (type === TYPES.bool) normalizeBooleans(part(from, to));
    }
    const isPacked = layout.isPackedIn(order) && count === layout.size;
    const shaped = isPacked ? packedLayout(layout.shape, order) : layout;
    const array = new NDArray(allocation.hold(), allocation.address, type, shaped, "owner");
    if (isPacked) return array;
    using asStored = array;
    return asStored.copyAs(type, order);
  } finally {
    allocation.letGo();
  }
}
