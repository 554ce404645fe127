// The forms of an array that depend on no runtime: a plain object, and JSON.
import { type DType, TYPES, type TypedArray } from "../dtype.js";
import { NdError, showBytes } from "../errors.js";
import type { Order } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { transposeLayout } from "../layout/views.js";
import { exportRegion } from "./transfer.js";

/** An array as plain data, which `structuredClone` and `postMessage` carry. */
export interface ArrayProxy {
  /** The extent of each axis. */
  shape: number[];
  /** The number of elements. */
  length: number;
  /** The order of the elements in `data`. */
  ordering: Order;
  /** The type of the elements. */
  dtype: DType;
  /** The elements, in a buffer of their own that can be transferred. float16 is raw bits in a `Uint16Array`, and
   * a complex element is two floats, the real part first. */
  data: TypedArray;
}

/** An array as `JSON.stringify` writes it. */
export interface ArrayJson extends Omit<ArrayProxy, "data"> {
  /** The version of this layout. Every later release reads it. */
  version: number;
  /** The elements' little-endian bytes in Base64, because JSON's numbers have no NaN, no -0 and too few digits. */
  data: string;
}

/** @internal */
export const JSON_VERSION = 1;

/** Its Base64 just fits in the longest string that V8 allows. */
const MAX_JSON_BYTES = 383 << 20;
/** Few enough to pass as arguments, and a multiple of 3, so that only the last piece is padded. */
const BASE64_PIECE_BYTES = 3 << 12;

function base64Of(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += BASE64_PIECE_BYTES) {
    text += btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + BASE64_PIECE_BYTES)));
  }
  return text;
}

/** @internal The bytes under a typed array. One that has been transferred has none. */
export function bytesOf(data: ArrayBufferView): Uint8Array {
  return data.byteLength === 0 ? new Uint8Array(0) : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** @internal A copy of a region, compacted in its own ordering. */
export function proxyOf({ address, type, layout }: Region): ArrayProxy {
  const data = exportRegion({
    address,
    type: type === TYPES.float16 ? TYPES.uint16 : type,
    layout: layout.order === "f" ? transposeLayout(layout, undefined) : layout,
  });
  return { shape: [...layout.shape], length: layout.size, ordering: layout.order, dtype: type.name, data };
}

/** @internal */
export function checkFitsJson(bytes: number): void {
  if (bytes <= MAX_JSON_BYTES) return;
  const sizes = `at most ${showBytes(MAX_JSON_BYTES)}, got ${showBytes(bytes)}`;
  throw new NdError("limit", `toJSON: a JSON string holds an array of ${sizes}; use encode() or save()`);
}

/** @internal The proxy must have passed `checkFitsJson`. */
export function jsonOfProxy({ shape, length, ordering, dtype, data }: ArrayProxy): ArrayJson {
  return { version: JSON_VERSION, shape, length, ordering, dtype, data: base64Of(bytesOf(data)) };
}

/** @internal What `JSON.stringify` writes for a region. */
export function jsonOf(region: Region): ArrayJson {
  checkFitsJson(region.layout.size * region.type.bytes);
  return jsonOfProxy(proxyOf(region));
}
