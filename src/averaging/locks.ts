// The locks of a proxy that threads share. Until it is shared, none is taken.
import { host } from "#host";
import { PATIENCE_MS } from "../../assembly/abi/core.js";
import { NdError } from "../errors.js";
import { engine } from "../runtime/runtime.js";

/** Keys that are equal modulo this share a lock, so that a collapse has few to take. */
const LOCKS = 64;
const CACHE_LINE_WORDS = 16;
/** The word that counts collapses. It follows the locks, each of which has a cache line to itself. */
const ROUND = LOCKS * CACHE_LINE_WORDS;
const SPINS = 1000;

function lock(words: Int32Array, at: number): void {
  let deadline: number | undefined;
  for (let spins = 0; Atomics.compareExchange(words, at, 0, 1) !== 0; spins++) {
    if (spins < SPINS) continue;
    deadline ??= performance.now() + PATIENCE_MS;
    if (performance.now() > deadline) {
      const cause = `a thread has been inside a call on this averaging proxy for ${PATIENCE_MS} ms`;
      throw new NdError("thread", `${cause}, and is presumed dead; make a new proxy`);
    }
    if (host.maySleep()) Atomics.wait(words, at, 1, 1);
  }
}

/** @internal */
export class KeyLocks {
  constructor(private words?: Int32Array) {}

  /** Changes with each collapse of a shared proxy, on any thread. */
  get round(): number {
    return this.words ? Atomics.load(this.words, ROUND) : 0;
  }

  endRound(): void {
    if (this.words) Atomics.add(this.words, ROUND, 1);
  }

  /** What another thread makes its own `KeyLocks` of. */
  share(): Int32Array {
    this.words ??= new Int32Array(new SharedArrayBuffer(4 * (ROUND + 1)));
    return this.words;
  }

  /** Runs `body` while no other thread is in a call that uses the key. */
  withKey<T>(key: number, body: () => T): T {
    return this.holding(key % LOCKS, (key % LOCKS) + 1, body);
  }

  withAllKeys<T>(body: () => T): T {
    return this.holding(0, LOCKS, body);
  }

  private holding<T>(first: number, end: number, body: () => T): T {
    const { words } = this;
    if (words === undefined) return body();
    let held = first;
    try {
      for (; held < end; held++) lock(words, held * CACHE_LINE_WORDS);
      // Other threads may have put copies on pages that this one has not heard of.
      engine().viewUpTo(engine().kernels.reservedBytes());
      return body();
    } finally {
      while (held > first) Atomics.store(words, --held * CACHE_LINE_WORDS, 0);
    }
  }
}
