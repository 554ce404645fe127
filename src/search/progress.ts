// How far an add has come, and whether it should go on.
import { checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkSignal, throwIfAborted } from "../io/abort.js";

/** What `add` tells `onProgress`. */
export interface AddProgress {
  /** The share of the work that is done, from 0 to 1. It is 1 once, at the end. */
  fraction: number;
}

/** Options of an index's `add`. */
export interface AddOptions {
  /** Called many times a second, with the share of the work that is done. */
  onProgress?: (progress: AddProgress) => void;
  /** Stops the add promptly, with an `"aborted"` error, and leaves the index as it was. */
  signal?: AbortSignal;
}

/** Of the time of an add, about this much passes before its vectors begin to appear. */
const REPORTED_SHARE = 0.95;

/** @internal */
export class AddMonitor {
  readonly signal: AbortSignal | undefined;
  private readonly onProgress: AddOptions["onProgress"];
  private done = 0;
  private total = Infinity;

  constructor(options: AddOptions) {
    const { onProgress, signal } = checkOptions("add", options, ["onProgress", "signal"]);
    if (onProgress !== undefined && typeof onProgress !== "function")
      throw new NdError("argument", `add: onProgress must be a function, got ${show(onProgress)}`);
    this.onProgress = onProgress;
    this.signal = checkSignal("add", signal);
  }

  expect(total: number): void {
    this.total = total;
  }

  /** Counts work, and throws if the add is to stop. Never call it while the index is half changed. */
  advance(work: number): void {
    this.checkSignal();
    this.done += work;
    this.onProgress?.({ fraction: Math.min(this.done / this.total, 1) * REPORTED_SHARE });
    this.checkSignal();
  }

  finish(): void {
    this.onProgress?.({ fraction: 1 });
  }

  checkSignal(): void {
    throwIfAborted("add", this.signal);
  }
}
