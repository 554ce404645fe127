// Each thread's stack of temporary memory. A request that does not fit goes to the heap and is released the same way.
import { Fault, STACK_BYTES } from "../abi/core";
import { fail } from "../host";
import { allocate, release } from "./allocator";
import { GUARD } from "./bins";
import { CHECKED } from "./checked";
import { guard, poisonScratch } from "./guards";
import { isRefused } from "./sabotage";

let base: usize = 0;
let top: usize = 0;
/** The latest request that went to the heap; each begins with the address of the one before. */
let spilled: usize = 0;

export function setStack(stack: usize): void {
  base = stack;
  top = stack;
}

/** Pass the result to `releaseScratch` to give back everything taken in between. */
// @inline
export function scratchMark(): u64 {
  return (u64(spilled) << 32) | u64(top);
}

/**
 * Uninitialized bytes, aligned to 16 and rounded up to whole vectors. The size is 64-bit so that a product cannot wrap.
 * Fails if there is no room.
 */
export function scratch(bytes: u64): usize {
  const rounded = (bytes + 15) & ~15;
  const size = rounded + 2 * GUARD;
  if (size <= u64(base + STACK_BYTES - top)) {
    if (CHECKED && isRefused(true)) fail(Fault.OutOfMemory, f64(bytes));
    const address = top + GUARD;
    top += usize(size);
    if (CHECKED) guard(address, 0, usize(rounded), top);
    return address;
  }
  const block = allocate(usize(min<u64>(rounded + 16, u32.MAX_VALUE)));
  if (!block) fail(Fault.OutOfMemory, f64(bytes));
  store<usize>(block, spilled);
  spilled = block;
  return block + 16;
}

/** An uninitialized record of the unmanaged class `T`. */
// @inline
export function scratchRecord<T>(): T {
  return changetype<T>(scratch(offsetof<T>()));
}

export function releaseScratch(mark: u64): void {
  while (spilled !== usize(mark >> 32)) {
    const block = spilled;
    spilled = load<usize>(block);
    release(block);
  }
  if (CHECKED) poisonScratch(usize(mark), top);
  top = usize(mark);
}

export function releaseAllScratch(): void {
  releaseScratch(u64(base));
}
