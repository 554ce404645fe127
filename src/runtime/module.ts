// The WebAssembly module and its memory.
import { host } from "#host";
import { INITIAL_PAGES, SHARED_FLAG_OFFSET } from "../../build/kernels.js";
import { messageOf, NdError, showBytes } from "../errors.js";

export const PAGE_BYTES = 65536;
export const MAX_MEMORY: number = 65536 * PAGE_BYTES;
export const MIN_MEMORY: number = INITIAL_PAGES * PAGE_BYTES;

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

export function createMachine(maxMemory: number): Machine {
  const shared = host.whyNoSharedMemory() === undefined;
  compiled ??= compile(shared);
  const maximum = Math.floor(maxMemory / PAGE_BYTES);
  try {
    const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    return { id: Math.random(), module: compiled, memory, maxMemory: maximum * PAGE_BYTES };
  } catch (cause) {
    const message = `the host refused a memory of up to ${showBytes(maxMemory)}; configure a lower maxMemory`;
    throw new NdError("out_of_memory", message, { cause });
  }
}
