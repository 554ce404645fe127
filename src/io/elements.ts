// An array's elements between a file and linear memory.
import { TYPES } from "../dtype.js";
import { Layout, type Order, packedLayout, showShape } from "../layout/layout.js";
import { transposeLayout } from "../layout/views.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { bytesOf } from "../ndarray/proxy.js";
import { exportRegion } from "../ndarray/transfer.js";
import { GrowingBlock } from "./block.js";
import { viewOf } from "./bytes.js";
import { type StoredArray, storedBytes } from "./entry.js";
import { MAX_ARRAY_BYTES, overLimit } from "./limits.js";
import type { Reading } from "./reading.js";

/** The most that is read, written or reserved on trust at a time. */
const PIECE_BYTES = 1 << 22;

/** Reverses the bytes of each element. Only integers are moved, so every NaN keeps its bits. */
function swapBytes(bytes: Uint8Array, width: number): void {
  const view = viewOf(bytes);
  const { length } = bytes;
  if (width === 2) for (let at = 0; at < length; at += 2) view.setUint16(at, view.getUint16(at), true);
  if (width === 4) for (let at = 0; at < length; at += 4) view.setInt32(at, view.getInt32(at), true);
  if (width !== 8) return;
  for (let at = 0; at < length; at += 8) {
    const upper = view.getInt32(at);
    view.setInt32(at, view.getInt32(at + 4), true);
    view.setInt32(at + 4, upper, true);
  }
}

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

/** Reads straight into the array's own memory, which is reserved only for bytes that are known to exist. */
export function* readArray(stored: StoredArray): Reading<NDArray> {
  const { cursor, type, count, layout, order } = stored;
  const start = cursor.position;
  const length = count * storedBytes(stored);
  const needed = count * type.bytes;
  cursor.checkHolds(length, describeElements(stored));
  if (needed >= MAX_ARRAY_BYTES) {
    throw cursor.refused(
      "limit",
      `has an array of shape ${showShape(layout.shape)}: ${overLimit(needed, MAX_ARRAY_BYTES)}`,
    );
  }
  using block = new GrowingBlock();
  if (cursor.supply.size !== undefined) block.reserve(needed);
  for (let filled = 0; filled < length; filled = cursor.position - start) {
    const end = Math.min(filled + PIECE_BYTES, length);
    block.reserve(end, needed);
    const fetched = yield* cursor.read(() => block.bytes(filled, end));
    if (fetched === 0) throw cursor.truncated(length, describeElements(stored), filled, start);
  }
  block.reserve(needed, needed);
  if (stored.isBigEndian) swapBytes(block.bytes(0, length), storedBytes(stored));
  if (stored.isBfloat16) widen(block.bytes(0, needed));
  if (type === TYPES.bool) normalizeBooleans(block.bytes(0, length));
  if (layout.isPackedIn(order)) return block.toArray(type, packedLayout(layout.shape, order));
  using asStored = block.toArray(type, layout, count);
  return asStored.copyAs(type, order);
}

/** An array's elements in the given order, a few mebibytes at a time, so that writing needs no second copy. */
export function* elementPieces(array: NDArray, order: Order, endianness: "little" | "big"): Iterable<Uint8Array> {
  const type = array.type === TYPES.float16 ? TYPES.uint16 : array.type;
  function* split(layout: Layout, offset: number): Iterable<Uint8Array> {
    const { shape, strides, size } = layout;
    if (size * type.bytes <= PIECE_BYTES) {
      const piece = bytesOf(exportRegion({ address: array.address + offset * type.bytes, type, layout }));
      if (endianness === "big") swapBytes(piece, type.bytes);
      yield piece;
      return;
    }
    const axis = shape.findIndex((extent) => extent > 1);
    const step = Math.max(Math.floor(PIECE_BYTES / ((size / shape[axis]) * type.bytes)), 1);
    for (let from = 0; from < shape[axis]; from += step) {
      const part = new Layout(shape.with(axis, Math.min(step, shape[axis] - from)), strides, "c");
      yield* split(part, offset + from * strides[axis]);
    }
  }
  yield* split(order === "f" ? transposeLayout(array.layout, undefined) : array.layout, 0);
}
