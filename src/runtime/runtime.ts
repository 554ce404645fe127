// The life of this thread's engine: its settings, its start on first use, and its end.
import { host } from "#host";
import { checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { NdError } from "../errors.js";
import type { KernelModule } from "./binary.js";
import { Engine } from "./engine.js";
import { createMachine, MAX_MEMORY, type Machine, MIN_MEMORY } from "./module.js";

const MAX_THREADS = 256;

/** What `configure` sets. */
export interface Configuration {
  /** Threads that work on a large job, the caller included. Defaults to the cores that the process may use. */
  threads?: number;
  /** The most bytes that linear memory may grow to, at most 4 GiB. Set it before first use or after `shutdown()`. */
  maxMemory?: number;
}

/** What `info` gives. */
export interface RuntimeInfo {
  /** Threads that work on a large job, the caller included. */
  threads: number;
  /** Why there are that many. */
  threadsReason: string;
  /** Worker threads that have started so far. The first large job starts them. */
  workers: number;
  /** Whether the host lets threads share the memory, which workers and `share` need. */
  sharedMemory: boolean;
  /** Whether products and other heavy kernels use relaxed SIMD, as they do wherever the engine has it. */
  relaxedSimd: boolean;
}

/** What `memory` gives. */
export interface MemoryInfo {
  /** Bytes held by live arrays and other resources. */
  usedBytes: number;
  /** The size of linear memory, which only `shutdown()` reduces. */
  reservedBytes: number;
  /** The size that it may grow to. */
  maxBytes: number;
}

let configuredThreads: number | undefined;
let configuredMemory: number | undefined;
let running: Engine | undefined;
let shutdowns = 0;

function applyThreads({ pool, isNew }: Engine): void {
  const cores = Math.min(host.cores(), MAX_THREADS);
  if (configuredThreads !== undefined) pool.resize(configuredThreads, "as configured");
  else if (!isNew) pool.resize(1, "an attached thread works alone unless configured otherwise");
  else if (pool.affordable < cores) pool.resize(pool.affordable, "one for each MiB of maxMemory");
  else pool.resize(cores, "one for each core");
}

/** @internal The engine, started if need be. */
export function engine(): Engine {
  if (running === undefined) {
    running = new Engine(createMachine(configuredMemory), true);
    applyThreads(running);
  }
  if (running.isCalling || running.failure) running.windUp();
  return running;
}

/** @internal The engine, if it has started. */
export function runningEngine(): Engine | undefined {
  return running;
}

/** @internal A module's kernels, in the fastest build that the host can run. The first call compiles them. */
export function kernelsOf<Kernels>({ plain, relaxed }: KernelModule<Kernels>): Kernels {
  const current = engine();
  return current.exportsOf(current.machine.relaxedSimd ? relaxed : plain) as Kernels;
}

/** @internal The same without relaxed SIMD, for results that must have the same bits on every host. */
export function plainKernelsOf<Kernels>({ plain }: KernelModule<Kernels>): Kernels {
  return engine().exportsOf(plain) as Kernels;
}

/** @internal Starts the engine on another thread's memory. */
export function joinMachine(machine: Machine): void {
  if (running?.machine.id === machine.id) return;
  if (running) {
    const remedy = "attach before any other use of ndwasm, or call shutdown() first";
    throw new NdError("argument", `attach: this thread already uses another memory; ${remedy}`);
  }
  running = new Engine(machine, false);
  applyThreads(running);
}

/** @internal Changes at each `shutdown()`. An address means nothing outside the generation in which it was allocated. */
export function currentGeneration(): number {
  return shutdowns;
}

/** @internal Gives back an allocation, unless its memory has gone or can no longer be trusted. */
export function releaseFrom(generation: number, address: number): void {
  if (generation === shutdowns && running && !running.failure) running.release(address);
}

/** Changes the runtime's settings. They outlast `shutdown()`. */
export function configure(options: Configuration, ...extra: []): void {
  checkNoMore("configure", extra);
  const { threads, maxMemory } = checkOptions("configure", options, ["threads", "maxMemory"]);
  const count = threads === undefined ? configuredThreads : checkInteger("configure: threads", threads, 1, MAX_THREADS);
  if (maxMemory !== undefined) {
    const bytes = checkInteger("configure: maxMemory", maxMemory, MIN_MEMORY, MAX_MEMORY);
    if (running && bytes !== (configuredMemory ?? running.machine.maxMemory)) {
      throw new NdError("argument", "configure: maxMemory can be set only before first use or after shutdown()");
    }
    configuredMemory = bytes;
  }
  configuredThreads = count;
  if (running) applyThreads(running);
}

/** How many threads the runtime uses, and why. */
export function info(...extra: []): RuntimeInfo {
  checkNoMore("info", extra);
  const { pool, kernels, machine } = engine();
  return {
    threads: pool.threads,
    threadsReason: pool.reason,
    workers: kernels.onlineWorkers(),
    sharedMemory: host.whyNoSharedMemory() === undefined,
    relaxedSimd: machine.relaxedSimd,
  };
}

/** How much linear memory is in use. */
export function memory(...extra: []): MemoryInfo {
  checkNoMore("memory", extra);
  const { kernels, machine } = engine();
  return { usedBytes: kernels.usedBytes(), reservedBytes: kernels.reservedBytes(), maxBytes: machine.maxMemory };
}

/**
 * Stops the workers and drops the memory, with every array in it. The next use starts afresh. Other threads that share
 * the memory keep it and its stashes, and get back the room that this thread's arrays took.
 */
export function shutdown(...extra: []): void {
  checkNoMore("shutdown", extra);
  const stopping = running;
  running = undefined;
  shutdowns++;
  stopping?.close();
}
