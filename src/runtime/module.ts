// The WebAssembly module and its memory.
import { host } from "#host";
import { INITIAL_PAGES, SHARED_FLAG_OFFSET } from "../../build/kernels.js";
import { messageOf, NdError, showBytes } from "../errors.js";

export const PAGE_BYTES = 65536;
export const MAX_MEMORY: number = 65536 * PAGE_BYTES;
export const MIN_MEMORY: number = INITIAL_PAGES * PAGE_BYTES;
const LEAST_DEFAULT_MEMORY = 256 * PAGE_BYTES;

/** In the binary format's limits: "has a maximum", without the bit for "shared". */
const UNSHARED_LIMITS = 1;

/** Everything that another thread needs to run the same kernels on the same data. */
export interface Machine {
  /** Tells memories apart, which a clone's identity does not. */
  readonly id: number;
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly maxMemory: number;
}

let compiled: WebAssembly.Module | undefined;

function compile(shared: boolean): WebAssembly.Module {
  try {
    const bytes = host.moduleBytes();
    if (!shared) bytes[SHARED_FLAG_OFFSET] = UNSHARED_LIMITS;
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    const message = `ndwasm needs WebAssembly with SIMD, which this host lacks or forbids: ${messageOf(cause)}`;
    throw new NdError("unsupported", message, { cause });
  }
}

/** With no `maxMemory`, the limit is halved until the host accepts it: a phone reserves all of a shared one at once. */
export function createMachine(maxMemory: number | undefined): Machine {
  const shared = host.whyNoSharedMemory() === undefined;
  compiled ??= compile(shared);
  for (let maximum = Math.floor((maxMemory ?? MAX_MEMORY) / PAGE_BYTES); ; maximum /= 2) {
    const limit = maximum * PAGE_BYTES;
    try {
      const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
      return { id: Math.random(), module: compiled, memory, maxMemory: limit };
    } catch (cause) {
      if (maxMemory === undefined && cause instanceof RangeError && limit > LEAST_DEFAULT_MEMORY) continue;
      const message = `the host refused a memory of up to ${showBytes(limit)}; configure a lower maxMemory`;
      throw new NdError("out_of_memory", message, { cause });
    }
  }
}
