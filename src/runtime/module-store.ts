// How modules reach a pool's workers, which never return to their event loops and so cannot be posted anything.
//
// The leader appends each module's bytes to a shared log, and starts the log afresh when it is full. The log is a buffer
// of its own: in linear memory it would land above the first large job's arrays, and split the free space for good.
import type { Compiled } from "./binary.js";

/** Several times the size of all the shipped modules. The host backs only the pages that are written. */
const STORE_BYTES = 2 ** 21;

/** The store's first 32-bit words. */
export const enum StoreWord {
  /** Counts the fresh starts. A reader's copy of the log is good if this did not change while it was made. */
  Generation,
  /** The words that the log takes. */
  Length,
  Log,
}

/** The words of one module in the log. Its bytes are padded to whole words. */
export const enum RecordWord {
  /** Zero once the module is withdrawn. */
  Key,
  ByteLength,
  Bytes,
}

function wordsOf({ bytes }: Compiled): number {
  return RecordWord.Bytes + Math.ceil(bytes.length / 4);
}

function withDependencies(module: Compiled): Compiled[] {
  return [...new Set([...module.dependencies.flatMap(withDependencies), module])];
}

export class ModuleStore {
  readonly words: Int32Array = new Int32Array(new SharedArrayBuffer(STORE_BYTES));
  /** Where each published module's record starts, by key. */
  private readonly starts = new Map<number, number>();

  /** Returns false if the module and its dependencies are larger than the store. */
  publish(module: Compiled): boolean {
    if (this.starts.has(module.key)) return true;
    const needed = withDependencies(module);
    const words = needed.reduce((sum, each) => sum + wordsOf(each), 0);
    if (StoreWord.Log + words > this.words.length) return false;
    if (this.end + words > this.words.length) this.clear();
    for (const each of needed) if (!this.starts.has(each.key)) this.append(each);
    return true;
  }

  /** Each worker drops its instance when it next links a module. */
  withdraw(key: number): void {
    const start = this.starts.get(key);
    this.starts.delete(key);
    if (start !== undefined) Atomics.store(this.words, start + RecordWord.Key, 0);
  }

  private get end(): number {
    return StoreWord.Log + this.words[StoreWord.Length];
  }

  private clear(): void {
    this.starts.clear();
    Atomics.store(this.words, StoreWord.Length, 0);
    Atomics.add(this.words, StoreWord.Generation, 1);
  }

  private append(module: Compiled): void {
    const start = this.end;
    this.words[start + RecordWord.Key] = module.key;
    this.words[start + RecordWord.ByteLength] = module.bytes.length;
    new Uint8Array(this.words.buffer).set(module.bytes, (start + RecordWord.Bytes) * 4);
    Atomics.add(this.words, StoreWord.Length, wordsOf(module));
    this.starts.set(module.key, start);
  }
}
