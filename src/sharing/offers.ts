// Blocks that one thread lets others take a hold on. A ticket cannot own a block, since nobody learns when its last
// clone has gone. So it names an offer, which keeps the block until the thread that made it lets go.
import { NdError } from "../errors.js";
import { Allocation } from "../runtime/allocation.js";
import type { Engine } from "../runtime/engine.js";
import { engine } from "../runtime/runtime.js";

/** It survives `postMessage`. */
export interface Offer {
  readonly address: number;
  /**
   * One word, outside linear memory so that it lasts as long as any ticket does. It counts the offering thread and
   * those that are in the act of accepting. They share one ownership of the block, which the last of them gives up.
   */
  readonly users: Int32Array;
}

/** This thread's open offers. Being listed here also keeps an allocation from the finalizer. */
const offers = /* @__PURE__ */ new Map<Allocation, Offer>();

/** By address. Whether two arrays may overlap is told by their allocations, so a thread must have one for a block. */
const allocations = /* @__PURE__ */ new Map<number, WeakRef<Allocation>>();

const forgetting = /* @__PURE__ */ new FinalizationRegistry<number>((address) => {
  if (!allocations.get(address)?.deref()) allocations.delete(address);
});

function remember(allocation: Allocation): Allocation {
  allocations.set(allocation.address, new WeakRef(allocation));
  forgetting.register(allocation, allocation.address);
  return allocation;
}

/** False if the offer has ended. */
function enter({ users }: Offer): boolean {
  for (;;) {
    const count = Atomics.load(users, 0);
    if (count === 0) return false;
    if (Atomics.compareExchange(users, 0, count, count + 1) === count) return true;
  }
}

function leave({ address, users }: Offer, owner: Engine): void {
  if (Atomics.sub(users, 0, 1) === 1 && !owner.failure) owner.release(address);
}

function withdraw(allocation: Allocation, owner: Engine): void {
  const offer = offers.get(allocation);
  offers.delete(allocation);
  if (offer) leave(offer, owner);
}

/** Whether the block is someone else's to hand out again, as a buffer cache's is. */
export function isBorrowed(allocation: Allocation): boolean {
  return allocation.giveBack !== undefined && !offers.has(allocation);
}

/** The offer of a block that is not borrowed. It ends when this thread releases the block, or leaves the memory. */
export function offerOf(allocation: Allocation): Offer {
  const known = offers.get(allocation);
  if (known) return known;
  const owner = engine();
  const offer = { address: allocation.address, users: new Int32Array(new SharedArrayBuffer(4)).fill(1) };
  owner.kernels.retain(offer.address);
  offers.set(remember(allocation), offer);
  allocation.giveBack = () => {
    withdraw(allocation, owner);
    owner.ledger.release(allocation);
  };
  owner.beforeClose = () => {
    for (const offered of offers.keys()) withdraw(offered, owner);
  };
  return offer;
}

/** One hold on an offered block. `what` says what is in it. */
export function accept(offer: Offer, what: string): Allocation {
  const owner = engine();
  if (!enter(offer)) {
    throw new NdError("disposed", `attach: the thread that shared ${what} has disposed it, shut down or ended`);
  }
  try {
    const known = allocations.get(offer.address)?.deref();
    if (known?.isLive) return known.hold();
    owner.kernels.retain(offer.address);
    return remember(new Allocation(offer.address));
  } finally {
    leave(offer, owner);
  }
}
