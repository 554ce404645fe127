// The worker threads. Jobs are handed over inside WebAssembly; this side only starts workers and counts them.
import { host } from "#host";
import { Fault, STACK_BYTES } from "../../assembly/abi/core.js";
import type { Kernels } from "../../build/kernels.js";
import { messageOf, NdError } from "../errors.js";
import type { Machine } from "./module.js";

// Text rather than a function, so that no bundler can rename, wrap or instrument it.
const WORKER_PROGRAM = `({ module, memory, pool, stack, rank, trap }) => {
  const host = { fail(fault, detail) { throw { fault, detail }; }, hireWorkers() {}, now: Date.now };
  const { joinPool, serve, recover } = new WebAssembly.Instance(module, { env: { memory }, host }).exports;
  joinPool(pool, stack);
  for (;;) {
    try {
      return serve(rank);
    } catch (error) {
      if (!recover(error.fault ?? trap, error.detail ?? 0)) throw error;
    }
  }
}`;

export class Pool {
  /** Threads that work on a large job, the caller included. */
  threads = 1;
  reason = "";
  private hired = 0;
  private closed = false;
  /** Why there can be no workers, once that is known. */
  private obstacle = host.whyNoSharedMemory();
  private readonly address: number;

  constructor(
    private readonly machine: Machine,
    private readonly kernels: Kernels,
  ) {
    const stack = kernels.allocateForGood(STACK_BYTES);
    this.address = stack && kernels.createPool(stack);
    if (this.address === 0) throw new NdError("out_of_memory", "there is no room in memory for a thread's stack");
  }

  resize(threads: number, reason: string): void {
    this.threads = this.obstacle ? 1 : threads;
    this.reason = this.obstacle ?? reason;
    this.kernels.setThreads(this.threads);
  }

  /** Called by the first large job after a resize, which goes ahead without waiting for the workers to arrive. */
  hire(): void {
    const { module, memory } = this.machine;
    while (this.hired < this.threads - 1) {
      const stack = this.kernels.allocateForGood(STACK_BYTES);
      if (stack === 0) {
        // Resizing makes the next large job try again, by when there may be room.
        this.resize(this.threads, this.reason);
        return;
      }
      const message = { module, memory, pool: this.address, stack, rank: ++this.hired, trap: Fault.Trap };
      try {
        host.startWorker(WORKER_PROGRAM, message, (reason) => this.giveUp(reason));
      } catch (error) {
        this.giveUp(messageOf(error));
      }
    }
  }

  close(): void {
    this.closed = true;
    this.kernels.closePool();
  }

  private giveUp(reason: string): void {
    if (this.closed) return;
    this.obstacle = `a worker could not run: ${reason}`;
    this.resize(1, this.obstacle);
  }
}
