// The worker threads. Jobs are handed over inside WebAssembly; this side starts workers and publishes modules to them.
import { host } from "#host";
import { NULL_ADDRESS, STACK_BYTES } from "../../assembly/abi/core.js";
import type { Kernels } from "../../build/kernels.js";
import { messageOf, NdError } from "../errors.js";
import type { Compiled } from "./binary.js";
import type { Machine } from "./module.js";
import { ModuleStore } from "./module-store.js";
import { type WorkerSetup, workerProgram } from "./worker-program.js";

/** The most of a small memory that threads' stacks take unasked. */
const STACKS_SHARE = 1 / 16;

/**
 * Stands between a worker and its pool. The host keeps a worker's listener until its event loop has seen the worker end,
 * and a listener that named the pool would keep the whole memory alive until then.
 */
class ErrorRelay {
  listener: ((reason: string) => void) | undefined;
  readonly report = (reason: string): void => this.listener?.(reason);
}

export class Pool {
  /** Threads that work on a large job, the caller included. */
  threads = 1;
  reason = "";
  private started = 0;
  private store: ModuleStore | undefined;
  private readonly errors = new ErrorRelay();
  /** Why there can be no workers, once that is known. */
  private obstacle = host.whyNoSharedMemory();
  private readonly address: number;
  /** By rank, the caller's first. */
  private readonly stacks: number[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly kernels: Kernels,
  ) {
    this.errors.listener = (reason) => this.giveUp(reason);
    this.address = this.reserveStacks(1) ? kernels.createPool(this.stacks[0]) : NULL_ADDRESS;
    if (this.address === NULL_ADDRESS) {
      for (const stack of this.stacks) kernels.releasePermanent(stack);
      throw new NdError("out_of_memory", "out of memory: there is no room for a thread's stack");
    }
  }

  /** How many threads the memory can spare stacks for. */
  get affordable(): number {
    return Math.max(Math.floor((this.machine.maxMemory * STACKS_SHARE) / STACK_BYTES), 1);
  }

  resize(threads: number, reason: string): void {
    this.threads = this.obstacle ? 1 : threads;
    this.reason = this.obstacle ?? reason;
    this.kernels.setThreads(this.threads);
    // Left until the first large job, stacks would lie just above its arrays and cut the free memory in two for good.
    this.reserveStacks(Math.min(this.threads, this.affordable));
  }

  /**
   * Called by each large job, with its module unless that is the core. The job goes ahead without waiting for workers
   * to arrive. Returns false if it has to do without them.
   */
  prepareWorkers(module: Compiled | undefined): boolean {
    try {
      this.store ??= new ModuleStore();
    } catch {
      // There is no memory for it now, and the next job will try again.
      return false;
    }
    this.startWorkers(this.store);
    return module === undefined || this.store.publish(module);
  }

  withdraw(key: number): void {
    this.store?.withdraw(key);
  }

  close(): void {
    this.errors.listener = undefined;
    this.kernels.closePool();
  }

  /** What may be freed after `close`. A worker may still be starting or stopping, so what it touches may not. */
  idleRecords(): number[] {
    if (this.started === 0) return [this.address, ...this.stacks];
    return this.stacks.filter((_, rank) => rank === 0 || rank > this.started);
  }

  /** A worker for whose stack there is no room is left to a later job. */
  private startWorkers({ words: store }: ModuleStore): void {
    const { module, memory } = this.machine;
    while (this.started < this.threads - 1 && this.reserveStacks(this.started + 2)) {
      const rank = ++this.started;
      const setup: WorkerSetup = { module, memory, store, pool: this.address, stack: this.stacks[rank], rank };
      try {
        host.startWorker(workerProgram(), setup, this.errors.report);
      } catch (error) {
        this.giveUp(messageOf(error));
      }
    }
  }

  /** Whether there are `count` stacks now. */
  private reserveStacks(count: number): boolean {
    while (this.stacks.length < count) {
      const stack = this.kernels.allocatePermanent(STACK_BYTES);
      if (stack === NULL_ADDRESS) return false;
      this.stacks.push(stack);
    }
    return true;
  }

  private giveUp(reason: string): void {
    this.obstacle = `a worker could not run: ${reason}`;
    this.resize(1, this.obstacle);
  }
}
