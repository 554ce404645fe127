// Writes that were made elsewhere, and arrive as changes.
import { halfToFloat, halvesToFloats } from "../simd/half";
import { ProxyRecord, reserveCopies, writeableCopy } from "./proxy";

/**
 * Adds row `i` of `changes` to the key's copy of row `rows[i]`, for `count` int32 rows that are all in the table. The
 * table is float32, and the changes are packed float16. It fails, if at all, before anything is added.
 */
export function addChanges(address: usize, key: u32, rows: usize, count: u32, changes: usize): void {
  const bytes = changetype<ProxyRecord>(address).rowBytes;
  reserveCopies(address, key, count);
  for (const end = rows + count * 4; rows < end; rows += 4, changes += bytes / 2) {
    const copy = writeableCopy(address, load<u32>(rows), key);
    let at: usize = 0;
    for (; at + 16 <= bytes; at += 16) {
      v128.store(copy + at, f32x4.add(v128.load(copy + at), halvesToFloats(v128.load16x4_u(changes + at / 2))));
    }
    for (; at < bytes; at += 4) store<f32>(copy + at, load<f32>(copy + at) + halfToFloat(load<u16>(changes + at / 2)));
  }
}
