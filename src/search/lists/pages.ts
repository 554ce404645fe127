// A table that grows a page at a time. Nothing in it ever moves, and growth strands no memory.
import { PAGE_ITEMS } from "../../../assembly/abi/search.js";
import { bytesAt, setWord } from "../../runtime/access.js";
import { Allocation } from "../../runtime/allocation.js";

export function zeroed(bytes: number): Allocation {
  const allocation = Allocation.of(bytes);
  bytesAt(allocation.address, bytes).fill(0);
  return allocation;
}

export class Pages implements Disposable {
  private readonly pages: Allocation[] = [];
  private directory: Allocation | undefined;

  constructor(readonly itemBytes: number) {}

  get capacity(): number {
    return this.pages.length * PAGE_ITEMS;
  }

  /** The address by which a kernel knows the table, until it next grows. */
  get address(): number {
    return this.directory?.address ?? 0;
  }

  addressOf(item: number): number {
    return this.pages[Math.floor(item / PAGE_ITEMS)].address + (item % PAGE_ITEMS) * this.itemBytes;
  }

  /** Makes room for `count` items. New ones are zero. */
  reserve(count: number): void {
    const needed = Math.ceil(count / PAGE_ITEMS);
    if (needed * 4 > (this.directory?.bytes ?? 0)) {
      const larger = Allocation.of(needed * 8);
      for (const [place, page] of this.pages.entries()) setWord(larger.address + place * 4, page.address);
      this.directory?.letGo();
      this.directory = larger;
    }
    while (this.pages.length < needed) {
      const page = zeroed(PAGE_ITEMS * this.itemBytes);
      setWord(this.address + this.pages.length * 4, page.address);
      this.pages.push(page);
    }
  }

  /** Frees the pages that the first `count` items do not need. */
  trim(count: number): void {
    for (const page of this.pages.splice(Math.ceil(count / PAGE_ITEMS))) page.letGo();
  }

  [Symbol.dispose](): void {
    this.trim(0);
    this.directory?.letGo();
  }
}
