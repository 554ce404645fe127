// Stopping work by an AbortSignal.
import { NdError, show } from "../errors.js";

export function checkSignal(caller: string, signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw new NdError("argument", `${caller}: signal must be an AbortSignal, got ${show(signal)}`);
}

/** `work` says what is stopped, as in "the run". */
export function throwIfAborted(work: string, signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new NdError("aborted", `${work} was stopped`, { cause: signal.reason });
}

/** Resolves when `promise` settles, or as soon as the signal fires. */
export function untilAborted(promise: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      signal?.removeEventListener("abort", end);
      resolve();
    };
    signal?.addEventListener("abort", end);
    promise.then(end, end);
    if (signal?.aborted) end();
  });
}
