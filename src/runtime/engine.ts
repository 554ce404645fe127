// One thread's part in a machine: its kernels, its view of the memory, and its pool.
import { host } from "#host";
import { Fault, NULL_ADDRESS, PATIENCE_MS } from "../../assembly/abi/core.js";
import type { Kernels } from "../../build/kernels.js";
import type { TypedArray, TypeInfo } from "../dtype.js";
import { messageOf, NdError, showBytes } from "../errors.js";
import type { Region } from "../layout/overlap.js";
import { MAX_PLAN_WORDS, writePlan } from "../layout/plan.js";
import { type Binary, type Compiled, compile } from "./binary.js";
import { Ledger } from "./ledger.js";
import { type Exports, GENERATED_TASK, Linker } from "./linker.js";
import { MAX_MEMORY, type Machine } from "./module.js";
import { Pool } from "./pool.js";
import { addPressure } from "./pressure.js";

/** About how much of dropped memories may wait for the collector. */
const ROOM_FOR_DROPPED = 2 ** 29;

/** A module that was written at run time. */
export interface Generated extends Compiled {
  /** Its one export, while an engine has it linked. */
  chunk: ((context: number, index: number) => void) | undefined;
}

function failureOf(kernel: string, cause: unknown): unknown {
  // A full stack is the caller's doing, and is reported as it would be anywhere else.
  if (cause instanceof NdError || cause instanceof RangeError) return cause;
  return new NdError("internal", `the kernel ${kernel} trapped: ${messageOf(cause)}`, { cause });
}

export class Engine {
  /** The core's exports. When one fails, its job is cancelled and its scratch released before the error is seen. */
  readonly kernels: Kernels;
  readonly pool: Pool;
  readonly ledger: Ledger = new Ledger({
    release: (address) => {
      if (!this.failure) this.release(address);
    },
    sizeOf: (address) => this.unguarded.blockBytes(address),
    room: () => this.machine.maxMemory - this.unguarded.usedBytes(),
  });
  /** Set once a thread has died: it may have held a lock, so nothing in this memory can be trusted again. */
  failure: NdError | undefined;
  /** Set by `share`, to withdraw the arrays that this thread has offered to others. */
  declare beforeClose?: () => void;
  private readonly unguarded: Kernels;
  private readonly linker: Linker;
  /** The guarded exports of the other modules, by key. Shipped keys are small, so an array finds them fastest. */
  private readonly shipped: (Exports | undefined)[] = [];
  /** The generated modules that this thread has linked. */
  private readonly generated = new Set<Generated>();
  /** Between calls, true only if the last was cut short and has not been recovered from, as after Ctrl-C in a REPL. */
  isCalling = false;
  /** Room for the parameters of the very next call: the plan of a walk, or the context of a generated loop. */
  readonly planAddress: number;
  private words = new Int32Array(0);
  private wholeMemory = new Uint8Array(0) as Uint8Array;
  private wholeView: DataView = new DataView(new ArrayBuffer(0));

  /** `isNew` is true for the thread that made the memory, and false for one that joins it. */
  constructor(
    readonly machine: Machine,
    readonly isNew: boolean,
  ) {
    this.linker = new Linker(machine.module, {
      env: { memory: machine.memory },
      host: {
        fail: (fault: Fault, detail: number): never => this.fail(fault, detail),
        prepareWorkers: (key: number): boolean => this.pool.prepareWorkers(this.linker.compiledOf(key)),
        link: (): void => {},
        runChunk: (key: number, task: number, context: number, chunk: number): void =>
          this.linker.runChunk(key, task, context, chunk),
        now: (): number => Date.now(),
      },
    });
    this.unguarded = this.linker.core as unknown as Kernels;
    this.kernels = this.guardAll(this.linker.core) as unknown as Kernels;

    this.unguarded.setWaiting(host.maySleep(), PATIENCE_MS);
    if (isNew) this.unguarded.createHeap();
    this.planAddress = this.unguarded.allocatePermanent(MAX_PLAN_WORDS * 4) >>> 0;
    if (this.planAddress === NULL_ADDRESS) throw this.outOfMemory(MAX_PLAN_WORDS * 4);
    try {
      this.pool = new Pool(machine, this.unguarded);
    } catch (error) {
      this.unguarded.releasePermanent(this.planAddress);
      throw error;
    }
  }

  /** Stops the workers, and gives this thread's arrays and records back to any others that share the memory. */
  close(): void {
    this.beforeClose?.();
    for (const compiled of this.generated) compiled.chunk = undefined;
    this.pool.close();
    // The collector takes a shared memory for a small object, and would leave a dropped one resident.
    addPressure(this.unguarded.reservedBytes(), ROOM_FOR_DROPPED);
    const isSound = !this.failure && !this.isCalling;
    this.ledger.close(isSound);
    if (!isSound) return;
    for (const address of [this.planAddress, ...this.pool.idleRecords()]) this.unguarded.releasePermanent(address);
  }

  /** The guarded exports of a shipped module, which is compiled and linked at the first call. */
  exportsOf(binary: Binary): Exports {
    this.shipped[binary.key] ??= this.guardAll(this.linker.link(compile(binary)));
    return this.shipped[binary.key] as Exports;
  }

  unlink(compiled: Generated): void {
    const { key } = compiled;
    // Workers may still be on their way into a job that was cut short.
    if (this.isCalling && !this.failure) this.windUp();
    this.generated.delete(compiled);
    compiled.chunk = undefined;
    this.linker.unlink(key);
    this.pool.withdraw(key);
  }

  runGenerated(compiled: Generated, context: number, chunks: number, spread: boolean): void {
    const chunk = compiled.chunk ?? this.link(compiled);
    if (spread && chunks > 1 && this.kernels.spreadJob(compiled.key, GENERATED_TASK, context, chunks)) return;
    // A generated chunk takes no lock and no scratch, so one that is cut short leaves nothing to recover.
    try {
      for (let index = 0; index < chunks; index++) chunk(context, index);
    } catch (cause) {
      throw failureOf("chunk", cause);
    }
  }

  /** The address of `bytes` uninitialized bytes, aligned to 16. */
  allocate(bytes: number): number {
    this.beginCall();
    const address = bytes < MAX_MEMORY ? this.unguarded.allocate(bytes) >>> 0 : NULL_ADDRESS;
    this.isCalling = false;
    if (address === NULL_ADDRESS) throw this.outOfMemory(bytes);
    return address;
  }

  release(address: number): void {
    this.beginCall();
    this.unguarded.release(address);
    this.isCalling = false;
  }

  /** A typed array over the memory. Without shared memory it lasts only until the next allocation. */
  elements(type: TypeInfo, address: number, length: number): TypedArray {
    return new type.Container(this.viewUpTo(address + length * type.bytes).buffer, address, length * type.parts);
  }

  /** The whole memory, seen at least as far as `end`. It lasts as long as `elements`. */
  viewUpTo(end: number): DataView {
    // Growth leaves a view of shared memory short, and detaches any other, which makes its length zero.
    if (end > this.wholeMemory.length) {
      const { memory } = this.machine;
      // Growing by zero pages makes this thread see what another thread has added.
      if (end > memory.buffer.byteLength) memory.grow(0);
      this.wholeMemory = new Uint8Array(memory.buffer);
      this.wholeView = new DataView(memory.buffer);
    }
    return this.wholeView;
  }

  /** The words at `planAddress`. They last as long as `elements`. */
  planWords(): Int32Array {
    if (this.words.length === 0) {
      const { buffer } = this.viewUpTo(this.planAddress + MAX_PLAN_WORDS * 4);
      this.words = new Int32Array(buffer as ArrayBuffer, this.planAddress, MAX_PLAN_WORDS);
    }
    return this.words;
  }

  /** Writes the plan of a walk over `operands` and returns its address, for the very next kernel call. */
  plan(operands: readonly Region[], inOrder = false): number {
    writePlan(this.planWords(), operands, inOrder);
    return this.planAddress;
  }

  outOfMemory(bytes: number): NdError {
    const used = showBytes(this.unguarded.usedBytes());
    const limit = showBytes(this.machine.maxMemory);
    const lent = this.ledger.lentBytes();
    const remedy = "which only dispose() or a scope frees; toTypedArray() gives a copy instead";
    const loans = lent > 0 ? `; ${showBytes(lent)} are held by arrays whose data was lent, ${remedy}` : "";
    return new NdError(
      "out_of_memory",
      `out of memory: ${showBytes(bytes)} do not fit, with ${used} in use of ${limit}${loans}`,
    );
  }

  /** Cancels what is left of a call that was cut short. Until then, workers may be reading its plan and its arrays. */
  windUp(): void {
    if (this.failure) throw this.failure;
    this.unguarded.recover(Fault.Trap, 0);
    this.isCalling = false;
  }

  private link(compiled: Generated): NonNullable<Generated["chunk"]> {
    const { chunk } = this.linker.link(compiled);
    this.generated.add(compiled);
    compiled.chunk = chunk;
    return chunk;
  }

  private fail(fault: Fault, detail: number): never {
    if (fault === Fault.OutOfMemory) throw this.outOfMemory(detail);
    if (fault === Fault.Trap) throw new NdError("internal", "a kernel trapped on a worker thread");
    const cause =
      fault === Fault.Stalled
        ? `a thread made no progress for ${detail} ms and is presumed dead`
        : "a stack overflow or an interrupt cut a call short while it held a lock";
    this.failure = new NdError("thread", `${cause}; call shutdown() to start afresh`);
    throw this.failure;
  }

  private beginCall(): void {
    if (this.isCalling) this.windUp();
    this.isCalling = true;
  }

  private guardAll(exports: Exports): Exports {
    return Object.fromEntries(Object.entries(exports).map(([name, kernel]) => [name, this.guard(name, kernel)]));
  }

  private guard(name: string, kernel: (...values: unknown[]) => unknown): (...values: unknown[]) => unknown {
    return (...values) => {
      this.beginCall();
      try {
        const result = kernel(...values);
        this.isCalling = false;
        return result;
      } catch (cause) {
        this.windUp();
        throw failureOf(name, cause);
      }
    };
  }
}
