import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A shell reports a program that a signal ended as 128 plus the signal's number. */
export function exitBy(signal: NodeJS.Signals): never {
  return process.exit(128 + constants.signals[signal]);
}

/**
 * A signal that fires when the process is asked to end, with that request's name as its reason. Asking again ends the
 * process at once. A hangup does not count as asking again, since a closing terminal sends more than one.
 */
export function whenAskedToEnd(): AbortSignal {
  const request = new AbortController();
  for (const name of SIGNALS) {
    process.on(name, () => (request.signal.aborted && name !== "SIGHUP" ? exitBy(name) : request.abort(name)));
  }
  return request.signal;
}

/** Awaits a save. A signal in the meantime ends the process by `exit`, which removes the unfinished file. */
export async function interruptibly(saving: Promise<void>): Promise<void> {
  for (const signal of SIGNALS) process.on(signal, exitBy);
  try {
    await saving;
  } finally {
    for (const signal of SIGNALS) process.off(signal, exitBy);
  }
}
