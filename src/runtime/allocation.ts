// Ownership of linear memory, with the garbage collector as a backstop.
import { NdError } from "../errors.js";
import type { Deed, Owner } from "./ledger.js";
import { engine } from "./runtime.js";

/** Stands in for the allocator, as a session's cache does while it runs. */
export type Supplier = (bytes: number) => Allocation;

let supplier: Supplier | undefined;

/** Has `Allocation.of` draw from `next`, or from the allocator if that is undefined. */
export function drawFrom(next: Supplier | undefined): void {
  supplier = next;
}

let partings = 0;

/** Counts the times that a holder has let go or lost its hold. While it stands still, whatever was live still is. */
export function partingCount(): number {
  return partings;
}

/** A block of linear memory, released when its last holder lets go or, unless it is lent, when it becomes unreachable. */
export class Allocation implements Owner {
  place = 0;
  deed: Deed | undefined = undefined;
  /** Whether the program has been given a typed array over the block. */
  isLent = false;
  private holders = 1;
  private readonly ledger = engine().ledger;
  private revocation: string | undefined = undefined;

  /** Takes over one ownership of the block at `address`; or, with `giveBack`, borrows it from whoever owns it. */
  constructor(
    readonly address: number,
    readonly giveBack?: () => void,
  ) {
    if (!giveBack) this.ledger.add(this);
  }

  static of(bytes: number): Allocation {
    return supplier ? supplier(bytes) : Allocation.owned(bytes);
  }

  /** Never a supplier's block, so it may be resized. */
  static owned(bytes: number): Allocation {
    return new Allocation(engine().allocate(bytes));
  }

  get isLive(): boolean {
    return this.holders > 0 && this.ledger.isOpen;
  }

  get isShared(): boolean {
    return this.holders > 1;
  }

  /** The error for a use of `what` that comes too late. */
  goneError(what: string): NdError {
    const reason = this.ledger.isOpen ? (this.revocation ?? "it was disposed") : "shutdown() dropped its memory";
    return new NdError("disposed", `${what} can no longer be used: ${reason}`);
  }

  lend(): void {
    if (!this.isLent) this.ledger.startLoan(this);
    this.isLent = true;
  }

  hold(): this {
    this.holders++;
    return this;
  }

  letGo(): void {
    partings++;
    if (this.holders > 0 && --this.holders === 0) this.release();
  }

  /** Releases the block whoever holds it. They get `reason` when they next use it. */
  revoke(reason: string): void {
    if (this.holders === 0) return;
    partings++;
    this.holders = 0;
    this.revocation = reason;
    this.release();
  }

  private release(): void {
    if (this.isLent) this.ledger.endLoan(this);
    if (this.giveBack) this.giveBack();
    else this.ledger.release(this);
  }
}
