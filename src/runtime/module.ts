// The memory, and what goes with it from thread to thread.
import { host } from "#host";
import { core, INITIAL_PAGES } from "../../build/kernels.js";
import { messageOf, NdError, showBytes } from "../errors.js";
import { compile, hasRelaxedSimd } from "./binary.js";

export const PAGE_BYTES = 65536;
export const MAX_MEMORY: number = 65536 * PAGE_BYTES;
export const MIN_MEMORY: number = INITIAL_PAGES * PAGE_BYTES;
const LEAST_DEFAULT_MEMORY = 256 * PAGE_BYTES;

/** Everything that another thread needs to run the same kernels on the same data. */
export interface Machine {
  /** Tells memories apart, which a clone's identity does not. */
  readonly id: number;
  /** The core. Each thread compiles the other modules for itself. */
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly maxMemory: number;
  /** Which build of the other modules every thread uses. */
  readonly relaxedSimd: boolean;
}

function compileCore(): WebAssembly.Module {
  try {
    return compile(core).module;
  } catch (cause) {
    const message = `ndwasm needs WebAssembly with SIMD, which this host lacks or forbids: ${messageOf(cause)}`;
    throw new NdError("unsupported", message, { cause });
  }
}

/** With no `maxMemory`, the limit is halved until the host accepts it: a phone reserves all of a shared one at once. */
export function createMachine(maxMemory: number | undefined): Machine {
  const shared = host.whyNoSharedMemory() === undefined;
  const module = compileCore();
  for (let maximum = Math.floor((maxMemory ?? MAX_MEMORY) / PAGE_BYTES); ; maximum /= 2) {
    const limit = maximum * PAGE_BYTES;
    try {
      const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
      return { id: Math.random(), module, memory, maxMemory: limit, relaxedSimd: hasRelaxedSimd() };
    } catch (cause) {
      if (maxMemory === undefined && cause instanceof RangeError && limit > LEAST_DEFAULT_MEMORY) continue;
      const message = `the host refused a memory of up to ${showBytes(limit)}; configure a lower maxMemory`;
      throw new NdError("out_of_memory", message, { cause });
    }
  }
}
