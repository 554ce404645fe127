// One memory for several of the user's own threads.
import { host } from "#host";
import { BUILD_CHECKSUM } from "../../build/kernels.js";
import { checkNoMore } from "../checks.js";
import { NdError, show } from "../errors.js";
import type { Machine } from "./module.js";
import { engine, joinMachine, leaveMachine } from "./runtime.js";

/** What `share` gives and `attach` takes. It survives `postMessage` and `workerData`, but not JSON. */
export interface Ticket {
  /** Tells one build of the kernels from another. */
  readonly ndwasm: number;
  /** @internal */
  readonly machine: Machine;
}

function checkSharedMemory(caller: string): void {
  const obstacle = host.whyNoSharedMemory();
  if (obstacle) throw new NdError("unsupported", `${caller}: ${obstacle}`);
}

let isWatchingExit = false;

/** The memory outlasts this thread from now on, so what the thread owns must not. */
function leaveOnExit(): void {
  if (!isWatchingExit) host.onWorkerExit(leaveMachine);
  isWatchingExit = true;
}

/** A ticket to this thread's memory. Post it to any number of workers, each of which calls `attach` with it. */
export function share(...extra: []): Ticket {
  checkNoMore("share", extra);
  checkSharedMemory("share");
  leaveOnExit();
  return { ndwasm: BUILD_CHECKSUM, machine: { ...engine().machine } };
}

/**
 * Makes this thread use the memory and stashes of the one that called `share`. Call it before any other use of ndwasm,
 * or after `shutdown()`; attaching to the same memory again does nothing. It then computes on one thread by default.
 */
export function attach(ticket: Ticket, ...extra: []): void {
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
}
