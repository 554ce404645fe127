// The one job mechanism: a kernel splits its work into chunks, and the caller and the workers claim them.
import { Fault } from "../abi/core";
import { allocateForGood } from "../heap/allocator";
import { seeGrowth } from "../heap/growth";
import { releaseAllScratch, releaseScratch, scratchMark, setStack } from "../heap/scratch";
import { spinWhile, waitWhile } from "../heap/sync";
import { fail, hireWorkers } from "../host";

/** Does one chunk of a job. Its scratch is released when it returns. A job that it starts runs on its own thread. */
export type Task = (context: usize, chunk: u32) => void;

@unmanaged
class Pool {
  /** Chunks that nobody has claimed, or -1 once the pool is closed. Idle workers sleep on this. */
  unclaimed: i32;
  /** Chunks that have not finished. The caller waits on this. */
  unfinished: i32;
  /** Workers take chunks from the end and the caller from the start, so a repeated job finds its data in cache. */
  back: u32;
  task: Task;
  context: usize;
  fault: i32;
  faultDetail: f64;
  /** Counts the steps inside long chunks, so that a slow worker is not taken for a dead one. */
  heartbeat: u32;
  /** Threads wanted, the caller included. Workers beyond it sleep on this. */
  threads: i32;
  sleepers: i32;
  online: i32;
}

let pool: usize = 0;
let insideChunk = false;
let leading = false;
let understaffed = false;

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
function threadsWord(): usize {
  return pool + offsetof<Pool>("threads");
}

/** Makes the calling instance the leader of a new pool. Returns zero if there is no room. */
export function createPool(stack: usize): usize {
  setStack(stack);
  pool = allocateForGood(offsetof<Pool>());
  if (pool) memory.fill(pool, 0, offsetof<Pool>());
  return pool;
}

export function setThreads(threads: i32): void {
  atomic.store<i32>(threadsWord(), threads);
  atomic.notify(threadsWord());
  understaffed = true;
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

function claim(): bool {
  let left = atomic.load<i32>(unclaimedWord());
  while (left > 0) {
    const seen = atomic.cmpxchg<i32>(unclaimedWord(), left, left - 1);
    if (seen === left) return true;
    left = seen;
  }
  return false;
}

function finish(chunks: i32): void {
  if (atomic.sub<i32>(unfinishedWord(), chunks) === chunks && !leading) atomic.notify(unfinishedWord());
}

function runClaimed(chunk: u32): void {
  const mark = scratchMark();
  insideChunk = true;
  state().task(state().context, chunk);
  releaseScratch(mark);
  insideChunk = false;
  finish(1);
}

function awaitWorkers(): void {
  leading = false;
  let fruitless: u32 = 0;
  let heartbeat = state().heartbeat;
  for (let left = atomic.load<i32>(unfinishedWord()); left > 0; left = atomic.load<i32>(unfinishedWord())) {
    fruitless = waitWhile(unfinishedWord(), left, fruitless);
    const latest = atomic.load<u32>(pool + offsetof<Pool>("heartbeat"));
    if (latest !== heartbeat) fruitless = min<u32>(fruitless, 1);
    heartbeat = latest;
  }
  seeGrowth();
}

function lead(task: Task, context: usize, chunks: u32): void {
  if (understaffed) {
    understaffed = false;
    hireWorkers();
  }
  const job = state();
  job.task = task;
  job.context = context;
  job.back = chunks;
  job.unfinished = chunks;
  job.fault = Fault.None;
  leading = true;
  atomic.store<i32>(unclaimedWord(), chunks);
  if (atomic.load<i32>(pool + offsetof<Pool>("sleepers"))) atomic.notify(unclaimedWord());
  for (let front: u32 = 0; claim(); front++) runClaimed(front);
  awaitWorkers();
  if (job.fault !== Fault.None) fail(job.fault, job.faultDetail);
}

/**
 * Runs `task` for every chunk below `chunks`, in any order, and returns when all are done. With `spread` false, or
 * one chunk, no worker is woken: say so when the whole job takes less than about 20 microseconds. A worker that
 * spends 30 seconds in one chunk is taken for dead, unless the chunk is itself split with `forEachChunk`.
 */
export function forEachChunk(task: Task, context: usize, chunks: u32, spread: bool): void {
  if (spread && chunks > 1 && threadCount() > 1) {
    lead(task, context, chunks);
    return;
  }
  const mark = scratchMark();
  for (let chunk: u32 = 0; chunk < chunks; chunk++) {
    task(context, chunk);
    releaseScratch(mark);
    if (insideChunk && chunks > 1) atomic.add<u32>(pool + offsetof<Pool>("heartbeat"), 1);
  }
}

/** Makes the calling instance a worker of the pool at `address`. */
export function joinPool(address: usize, stack: usize): void {
  seeGrowth();
  setStack(stack);
  pool = address;
  atomic.add<i32>(pool + offsetof<Pool>("online"), 1);
}

/** The loop of the `rank`-th worker, counted from 1. Returns when the pool closes. */
export function serve(rank: i32): void {
  const sleepers = pool + offsetof<Pool>("sleepers");
  for (let threads = atomic.load<i32>(threadsWord()); threads > 0; threads = atomic.load<i32>(threadsWord())) {
    if (rank >= threads) {
      atomic.wait<i32>(threadsWord(), threads, -1);
    } else if (claim()) {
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
 * Call after a trap or `fail` has unwound this thread. It cancels the rest of the job that the thread was part of,
 * and releases its scratch once no other thread can be using it. Returns whether a chunk was interrupted.
 */
export function recover(fault: i32, detail: f64): bool {
  const interrupted = insideChunk;
  const wasLeading = leading;
  insideChunk = false;
  if (!wasLeading) releaseAllScratch();
  if (interrupted) {
    if (atomic.cmpxchg<i32>(pool + offsetof<Pool>("fault"), Fault.None, fault) === Fault.None) {
      state().faultDetail = detail;
    }
    let cancelled = 0;
    while (claim()) cancelled++;
    finish(cancelled + 1);
  }
  if (wasLeading) {
    awaitWorkers();
    releaseAllScratch();
  }
  return interrupted;
}
