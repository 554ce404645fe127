// Arrays as entries. After the key come the dtype, order and rank, then the shape, then the packed elements.
import { ENTRY_HEADER } from "../../assembly/abi/stash.js";
import { TYPES } from "../dtype.js";
import { packedLayout } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { copyRegion } from "../ndarray/transfer.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import { keySize, type StashKey, writeKey } from "./keys.js";

/** Byte offsets from the end of the key. An extent is a float64, since an empty array's may pass 32 bits. */
const enum Value {
  Type = 0,
  IsFortran = 1,
  Rank = 2,
  Shape = 8,
}

const TYPES_BY_CODE = Object.values(TYPES).sort((a, b) => a.code - b.code);

function dataOffset(key: StashKey, rank: number): number {
  return Math.ceil((ENTRY_HEADER + keySize(key) + Value.Shape + rank * 8) / 16) * 16;
}

export function entrySize(key: StashKey, { layout, type }: NDArray): number {
  return dataOffset(key, layout.shape.length) + layout.size * type.bytes;
}

export function writeEntry(entry: number, key: StashKey, source: NDArray): void {
  const { type, layout } = source;
  const { shape, order } = layout;
  const value = entry + ENTRY_HEADER + keySize(key);
  const data = entry + dataOffset(key, shape.length);
  writeKey(entry + ENTRY_HEADER, key);
  const memory = engine().viewUpTo(data);
  memory.setUint8(value + Value.Type, type.code);
  memory.setUint8(value + Value.IsFortran, Number(order === "f"));
  memory.setUint8(value + Value.Rank, shape.length);
  for (let axis = 0; axis < shape.length; axis++) memory.setFloat64(value + Value.Shape + axis * 8, shape[axis], true);
  copyRegion("put", { address: data, type, layout: packedLayout(shape, order) }, source);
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
