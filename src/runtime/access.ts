// Raw bytes and words of linear memory, by their addresses.
import { TYPES } from "../dtype.js";
import { engine } from "./runtime.js";

/** The view lasts until the next allocation. */
export function bytesAt(address: number, length: number): Uint8Array {
  return engine().elements(TYPES.uint8, address, length) as Uint8Array;
}

export function wordAt(address: number): number {
  return engine()
    .viewUpTo(address + 4)
    .getUint32(address, true);
}

export function setWord(address: number, value: number): void {
  engine()
    .viewUpTo(address + 4)
    .setUint32(address, value, true);
}
