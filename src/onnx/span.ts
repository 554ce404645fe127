// Bytes that may still be in their file. A weight is read straight into linear memory, when it is needed.
import { TYPES } from "../dtype.js";
import { NdError, showBytes } from "../errors.js";
import type { Region } from "../layout/overlap.js";
import type { SeekableFile } from "../platform/host.js";
import { engine } from "../runtime/runtime.js";

export interface Span {
  readonly length: number;
  /** Fills `target` with the bytes from `offset` on. */
  read(target: Uint8Array, offset: number): void;
}

/** Hosts read less than 2 GiB in one call. */
const PIECE_BYTES = 1 << 30;

export function spanOfBytes(bytes: Uint8Array): Span {
  return { length: bytes.length, read: (target, offset) => target.set(bytes.subarray(offset, offset + target.length)) };
}

/** The bytes of a packed region, as a view that lasts until the memory grows. */
export function memoryOf({ address, type, layout }: Region): Uint8Array {
  return engine().elements(TYPES.uint8, address, layout.size * type.bytes) as Uint8Array;
}

export function spanOfRegion(region: Region): Span {
  return {
    length: memoryOf(region).length,
    read: (target, offset) => spanOfBytes(memoryOf(region)).read(target, offset),
  };
}

/** It lasts while the file is open. */
export function spanOfFile(file: SeekableFile): Span {
  return {
    length: file.size,
    read(target, offset) {
      for (let filled = 0; filled < target.length; ) {
        const count = file.readNow(target.subarray(filled, filled + PIECE_BYTES), offset + filled);
        if (count === 0) throw new NdError("io", "the file became shorter while it was being read");
        filled += count;
      }
    },
  };
}

export function partOf(span: Span, start: number, length: number): Span {
  return { length, read: (target, offset) => span.read(target, start + offset) };
}

export function reserve(size: number): Uint8Array {
  try {
    return new Uint8Array(size);
  } catch (cause) {
    throw new NdError("out_of_memory", `out of memory: the host refused a buffer of ${showBytes(size)}`, { cause });
  }
}
