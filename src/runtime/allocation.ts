// Ownership of linear memory, with the garbage collector as a backstop.
import { NULL_ADDRESS } from "../../assembly/abi/core.js";
import { NdError } from "../errors.js";
import type { Owner, Registration } from "./ledger.js";
import { engine } from "./runtime.js";

let releases = 0;

/** How many holds on any allocation have ended. If it has not changed, no array has been disposed in the meantime. */
export function releaseCount(): number {
  return releases;
}

/** A block of linear memory, released when its last holder lets go or, unless it is lent, when it becomes unreachable. */
export class Allocation implements Owner {
  place = 0;
  registration: Registration | undefined = undefined;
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
    if (!giveBack && address !== NULL_ADDRESS) this.ledger.add(this);
  }

  static of(bytes: number): Allocation {
    return new Allocation(engine().allocate(bytes), undefined, bytes);
  }

  /** A block that has no memory until `acquire`. The result of a fused op never gets any. */
  static deferred(bytes: number): Allocation {
    return new Allocation(NULL_ADDRESS, undefined, bytes);
  }

  get isDeferred(): boolean {
    return this.address === NULL_ADDRESS;
  }

  acquire(): void {
    if (this.address !== NULL_ADDRESS) return;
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
    this.ledger.lent.add(this);
    this.isLent = true;
  }

  hold(): this {
    this.holders++;
    return this;
  }

  letGo(): void {
    releases++;
    if (this.holders > 0 && --this.holders === 0) this.release();
  }

  /** Releases the block whoever holds it. They get `reason` when they next use it. */
  revoke(reason: string): void {
    if (this.holders === 0) return;
    releases++;
    this.holders = 0;
    this.revocation = reason;
    this.release();
  }

  private release(): void {
    if (this.isLent) this.ledger.lent.delete(this);
    if (this.giveBack) this.giveBack();
    else if (this.address !== NULL_ADDRESS) this.ledger.release(this);
  }
}
