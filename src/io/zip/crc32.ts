// Zip's checksum. fflate neither checks nor exports one, and browsers offer none.
import { viewOf } from "../bytes.js";

const POLYNOMIAL = 0xedb88320;

/** Entry `256 * k + byte` is the effect of `byte` followed by `k` zeros, so that eight bytes take one step. */
let effects: Int32Array | undefined;

function tabulate(): Int32Array {
  const table = new Int32Array(8 * 256);
  for (let index = 0; index < table.length; index++) {
    let remainder = index < 256 ? index : table[index - 256];
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? POLYNOMIAL : 0);
    table[index] = remainder;
  }
  return table;
}

/** The CRC-32 of earlier bytes, whose own is `before`, followed by `bytes`. */
export function crc32(bytes: Uint8Array, before: number): number {
  effects ??= tabulate();
  const table = effects;
  const view = viewOf(bytes);
  let crc = ~before;
  let at = 0;
  for (const last = bytes.length - 8; at <= last; at += 8) {
    const low = view.getInt32(at, true) ^ crc;
    const high = view.getInt32(at + 4, true);
    crc =
      table[768 + (high & 255)] ^
      table[512 + ((high >>> 8) & 255)] ^
      table[256 + ((high >>> 16) & 255)] ^
      table[high >>> 24] ^
      (table[1792 + (low & 255)] ^
        table[1536 + ((low >>> 8) & 255)] ^
        (table[1280 + ((low >>> 16) & 255)] ^ table[1024 + (low >>> 24)]));
  }
  for (; at < bytes.length; at++) crc = table[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}
