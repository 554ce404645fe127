// Modules that are written at run time. They share the memory and the pool with the shipped ones.

import { host } from "#host";
import { LAST_SHIPPED_KEY } from "../../build/kernels.js";
import { messageOf, NdError } from "../errors.js";
import { memoryFlags } from "./binary.js";
import type { Generated } from "./engine.js";
import { engine, runningEngine } from "./runtime.js";

export interface GeneratedModule {
  /** Calls `chunk(context, index)` for each index below `chunks`, in any order, and with `spread` on every thread. */
  runChunks(context: number, chunks: number, spread: boolean): void;
  /** Lets every thread drop the module. Do not use it afterwards. */
  dispose(): void;
}

/** Keys are never used twice, so a worker cannot mistake a new module for one that it has. */
let lastKey = LAST_SHIPPED_KEY;

/** The one entry of a generated module's import section: `env.memory`, of 0 to 65,536 pages, shared if the host's is. */
export function memoryImport(): number[] {
  const memoryKind = 2;
  return [...host.latin1Bytes("\x03env\x06memory"), memoryKind, memoryFlags(), 0, 0x80, 0x80, 0x04];
}

function compileGenerated(bytes: Uint8Array): Generated {
  const own = bytes.slice();
  try {
    return { key: ++lastKey, dependencies: [], bytes: own, module: new WebAssembly.Module(own), chunk: undefined };
  } catch (cause) {
    throw new NdError("internal", `a generated module does not compile: ${messageOf(cause)}`, { cause });
  }
}

/** `bytes` are a module that imports only `memoryImport()`, has no data, and exports `chunk(context: i32, index: i32)`. */
export function linkGenerated(bytes: Uint8Array): GeneratedModule {
  // Starting the engine first tells a host that cannot compile at all from a faulty module.
  engine();
  const compiled = compileGenerated(bytes);
  return {
    runChunks: (context, chunks, spread) => engine().runGenerated(compiled, context, chunks, spread),
    dispose: () => runningEngine()?.unlink(compiled),
  };
}
