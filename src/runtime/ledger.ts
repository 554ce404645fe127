// The blocks that this thread owns, so that each is freed once: by its holder, by the finalizer, or when the thread leaves.

import { afterTask } from "./after-task.js";
import { addPressure, relievePressure } from "./pressure.js";

/** What a ledger needs of the allocator. */
export interface Heap {
  release(address: number): void;
  sizeOf(address: number): number;
  /** The bytes that are not in use, of the most that the memory may have. */
  room(): number;
}

/** One ownership of a block. The other two fields are the ledger's own. */
export interface Owner {
  readonly address: number;
  /** The index in `young`, while it is there. */
  place: number;
  registration: Registration | undefined;
}

/** What the finalizer is given for an owner that has outlived its task. It does not keep the owner alive. */
export interface Registration {
  readonly address: number;
  readonly bytes: number;
  /** The index in `old`. */
  place: number;
}

function removeFrom<T extends { place: number }>(list: T[], item: T): void {
  const last = list.pop() as T;
  if (last === item) return;
  list[item.place] = last;
  last.place = item.place;
}

export class Ledger {
  /** Dropped on closing, so that an old array does not keep a whole memory alive. */
  private heap: Heap | undefined;
  /**
   * Owners made in this task. Registering costs more than a small operation does, and a finalizer cannot run before
   * the task ends, so only what outlives it is registered.
   */
  private readonly young: Owner[] = [];
  private readonly old: Registration[] = [];
  /** Kept from the collector, which cannot see a `subarray`, a `Buffer` or another thread's view of their memory. */
  readonly lent: Set<Owner> = new Set();
  private readonly registerAfterTask = afterTask(() => this.registerYoung());
  private readonly finalizer = new FinalizationRegistry<Registration>((registration) => this.finalize(registration));

  constructor(heap: Heap) {
    this.heap = heap;
  }

  /** False once the thread has left the memory, after which its addresses mean nothing. */
  get isOpen(): boolean {
    return this.heap !== undefined;
  }

  add(owner: Owner): void {
    owner.place = this.young.push(owner) - 1;
    this.registerAfterTask();
  }

  release(owner: Owner): void {
    if (this.heap === undefined) return;
    const { registration } = owner;
    if (registration === undefined) {
      removeFrom(this.young, owner);
    } else {
      this.finalizer.unregister(registration);
      removeFrom(this.old, registration);
      relievePressure(registration.bytes);
    }
    this.heap.release(owner.address);
  }

  lentBytes(): number {
    let bytes = 0;
    for (const { address } of this.lent) bytes += this.heap?.sizeOf(address) ?? 0;
    return bytes;
  }

  /** Ends every ownership. With `releasing`, the blocks go back to the threads that keep the memory. */
  close(releasing: boolean): void {
    const { heap } = this;
    this.heap = undefined;
    const owned = [this.young.splice(0), this.old.splice(0)];
    this.lent.clear();
    if (releasing) for (const { address } of owned.flat()) heap?.release(address);
  }

  private registerYoung(): void {
    const { heap } = this;
    if (heap === undefined || this.young.length === 0) return;
    let bytes = 0;
    for (const owner of this.young.splice(0)) {
      const registration = { address: owner.address, bytes: heap.sizeOf(owner.address), place: this.old.length };
      this.old.push(registration);
      this.finalizer.register(owner, registration, registration);
      owner.registration = registration;
      bytes += registration.bytes;
    }
    addPressure(bytes, heap.room());
  }

  private finalize(registration: Registration): void {
    if (this.heap === undefined) return;
    removeFrom(this.old, registration);
    try {
      this.heap.release(registration.address);
    } catch {
      // The engine has failed, and the next call will say so. From here the error would end the process.
    }
  }
}
