// Arrays as entries. After the key come the dtype, order and rank, then the shape, then the packed elements.
import { ENTRY_HEADER, Header } from "../../assembly/abi/stash.js";
import { TYPES } from "../dtype.js";
import { packedLayout } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Typed } from "../ndarray/op.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import { keySize, type StashKey, writeKey } from "./keys.js";

/** Byte offsets from the end of the key. An extent is a float64, since an empty array's may pass 32 bits. */
const enum Value {
  Type = 0,
  IsFortran = 1,
  Rank = 2,
  HasOwnTtl = 3,
  Shape = 8,
}

const TYPES_BY_CODE = Object.values(TYPES).sort((a, b) => a.code - b.code);

function dataOffset(key: StashKey, rank: number): number {
  return Math.ceil((ENTRY_HEADER + keySize(key) + Value.Shape + rank * 8) / 16) * 16;
}

/** About what the allocator and the hash table take for each entry. */
const BOOKKEEPING_BYTES = 48;

export function elementBytesOf({ layout, type }: Typed): number {
  return layout.size * type.bytes;
}

export function entrySize(key: StashKey, typed: Typed): number {
  return dataOffset(key, typed.layout.shape.length) + elementBytesOf(typed);
}

export function footprintOf(key: StashKey, typed: Typed): number {
  return entrySize(key, typed) + BOOKKEEPING_BYTES;
}

/** Writes all but the elements, and gives where they go. Without `expiresAt`, the entry lasts as the stash says. */
export function writeEntry(entry: number, key: StashKey, typed: Typed, expiresAt: number | undefined): Region {
  const { type, layout } = typed;
  const { shape, order } = layout;
  const value = entry + ENTRY_HEADER + keySize(key);
  const data = entry + dataOffset(key, shape.length);
  writeKey(entry + ENTRY_HEADER, key);
  const memory = engine().viewUpTo(data);
  memory.setFloat64(entry + Header.ExpiresAt, expiresAt ?? Number.NaN, true);
  memory.setUint32(entry + Header.Bytes, elementBytesOf(typed), true);
  memory.setUint32(entry + Header.Footprint, footprintOf(key, typed), true);
  memory.setUint8(value + Value.HasOwnTtl, Number(expiresAt !== undefined));
  memory.setUint8(value + Value.Type, type.code);
  memory.setUint8(value + Value.IsFortran, Number(order === "f"));
  memory.setUint8(value + Value.Rank, shape.length);
  for (let axis = 0; axis < shape.length; axis++) memory.setFloat64(value + Value.Shape + axis * 8, shape[axis], true);
  return { address: data, type, layout: packedLayout(shape, order) };
}

/** Undefined for an entry that lasts as its stash says. */
export function ownExpiryOf(entry: number, key: StashKey): number | undefined {
  const value = entry + ENTRY_HEADER + keySize(key);
  const memory = engine().viewUpTo(value + Value.Shape);
  return memory.getUint8(value + Value.HasOwnTtl) ? memory.getFloat64(entry + Header.ExpiresAt, true) : undefined;
}

/** A read-only view of the entry's array, which takes over one ownership of the entry. */
export function viewEntry(entry: number, key: StashKey): NDArray {
  const value = entry + ENTRY_HEADER + keySize(key);
  const rank = engine()
    .viewUpTo(value + Value.Shape)
    .getUint8(value + Value.Rank);
  const data = entry + dataOffset(key, rank);
  const memory = engine().viewUpTo(data);
  const shape: number[] = [];
  // Truncating gives the engine small integers again, on which every layout's code is specialized.
  for (let axis = 0; axis < rank; axis++)
    shape.push(Math.trunc(memory.getFloat64(value + Value.Shape + axis * 8, true)));
  const layout = packedLayout(shape, memory.getUint8(value + Value.IsFortran) ? "f" : "c");
  const type = TYPES_BY_CODE[memory.getUint8(value + Value.Type)];
  return new NDArray(new Allocation(entry), data, type, layout, "constant");
}
