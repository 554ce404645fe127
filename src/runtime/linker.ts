// One thread's instances of the modules, all over one memory.
import { CORE_KEY } from "../../assembly/abi/core.js";
import type { Compiled } from "./binary.js";

/** Every shipped module has `runTask`, and every generated one has `chunk`. */
export type Exports = Readonly<Record<string, (...values: unknown[]) => unknown>>;

/** What a job gives as its task when its module is a generated one. No function of a shipped module is at zero. */
export const GENERATED_TASK = 0;

interface Linked {
  readonly compiled: Compiled;
  readonly exports: Exports;
}

export class Linker {
  readonly core: Exports;
  private readonly linked = new Map<number, Linked>();

  /** `imports` are those of the core, and are offered to every other module too. */
  constructor(
    core: WebAssembly.Module,
    private readonly imports: WebAssembly.Imports,
  ) {
    this.core = new WebAssembly.Instance(core, imports).exports as Exports;
  }

  /** Instantiates a module and those that it depends on, unless that has been done. */
  link(compiled: Compiled): Exports {
    let linked = this.linked.get(compiled.key);
    if (linked === undefined) {
      const imports: WebAssembly.Imports = { ...this.imports, [CORE_KEY]: this.core };
      for (const dependency of compiled.dependencies) imports[dependency.key] = this.link(dependency);
      linked = { compiled, exports: new WebAssembly.Instance(compiled.module, imports).exports as Exports };
      this.linked.set(compiled.key, linked);
    }
    return linked.exports;
  }

  unlink(key: number): void {
    this.linked.delete(key);
  }

  /** Undefined for the core, which every thread starts with. */
  compiledOf(key: number): Compiled | undefined {
    return this.linked.get(key)?.compiled;
  }

  runChunk(key: number, task: number, context: number, chunk: number): void {
    const { exports } = this.linked.get(key) as Linked;
    if (task === GENERATED_TASK) exports.chunk(context, chunk);
    else exports.runTask(task, context, chunk);
  }
}
