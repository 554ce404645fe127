// All the JavaScript of a pool's worker: it links modules out of the store, and otherwise stays inside `serve`.
import { CORE_KEY, Fault } from "../../assembly/abi/core.js";
import { GENERATED_TASK } from "./linker.js";
import { RecordWord, StoreWord } from "./module-store.js";

/** What the program is called with. */
export interface WorkerSetup {
  /** The core. */
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  /** The words of the `ModuleStore`. */
  readonly store: Int32Array;
  readonly pool: number;
  readonly stack: number;
  readonly rank: number;
}

/** Text rather than a function, so that no bundler can rename, wrap or instrument it. */
export function workerProgram(): string {
  return `({ module, memory, store, pool, stack, rank }) => {
  const linked = new Map();
  const host = {
    fail(fault, detail) { throw { fault, detail }; },
    prepareWorkers: () => false,
    link,
    runChunk(key, task, context, chunk) {
      link(key);
      const kernels = linked.get(key);
      if (task === ${GENERATED_TASK}) kernels.chunk(context, chunk);
      else kernels.runTask(task, context, chunk);
    },
    now: Date.now,
  };
  const core = new WebAssembly.Instance(module, { env: { memory }, host }).exports;

  function readStore() {
    const generation = Atomics.load(store, ${StoreWord.Generation});
    const log = store.slice(${StoreWord.Log}, ${StoreWord.Log} + Atomics.load(store, ${StoreWord.Length}));
    if (Atomics.load(store, ${StoreWord.Generation}) !== generation) return readStore();
    const published = new Map();
    for (let at = 0; at < log.length; ) {
      const bytes = new Uint8Array(log.buffer, (at + ${RecordWord.Bytes}) * 4, log[at + ${RecordWord.ByteLength}]);
      published.set(log[at + ${RecordWord.Key}], bytes);
      at += ${RecordWord.Bytes} + Math.ceil(bytes.length / 4);
    }
    return published;
  }

  function instantiate(key, published) {
    if (!linked.has(key)) {
      const module = new WebAssembly.Module(published.get(key));
      const imports = { env: { memory }, host, ${CORE_KEY}: core };
      for (const { module: name } of WebAssembly.Module.imports(module)) {
        imports[name] ??= instantiate(Number(name), published);
      }
      linked.set(key, new WebAssembly.Instance(module, imports).exports);
    }
    return linked.get(key);
  }

  function link(key) {
    if (key === ${CORE_KEY} || linked.has(key)) return;
    const published = readStore();
    for (const old of linked.keys()) if (!published.has(old)) linked.delete(old);
    if (published.has(key)) instantiate(key, published);
  }

  core.joinPool(pool, stack);
  for (;;) {
    try {
      return core.serve(rank);
    } catch (error) {
      if (!core.recover(error.fault ?? ${Fault.Trap}, error.detail ?? 0)) throw error;
    }
  }
}`;
}
