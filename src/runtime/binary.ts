// Modules as the build ships them, and their compiling.
import { host } from "#host";
import { ALPHABET } from "../../build/kernels.js";

/** One build of a module, as plain data that a bundler drops if nothing uses it. */
export interface Binary {
  /** Names the binary in jobs, and in the imports of others. The core's is `CORE_KEY`. */
  readonly key: number;
  /** The binaries that it imports from, besides the core. */
  readonly dependencies: readonly Binary[];
  /** The byte that says that the imported memory is shared. */
  readonly sharedFlagOffset: number;
  /**
   * Its bytes in order: a string for `bytesOfString`, or a range of the bytes of `base`, which starts `gap` bytes after
   * the range before it.
   */
  readonly pieces: readonly (string | readonly [gap: number, length: number])[];
  readonly base?: Binary;
}

/** A family of kernels, for `kernelsOf`. With no use for relaxed SIMD, it has one binary for both. */
export interface KernelModule<Kernels> {
  readonly plain: Binary;
  readonly relaxed: Binary;
  /** Never set. It carries the type of the exports. */
  readonly exports?: Kernels;
}

/** A module, shipped or generated, that can be linked to any memory of this host. */
export interface Compiled {
  readonly key: number;
  readonly dependencies: readonly Compiled[];
  readonly bytes: Uint8Array;
  readonly module: WebAssembly.Module;
}

/** In the binary format's limits. */
const HAS_MAXIMUM = 1;
const IS_SHARED = 2;

const FIRST_DIGIT = 35;
const BASE = 90;

const compiledBinaries = new Map<Binary, Compiled>();

/** The first byte of the limits of this host's memories. */
export function memoryFlags(): number {
  return host.whyNoSharedMemory() === undefined ? HAS_MAXIMUM | IS_SHARED : HAS_MAXIMUM;
}

/**
 * Each byte is written as its rank in `ALPHABET`, where the commonest come first, in digits that are the printable
 * characters from "#" on. A digit below 90 is a rank, and the two digits above add 90 or 180 to the one that follows.
 * Escapes would add a tenth to the gzipped size, and Base64, which hides the repeats, more than half.
 */
function bytesOfString(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - FIRST_DIGIT;
    const rank = digit < BASE ? digit : (digit - BASE + 1) * BASE + text.charCodeAt(++index) - FIRST_DIGIT;
    bytes[length++] = ALPHABET.charCodeAt(rank);
  }
  return bytes.subarray(0, length);
}

function bytesOf({ pieces, base, sharedFlagOffset }: Binary): Uint8Array<ArrayBuffer> {
  const baseBytes = base ? bytesOf(base) : new Uint8Array(0);
  let end = 0;
  const parts = pieces.map((piece) => {
    if (typeof piece === "string") return bytesOfString(piece);
    const start = end + piece[0];
    end = start + piece[1];
    return baseBytes.subarray(start, end);
  });
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let length = 0;
  for (const part of parts) {
    bytes.set(part, length);
    length += part.length;
  }
  bytes[sharedFlagOffset] = memoryFlags();
  return bytes;
}

/** Compiles a binary and those that it depends on, once for each thread. */
export function compile(binary: Binary): Compiled {
  let compiled = compiledBinaries.get(binary);
  if (compiled === undefined) {
    const bytes = bytesOf(binary);
    compiled = {
      key: binary.key,
      dependencies: binary.dependencies.map(compile),
      bytes,
      module: new WebAssembly.Module(bytes),
    };
    compiledBinaries.set(binary, compiled);
  }
  return compiled;
}

/** Whether the engine accepts a module whose one function is `unreachable f32x4.relaxed_madd drop`. */
export function hasRelaxedSimd(): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const types = [1, 4, 1, 0x60, 0, 0];
  const functions = [3, 2, 1, 0];
  const code = [10, 9, 1, 7, 0, 0x00, 0xfd, 0x85, 0x02, 0x1a, 0x0b];
  return WebAssembly.validate(Uint8Array.of(...header, ...types, ...functions, ...code));
}
