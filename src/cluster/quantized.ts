// Rows as they travel: a byte for each element, and a scale for each row. Only changes come back, and they are added to
// the coordinator's float32 rows, so the rounding of what was sent never enters the model.
import { shards } from "../../build/modules/shards.js";
import { TYPES } from "../dtype.js";
import { packedLayout } from "../layout/layout.js";
import { array } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import { kernelsOf } from "../runtime/runtime.js";
import type { Payload } from "./payload.js";

export interface Quantized {
  readonly bytes: NDArray;
  readonly scales: NDArray;
}

/** The payload's members for some rows of a packed float32 table, or for its first so many. Call it in a scope. */
export function quantize(name: string, table: NDArray, rows: Int32Array | number): Record<string, NDArray> {
  const [count, list] = typeof rows === "number" ? [rows, 0] : [rows.length, array(rows).address];
  const dim = table.shape[1];
  const bytes = NDArray.allocate(TYPES.int8, packedLayout([count, dim]));
  const scales = NDArray.allocate(TYPES.float32, packedLayout([count]));
  kernelsOf(shards).quantizeRows(bytes.address, scales.address, table.address, list, count, dim);
  return { [name]: bytes, [`${name}Scales`]: scales };
}

/** A `count` of -1 may be any. */
export function readQuantized(payload: Payload, name: string, count: number, dim: number): Quantized {
  const bytes = payload.array(name, "int8", [count, dim]);
  return { bytes, scales: payload.array(`${name}Scales`, "float32", [bytes.shape[0]]) };
}

/** Adds the rows to the first of a packed float32 table, or with a `sign` of -1 subtracts them. */
export function addRows(table: NDArray, sign: 1 | -1, { bytes, scales }: Quantized): void {
  kernelsOf(shards).addRows(table.address, sign, bytes.address, scales.address, scales.size, bytes.shape[1]);
}
