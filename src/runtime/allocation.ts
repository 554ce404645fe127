// Ownership of linear memory, with the garbage collector as a backstop.
import { NdError } from "../errors.js";
import type { Deed, Owner } from "./ledger.js";
import { engine } from "./runtime.js";

const NO_ADDRESS = 0;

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
  /** The number of its buffer in the last trace that met it. */
  tracedAs = 0;
  private holders = 1;
  private readonly ledger = engine().ledger;
  private revocation: string | undefined = undefined;

  /**
   * Takes over one ownership of the block at `address`; or, with `giveBack`, borrows it from whoever owns it. `bytes` is
   * known only of a block that was made by `of` or `deferred`.
   */
  constructor(
    public address: number,
    public giveBack?: () => void,
    readonly bytes: number = 0,
  ) {
    if (!giveBack && address !== NO_ADDRESS) this.ledger.add(this);
  }

  static of(bytes: number): Allocation {
    return new Allocation(engine().allocate(bytes), undefined, bytes);
  }

  /** A block that has no memory until `acquire`. The result of a fused op never gets any. */
  static deferred(bytes: number): Allocation {
    return new Allocation(NO_ADDRESS, undefined, bytes);
  }

  get isDeferred(): boolean {
    return this.address === NO_ADDRESS;
  }

  acquire(): void {
    if (this.address !== NO_ADDRESS) return;
    this.address = engine().allocate(this.bytes);
    this.ledger.add(this);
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
    else if (this.address !== NO_ADDRESS) this.ledger.release(this);
  }
}
