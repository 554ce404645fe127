import { TYPES } from "../../dtype.js";
import { Allocation } from "../../runtime/allocation.js";
import { engine } from "../../runtime/runtime.js";

/** The kernels of text read a vector at a time, and so a little past an end. */
const SLACK_BYTES = 16;

/** Linear memory that grows on demand. It belongs to no scope, and a view of it lasts until the next allocation. */
export class LinearBuffer {
  private allocation = Allocation.deferred(0);

  /** Zero while it has no room. */
  get address(): number {
    if (!this.allocation.isLive) throw this.allocation.goneError("the corpus");
    return this.allocation.address;
  }

  /** Makes room for `bytes`, of which the first `kept` stay as they were, and returns the address. */
  reserve(bytes: number, kept = 0): number {
    const { address, allocation: old } = this;
    if (bytes + SLACK_BYTES <= old.bytes) return address;
    this.allocation = Allocation.of(Math.max(bytes + SLACK_BYTES, Math.floor(old.bytes * 1.5)));
    if (kept > 0) engine().kernels.moveBytes(this.address, address, kept);
    old.letGo();
    return this.address;
  }

  bytes(start: number, length: number): Uint8Array {
    const address = this.address + start;
    return engine().elements(TYPES.uint8, address, length) as Uint8Array;
  }

  /** `start` and `length` are in words. */
  words(start: number, length: number): Int32Array {
    const address = this.address + start * 4;
    return engine().elements(TYPES.int32, address, length) as Int32Array;
  }

  /** Makes these its first bytes, and returns the address. */
  load(elements: Uint8Array | Int32Array): number {
    const address = this.reserve(elements.byteLength);
    (elements instanceof Int32Array ? this.words(0, elements.length) : this.bytes(0, elements.length)).set(elements);
    return address;
  }

  [Symbol.dispose](): void {
    this.allocation.letGo();
  }
}
