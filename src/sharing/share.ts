// One memory for several of the user's own threads.
import { host } from "#host";
import { BUILD_CHECKSUM } from "../../build/kernels.js";
import type { AveragingProxy } from "../averaging/proxy.js";
import { checkNoMore } from "../checks.js";
import { NdError, show } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { Machine } from "../runtime/module.js";
import { engine, joinMachine, runningEngine, shutdown } from "../runtime/runtime.js";
import { attachObject, type SharedObject, shareObject } from "./objects.js";

/** What `share` gives and `attach` takes. `T` is the shared array or proxy. It survives `postMessage` and `workerData`, but not JSON. */
export interface Ticket<T = void> {
  /** Tells one build of the kernels from another. */
  readonly ndwasm: number;
  /** Never present. It tells TypeScript what `attach` returns. */
  readonly attachesAs?: T;
  /** @internal */
  readonly machine: Machine;
  /** @internal */
  readonly object?: SharedObject;
}

function checkSharedMemory(caller: string): void {
  const obstacle = host.whyNoSharedMemory();
  if (obstacle) throw new NdError("unsupported", `${caller}: ${obstacle}`);
}

/** After a clean end, other threads may still read the `data` that this one posted to them, so its blocks stay. */
function leaveMachine(hasFailed: boolean): void {
  const leaving = runningEngine();
  if (leaving && !hasFailed && !leaving.failure) {
    for (const { address } of leaving.ledger.lent) leaving.kernels.retain(address);
  }
  shutdown();
}

let isWatchingExit = false;

/** The memory outlasts this thread from now on, so what the thread owns must not. */
function leaveOnExit(): void {
  if (!isWatchingExit) host.onWorkerExit(leaveMachine);
  isWatchingExit = true;
}

/** A ticket to this thread's memory. Post it to any number of workers, each of which calls `attach` with it. */
export function share(): Ticket;
/**
 * A ticket to an array or an averaging proxy, and to the memory that it is in. It works until this thread disposes the
 * value, shuts down or ends. From now on the garbage collector does not free the value.
 */
export function share<T extends NDArray | AveragingProxy>(value: T): Ticket<T>;
export function share(value?: unknown, ...extra: []): Ticket<unknown> {
  checkNoMore("share", extra);
  checkSharedMemory("share");
  const ticket = { ndwasm: BUILD_CHECKSUM, machine: { ...engine().machine } };
  leaveOnExit();
  return value === undefined ? ticket : { ...ticket, object: shareObject(value) };
}

/**
 * Makes this thread use the memory and stashes of the one that called `share`, and gives the array or averaging proxy
 * that the ticket is for, if any. That is this thread's to dispose. Call it before any other use of ndwasm, or after
 * `shutdown()`; more tickets to the same memory may follow. The thread then computes alone by default.
 */
export function attach<T = void>(ticket: Ticket<T>, ...extra: []): T {
  checkNoMore("attach", extra);
  checkSharedMemory("attach");
  const machine = ticket?.machine;
  if (!(machine?.memory instanceof WebAssembly.Memory && machine.module instanceof WebAssembly.Module)) {
    const expected = "a ticket from share(), sent by postMessage or workerData";
    throw new NdError("argument", `attach: expected ${expected}, got ${show(ticket)}`);
  }
  if (ticket.ndwasm !== BUILD_CHECKSUM) {
    throw new NdError("unsupported", "attach: the ticket comes from another version of ndwasm");
  }
  joinMachine({ ...machine });
  leaveOnExit();
  return (ticket.object && attachObject(ticket.object)) as T;
}
