// A proxy's copies as plain data.

import { averaging } from "../../build/modules/averaging.js";
import { unwrapBigInt } from "../checks.js";
import { NdError, show } from "../errors.js";
import { packedLayout, sameNumbers, showShape, sizeOf } from "../layout/layout.js";
import { createFilled, type NDArray } from "../ndarray/ndarray.js";
import type { ArrayJson, ArrayProxy } from "../ndarray/proxy.js";
import { fromProxy, toProxy } from "../ndarray/proxy-arrays.js";
import { engine, kernelsOf } from "../runtime/runtime.js";

/** The copies that an averaging proxy holds: `values[i]` is the copy of row `rows[i]` under key `keys[i]`. */
export interface PendingWrites {
  /** The version of this layout. Every later release reads it. */
  version: number;
  /** The shape of the table. */
  shape: number[];
  /** The row of each copy. */
  rows: number[];
  /** The key of each copy. */
  keys: number[];
  /** The copies, along the first axis. */
  values: ArrayProxy | ArrayJson;
}

const VERSION = 1;

function rowBytesOf({ layout, type }: NDArray): number {
  return sizeOf(layout.shape.slice(1)) * type.bytes;
}

/** @internal */
export function readWrites(record: number, table: NDArray, keyCount: number): PendingWrites {
  const kernels = kernelsOf(averaging);
  const rows: number[] = [];
  const keys: number[] = [];
  for (let key = 0; key < keyCount; key++) {
    for (let ordinal = 0, count = kernels.copyCount(record, key); ordinal < count; ordinal++) {
      rows.push(kernels.copiedRow(record, key, ordinal) >>> 0);
      keys.push(key);
    }
  }
  const bytes = rowBytesOf(table);
  using values = createFilled(table.type, packedLayout(table.layout.shape.with(0, rows.length)), ({ address }) => {
    for (const [index, row] of rows.entries()) {
      engine().kernels.moveBytes(address + index * bytes, kernels.findCopy(record, row, keys[index]), bytes);
    }
  });
  return { version: VERSION, shape: [...table.shape], rows, keys, values: toProxy(values) };
}

function checkForm(writes: PendingWrites): void {
  const { version, shape, rows, keys } = writes ?? {};
  if (typeof version === "number" && version > VERSION) {
    throw new NdError(
      "unsupported",
      `importWrites: these writes have version ${version}; this release reads ${VERSION}`,
    );
  }
  if (version !== VERSION || ![shape, rows, keys].every(Array.isArray) || rows.length !== keys.length) {
    throw new NdError("format", `importWrites: expected what exportWrites() returns, got ${show(writes)}`);
  }
}

/** @internal `isTaken` checks a row and a key, and says whether the proxy already has that copy. */
export function writeWrites(
  record: number,
  table: NDArray,
  writes: PendingWrites,
  isTaken: (row: number, key: number) => boolean,
): void {
  checkForm(writes);
  const [shape, rows, keys] = [writes.shape, writes.rows, writes.keys].map((list) => list.map<number>(unwrapBigInt));
  if (!sameNumbers(shape, table.layout.shape)) {
    throw new NdError(
      "shape",
      `importWrites: the writes are to a table of ${show(shape)}, not ${showShape(table.shape)}`,
    );
  }
  using given = fromProxy(writes.values);
  if (given.type !== table.type) {
    throw new NdError("dtype", `importWrites: the writes are ${given.dtype}, but the table is ${table.dtype}`);
  }
  if (!sameNumbers(given.layout.shape, shape.with(0, rows.length))) {
    const expected = `${rows.length} rows of a table of ${showShape(shape)}`;
    throw new NdError("shape", `importWrites: values of shape ${showShape(given.shape)} are not ${expected}`);
  }

  const rowsByKey = new Map<number, Set<number>>();
  for (const [index, row] of rows.entries()) {
    const key = keys[index];
    const seen = rowsByKey.get(key) ?? new Set();
    if (isTaken(row, key) || seen.has(row)) {
      throw new NdError(
        "argument",
        `importWrites: key ${key} already has a copy of row ${row}; give each writer its own keys`,
      );
    }
    rowsByKey.set(key, seen.add(row));
  }

  const kernels = kernelsOf(averaging);
  const bytes = rowBytesOf(table);
  using values = given.copy();
  for (const [key, added] of rowsByKey) kernels.reserveCopies(record, key, added.size);
  for (const [index, row] of rows.entries()) {
    engine().kernels.moveBytes(kernels.writeableCopy(record, row, keys[index]), values.address + index * bytes, bytes);
  }
}
