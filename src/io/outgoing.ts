// An array's elements on their way from linear memory to a file.
import { TYPES, type TypeInfo } from "../dtype.js";
import { Layout, type Order } from "../layout/layout.js";
import { transposeLayout } from "../layout/views.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { bytesOf } from "../ndarray/proxy.js";
import { exportRegion } from "../ndarray/transfer.js";

/** What a format's writer needs of an array. */
export interface Outgoing {
  type: TypeInfo;
  shape: readonly number[];
  /** The order of the elements in `pieces`. */
  order: Order;
  /** Whole little-endian elements, a few mebibytes at a time. They can be iterated once, and are the writer's own. */
  pieces: Iterable<Uint8Array>;
}

const PIECE_BYTES = 1 << 22;

/** `layout` and `offset` select a part of `array`. float16 goes as raw bits. */
function* piecesOf(array: NDArray, layout: Layout, offset: number): Iterable<Uint8Array> {
  const type = array.type === TYPES.float16 ? TYPES.uint16 : array.type;
  const { shape, strides, size } = layout;
  if (size * type.bytes <= PIECE_BYTES) {
    yield bytesOf(exportRegion({ address: array.address + offset * type.bytes, type, layout }));
    return;
  }
  const axis = shape.findIndex((extent) => extent > 1);
  const step = Math.max(Math.floor(PIECE_BYTES / ((size / shape[axis]) * type.bytes)), 1);
  for (let from = 0; from < shape[axis]; from += step) {
    const part = new Layout(shape.with(axis, Math.min(step, shape[axis] - from)), strides, "c");
    yield* piecesOf(array, part, offset + from * strides[axis]);
  }
}

/** Reads the array as the file is written, so it needs no copy. The array must not change in the meantime. */
export function streamed(array: NDArray, order: Order): Outgoing {
  const { type, layout } = array;
  const pieces = piecesOf(array, order === "f" ? transposeLayout(layout, undefined) : layout, 0);
  return { type, shape: layout.shape, order, pieces };
}

function* drain(pieces: Uint8Array[]): Iterable<Uint8Array> {
  for (let piece = pieces.shift(); piece; piece = pieces.shift()) yield piece;
}

/**
 * Copies the array now. The copy lies outside linear memory, which is limited and never shrinks, and each piece is
 * let go once it is written.
 */
export function snapshot(array: NDArray, order: Order): Outgoing {
  const outgoing = streamed(array, order);
  return { ...outgoing, pieces: drain([...outgoing.pieces]) };
}
