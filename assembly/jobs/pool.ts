// The one job mechanism: a kernel splits its work into chunks, and the caller and the workers claim them.
//
// The thread that made a pool is its leader, and runs one job at a time. Two counters hold the pool's state:
//
//   state      unclaimed  unfinished  what ends it
//   idle       0          0           the leader describes a job, then stores `unclaimed`: running
//   running    > 0        > 0         the last chunk is claimed, or `recover` cancels those that are left: draining
//   draining   0          > 0         the last claimed chunk finishes, which wakes the leader: idle
//   closed     < 0        any         nothing; every worker returns from `serve`
//
// A thread claims a chunk by taking one from `unclaimed`, and finishes it by taking one from `unfinished`. The job's
// description cannot change in between. A worker is parked while its rank is not below `threads`. Otherwise it spins
// and then sleeps while nothing is unclaimed, links the job's module if it is new to it, and only then claims.
import { CORE_KEY, Fault } from "../abi/core";
import { allocatePermanent } from "../heap/allocator";
import { seeGrowth } from "../heap/growth";
import { releaseAllScratch, releaseScratch, scratchMark, setStack } from "../heap/scratch";
import { holdsLock, spinWhile, waitWhile } from "../heap/sync";
import { fail, link, now, prepareWorkers, runChunk } from "../host";

/** Does one chunk of a job. Its scratch is released when it returns. A job that it starts runs on its own thread. */
export type Task = (context: usize, chunk: u32) => void;

@unmanaged
class Pool {
  /** Chunks that nobody has claimed, or negative once the pool is closed. Idle workers sleep on this. */
  unclaimed: i32;
  /** Chunks that have not finished. The caller waits on this. */
  unfinished: i32;
  /** Workers take chunks from the end and the caller from the start, so a repeated job finds its data in cache. */
  back: u32;
  /** The key of the module that `task` belongs to. */
  module: u32;
  task: usize;
  context: usize;
  fault: i32;
  faultDetail: f64;
  /** Set by a leader that is kept waiting, and cleared as a heartbeat by any worker that is making progress. */
  watchdog: i32;
  /** Threads wanted, the caller included. Workers beyond it sleep on this. */
  threads: i32;
  sleepers: i32;
  online: i32;
}

/** A worker may take this many times as long over its chunk as the caller took over all of its own. */
const SLOWEST_WORKER: f64 = 16;

let pool: usize = 0;
// A thread can be unwound at any call or loop, so these two change in step with the counts that `recover` must settle.
let insideChunk = false;
let leading = false;
let jobStart: f64 = 0;

// @inline
function state(): Pool {
  return changetype<Pool>(pool);
}

// @inline
function unclaimedWord(): usize {
  return pool + offsetof<Pool>("unclaimed");
}

// @inline
function unfinishedWord(): usize {
  return pool + offsetof<Pool>("unfinished");
}

// @inline
function watchdogWord(): usize {
  return pool + offsetof<Pool>("watchdog");
}

// @inline
function moduleWord(): usize {
  return pool + offsetof<Pool>("module");
}

// @inline
function threadsWord(): usize {
  return pool + offsetof<Pool>("threads");
}

/** Makes the calling instance the leader of a new pool. Returns zero if there is no room. */
export function createPool(stack: usize): usize {
  setStack(stack);
  pool = allocatePermanent(offsetof<Pool>());
  if (pool) memory.fill(pool, 0, offsetof<Pool>());
  return pool;
}

export function setThreads(threads: i32): void {
  atomic.store<i32>(threadsWord(), threads);
  atomic.notify(threadsWord());
}

/** Makes every worker return from `serve`. */
export function closePool(): void {
  setThreads(0);
  atomic.store<i32>(unclaimedWord(), -1);
  atomic.notify(unclaimedWord());
}

export function onlineWorkers(): i32 {
  return atomic.load<i32>(pool + offsetof<Pool>("online"));
}

/** How many threads a job started here may get. It may steer how work is split, but never a result. */
export function threadCount(): u32 {
  return insideChunk ? 1 : state().threads;
}

/** For the loops of a chunk that may be far longer than the others of its job. It costs a call and a load. */
// @inline
export function showProgress(): void {
  if (atomic.load<i32>(watchdogWord())) atomic.store<i32>(watchdogWord(), 0);
}

function claim(): bool {
  let left = atomic.load<i32>(unclaimedWord());
  while (left > 0) {
    const seen = atomic.cmpxchg<i32>(unclaimedWord(), left, left - 1);
    insideChunk = seen === left;
    if (insideChunk) return true;
    left = seen;
  }
  return false;
}

// @inline
function finish(chunks: i32): void {
  insideChunk = false;
  if (atomic.sub<i32>(unfinishedWord(), chunks) === chunks && !leading) atomic.notify(unfinishedWord());
}

function runClaimed(chunk: u32): void {
  const mark = scratchMark();
  const job = state();
  if (job.module === CORE_KEY) changetype<Task>(job.task)(job.context, chunk);
  else runChunk(job.module, job.task, job.context, chunk);
  releaseScratch(mark);
  finish(1);
}

function awaitWorkers(): void {
  let left = atomic.load<i32>(unfinishedWord());
  const grace = left > 0 ? u32((now() - jobStart) * SLOWEST_WORKER) : 0;
  for (let waited: u32 = 0; left > 0; left = atomic.load<i32>(unfinishedWord())) {
    if (waited > 0 && !atomic.xchg<i32>(watchdogWord(), 1)) waited = 1;
    waited = waitWhile(unfinishedWord(), left, waited, grace);
  }
  leading = false;
  seeGrowth();
}

/** Runs a job of at least one chunk on the pool. Returns false, with nothing done, if no worker could take part. */
export function spreadJob(module: u32, task: usize, context: usize, chunks: u32): bool {
  if (threadCount() < 2 || !prepareWorkers(module)) return false;
  const job = state();
  atomic.store<u32>(moduleWord(), module);
  job.task = task;
  job.context = context;
  job.back = chunks;
  job.unfinished = chunks;
  job.fault = Fault.None;
  jobStart = now();
  // The caller keeps the first chunk, so that it always knows how long one takes.
  leading = true;
  insideChunk = true;
  atomic.store<i32>(unclaimedWord(), chunks - 1);
  if (atomic.load<i32>(pool + offsetof<Pool>("sleepers"))) atomic.notify(unclaimedWord());
  for (let front: u32 = 0; front === 0 || claim(); front++) runClaimed(front);
  awaitWorkers();
  if (job.fault !== Fault.None) fail(job.fault, job.faultDetail);
  return true;
}

/**
 * Runs `task` for every chunk below `chunks`, in any order, and returns when all are done. With `spread` false, or
 * one chunk, no worker is woken: say so when the whole job takes less than about 20 microseconds. Chunks of about
 * one size may take any time. One that can be half a minute longer than the rest must call `showProgress`.
 */
export function forEachChunk(task: Task, context: usize, chunks: u32, spread: bool): void {
  if (spread && chunks > 1 && spreadJob(MODULE_KEY, changetype<usize>(task), context, chunks)) return;
  const mark = scratchMark();
  for (let chunk: u32 = 0; chunk < chunks; chunk++) {
    task(context, chunk);
    releaseScratch(mark);
    showProgress();
  }
}

/** Makes the calling instance a worker of the pool at `address`. */
export function joinPool(address: usize, stack: usize): void {
  seeGrowth();
  setStack(stack);
  pool = address;
  atomic.add<i32>(pool + offsetof<Pool>("online"), 1);
}

/**
 * Compiles before it claims, so that the leader is not kept waiting. If the job gives way to another in between, the
 * claim is on that one, and `runChunk` links its module.
 */
function linkAndClaim(): bool {
  if (atomic.load<i32>(unclaimedWord()) <= 0) return false;
  link(atomic.load<u32>(moduleWord()));
  return claim();
}

/** The loop of the `rank`-th worker, counted from 1. Returns when the pool closes. */
export function serve(rank: i32): void {
  const sleepers = pool + offsetof<Pool>("sleepers");
  for (let threads = atomic.load<i32>(threadsWord()); threads > 0; threads = atomic.load<i32>(threadsWord())) {
    if (rank >= threads) {
      atomic.wait<i32>(threadsWord(), threads, -1);
    } else if (linkAndClaim()) {
      seeGrowth();
      runClaimed(atomic.sub<u32>(pool + offsetof<Pool>("back"), 1) - 1);
    } else if (!spinWhile(unclaimedWord(), 0)) {
      atomic.add<i32>(sleepers, 1);
      atomic.wait<i32>(unclaimedWord(), 0, -1);
      atomic.sub<i32>(sleepers, 1);
    }
  }
}

/**
 * Call after a trap, `fail` or the host has unwound this thread. It cancels the rest of the job that the thread was part of,
 * and releases its scratch once no other thread can be using it. Returns whether a chunk was interrupted.
 */
export function recover(fault: i32, detail: f64): bool {
  if (holdsLock()) fail(Fault.Abandoned, 0);
  const interrupted = insideChunk;
  if (!leading) releaseAllScratch();
  if (interrupted || leading) {
    if (atomic.cmpxchg<i32>(pool + offsetof<Pool>("fault"), Fault.None, fault) === Fault.None) {
      state().faultDetail = detail;
    }
    // Clearing all but the sign takes every unclaimed chunk, and leaves a closed pool closed.
    const cancelled = atomic.and<i32>(unclaimedWord(), i32.MIN_VALUE);
    finish(max(cancelled, 0) + i32(interrupted));
  }
  if (leading) {
    awaitWorkers();
    releaseAllScratch();
  }
  return interrupted;
}
