import type { NdError } from "../errors.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";
import type { Turns } from "./turns.js";

/** @internal */
export const COLLAPSED = "collapseWrites() has averaged this copy into the table; ask the proxy again";

/** @internal What this thread's views of one round's copies hold, so that a collapse on any thread ends them all. */
export class Lease extends Allocation {
  private readonly round: number;

  /** Takes an ownership of its own of the proxy's record, along with which the copies are freed. */
  constructor(
    record: number,
    private readonly turns: Turns,
  ) {
    engine().kernels.retain(record);
    super(record);
    this.round = turns.round;
  }

  override get isLive(): boolean {
    return super.isLive && this.round === this.turns.round;
  }

  override goneError(what: string): NdError {
    if (super.isLive && !this.isLive) this.revoke(COLLAPSED);
    return super.goneError(what);
  }
}
