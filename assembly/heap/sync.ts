// Waiting and locking, on threads that may sleep and on a page's main thread, which may not.
import { Fault } from "../abi/core";
import { fail, now } from "../host";
import { seeGrowth } from "./growth";

/** About a tenth of a millisecond: longer than the gap between two calls in a loop, shorter than a wake-up is worth. */
const SPINS = 200_000;
const TICK_NANOSECONDS: i64 = 1_000_000;

let maySleep = true;
let patienceTicks: u32 = 30_000;

/** `patience` is how many milliseconds without progress mean that another thread has died. */
export function setWaiting(sleepAllowed: bool, patience: u32): void {
  maySleep = sleepAllowed;
  patienceTicks = patience;
}

/** Spins briefly; true if the word stopped being `value`. */
export function spinWhile(word: usize, value: i32): bool {
  for (let spin = 0; spin < SPINS; spin++) {
    if (atomic.load<i32>(word) !== value) return true;
  }
  return false;
}

/**
 * Waits up to a millisecond for the word to stop being `value`, and returns the updated count of fruitless waits.
 * Counting waits rather than reading a clock keeps a suspended machine from looking like a dead thread.
 */
export function waitWhile(word: usize, value: i32, fruitless: u32): u32 {
  if (fruitless === 0 && spinWhile(word, value)) return 0;
  if (maySleep) {
    atomic.wait<i32>(word, value, TICK_NANOSECONDS);
  } else {
    const until = now() + 1;
    while (!spinWhile(word, value) && now() < until) {}
  }
  if (atomic.load<i32>(word) !== value) return 0;
  if (fruitless >= patienceTicks) fail(Fault.Stalled, patienceTicks);
  return fruitless + 1;
}

/** Takes the lock at `word`, which starts as zero. It is not re-entrant, and nothing may fail while it is held. */
export function lock(word: usize): void {
  let fruitless: u32 = 0;
  while (atomic.cmpxchg<i32>(word, 0, 1) !== 0) fruitless = waitWhile(word, 1, fruitless);
  seeGrowth();
}

export function unlock(word: usize): void {
  atomic.store<i32>(word, 0);
}
