// What a file holds, in the terms that every format shares.
import type { TypeInfo } from "../dtype.js";
import { type NdError, show } from "../errors.js";
import { type Layout, MAX_RANK, type Order } from "../layout/layout.js";
import type { Cursor } from "./cursor.js";
import type { Reading } from "./reading.js";

/** How a file stores an element. */
interface Encoding {
  /** The dtype once it is read. */
  type: TypeInfo;
  isBigEndian?: boolean;
  /** The upper half of a float32. */
  isBfloat16?: boolean;
}

/** Elements that come next at a cursor. */
export interface StoredArray extends Encoding {
  cursor: Cursor;
  /** How many are stored. */
  count: number;
  /** Where each index lies among them. */
  layout: Layout;
  /** The order that the file declares. */
  order: Order;
}

/** Padded strings that come next at a cursor. */
export interface StoredStrings {
  cursor: Cursor;
  layout: Layout;
  /** The bytes that each takes. */
  width: number;
  encoding: "utf-8" | "utf-32le" | "utf-32be";
}

/** One named thing in a file. Its contents can be read only while it is being visited, and only once. */
export type Entry = {
  name: string;
  /** Its place in the file's own list, where that differs from the order of the visits. */
  place?: number;
  /** A second name for the same elements. */
  alias?: string;
} & (
  | { kind: "array"; stored: StoredArray }
  | { kind: "strings"; stored: StoredStrings }
  /** `reason` follows "it", as in "it is not an array". */
  | { kind: "other"; reason: string }
);

/** Called for each entry in turn. What it leaves unread is passed over. */
export type Visit = (entry: Entry) => Reading<void>;

export function namesOf({ name, alias }: Entry): string[] {
  return alias === undefined ? [name] : [name, alias];
}

export function noSuchMember(cursor: Cursor, name: string, names: readonly string[]): NdError {
  return cursor.refused("argument", `has no member ${show(name)}; its members are ${show(names)}`);
}

export function storedBytes({ type, isBfloat16 }: Encoding): number {
  return isBfloat16 ? 2 : type.bytes;
}

/** Where the element that is `index`th in row-major order is stored. */
export function offsetOf({ shape, strides }: Layout, index: number): number {
  let offset = 0;
  for (let axis = shape.length - 1, rest = index; axis >= 0; rest = Math.floor(rest / shape[axis--])) {
    offset += (rest % shape[axis]) * strides[axis];
  }
  return offset;
}

/** A shape from a header that starts at `position`. */
export function checkStoredShape(cursor: Cursor, shape: unknown, position: number): number[] {
  if (Array.isArray(shape) && shape.length > MAX_RANK) {
    throw cursor.refused("limit", `has an array of ${shape.length} axes, over the limit of ${MAX_RANK}`);
  }
  if (Array.isArray(shape) && shape.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
    return shape.map(Math.abs);
  }
  throw cursor.damaged(`expected a shape of integers from 0 to 2^53, got ${show(shape)}`, position);
}
