import type { NdError } from "../errors.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import type { KeyLocks } from "./locks.js";

/** @internal */
export const COLLAPSED = "collapseWrites() has averaged this copy into the table; ask the proxy again";

/** @internal What this thread's views of one round's copies hold, so that a collapse on any thread ends them all. */
export class Lease extends Allocation {
  private readonly round: number;

  /** Takes an ownership of its own of the proxy's record, along with which the copies are freed. */
  constructor(
    record: number,
    private readonly locks: KeyLocks,
  ) {
    engine().kernels.retain(record);
    super(record);
    this.round = locks.round;
  }

  override get isLive(): boolean {
    return super.isLive && this.round === this.locks.round;
  }

  override goneError(what: string): NdError {
    if (super.isLive && !this.isLive) this.revoke(COLLAPSED);
    return super.goneError(what);
  }
}
