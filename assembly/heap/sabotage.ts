// Only in the checked build: allocations that fail, or that make the memory grow, when a test says so.
import { blockAt, GUARD, HEADER, IN_USE, removeFromBin } from "./bins";
import { CHECKED } from "./checked";
import { GUARDS_END, guard } from "./guards";

/** Requests to go until the first that is refused. It keeps counting down, so a test can tell that one was. */
const COUNTDOWN: usize = GUARDS_END;
const REFUSALS: usize = COUNTDOWN + 4;
const SCRATCH_TOO: usize = REFUSALS + 4;
const GROWTHS: usize = SCRATCH_TOO + 4;
export const SABOTAGE_END: usize = CHECKED ? GROWTHS + 4 : GUARDS_END;

/**
 * Grants the next `granted` requests of any thread, and refuses the `refusals` after them. With `scratchToo`, requests
 * that a scratch stack has room for count as well, which reaches with small arrays what only large ones would.
 */
export function refuseRequests(granted: i32, refusals: i32, scratchToo: bool): void {
  atomic.store<i32>(COUNTDOWN, granted);
  atomic.store<i32>(SCRATCH_TOO, i32(scratchToo));
  atomic.store<i32>(REFUSALS, refusals);
}

/** Returns whether any request was refused. */
export function stopRefusing(): bool {
  atomic.store<i32>(REFUSALS, 0);
  return atomic.load<i32>(COUNTDOWN) < 0;
}

export function isRefused(isScratch: bool): bool {
  const refusals = atomic.load<i32>(REFUSALS);
  if (!refusals || (isScratch && !atomic.load<i32>(SCRATCH_TOO))) return false;
  const left = atomic.sub<i32>(COUNTDOWN, 1);
  return left <= 0 && left > -refusals;
}

/** Puts each of the next `count` allocations on pages that no thread has seen yet. */
export function forceGrowth(count: i32): void {
  atomic.store<i32>(GROWTHS, count);
}

/** Whether this allocation must grow the memory. If so, any free block below the marker at `end` is lost for good. */
export function mustGrow(end: usize): bool {
  if (load<i32>(GROWTHS) === 0) return false;
  atomic.sub<i32>(GROWTHS, 1);
  const last = end - blockAt(end).sizeBelow;
  if (!blockAt(last).isFree()) return true;
  if (end - last < HEADER + GUARD) return false;
  removeFromBin(last);
  blockAt(last).backLink = IN_USE;
  guard(last + HEADER, end - last - HEADER - GUARD, end - last - HEADER - GUARD, end);
  return true;
}
