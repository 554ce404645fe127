// Modules as the build ships them, and their compiling.
import { host } from "#host";

/** One build of a module, as plain data that a bundler drops if nothing uses it. */
export interface Binary {
  /** Names the binary in jobs, and in the imports of others. The core's is `CORE_KEY`. */
  readonly key: number;
  /** The binaries that it imports from, besides the core. */
  readonly dependencies: readonly Binary[];
  /** The byte that says that the imported memory is shared. */
  readonly sharedFlagOffset: number;
  /**
   * Its bytes in order: a string with a character for each, or a range of the bytes of `base`. Base64 would hide the
   * repeats from gzip, and add half to the download.
   */
  readonly pieces: readonly (string | readonly [start: number, end: number])[];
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

const compiledBinaries = new Map<Binary, Compiled>();

/** The first byte of the limits of this host's memories. */
export function memoryFlags(): number {
  return host.whyNoSharedMemory() === undefined ? HAS_MAXIMUM | IS_SHARED : HAS_MAXIMUM;
}

function bytesOf({ pieces, base, sharedFlagOffset }: Binary): Uint8Array<ArrayBuffer> {
  const baseBytes = base ? bytesOf(base) : new Uint8Array(0);
  const parts = pieces.map((piece) =>
    typeof piece === "string" ? host.latin1Bytes(piece) : baseBytes.subarray(...piece),
  );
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
