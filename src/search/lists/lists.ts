// The lists of a large index: each has a centre, and the entries of the vectors that are nearest to it.
//
// A list is a chain of blocks from one pool. Its newest block comes first and is the only one with empty lanes, so a
// vector enters or leaves in constant time, and the pool's size follows from the numbers of vectors and lists alone.
import { BLOCK_LANES, BlockByte, IndexWord, ListWord } from "../../../assembly/abi/search.js";
import { lists as listKernels } from "../../../build/modules/lists.js";
import { setWord, wordAt } from "../../runtime/access.js";
import type { Allocation } from "../../runtime/allocation.js";
import { kernelsOf } from "../../runtime/runtime.js";
import type { Codes } from "./codes.js";
import { Pages, zeroed } from "./pages.js";

export class Lists implements Disposable {
  /** The index's record, and then those of the lists. */
  private readonly records: Allocation;
  private readonly blocks: Pages;
  private readonly freeBlocks: number[] = [];
  /** How many of the pool's blocks are in a list or in `freeBlocks`. */
  private knownBlocks = 0;
  /** For each row, the address of its block plus its lane; or zero. */
  private slots = new Uint32Array(0);

  /** Empty lists around these of `codes.centres`, which must have been reserved. */
  constructor(
    readonly codes: Codes,
    readonly centres: Int32Array,
  ) {
    this.records = zeroed((IndexWord.Count + centres.length * ListWord.Count) * 4);
    this.blocks = new Pages(BlockByte.Signs + (codes.width / 8) * BLOCK_LANES);
    for (const [list, centre] of centres.entries())
      setWord(this.addressOf(list, ListWord.Centre), codes.centres.addressOf(centre));
  }

  get count(): number {
    return this.centres.length;
  }

  /** Describes the index to a kernel, until a table next grows. */
  describe(): number {
    const { space, width, origin, rows, centres } = this.codes;
    const set = (word: IndexWord, value: number): void => setWord(this.records.address + word * 4, value);
    set(IndexWord.Metric, space.metric);
    set(IndexWord.Dim, space.dim);
    set(IndexWord.Width, width);
    set(IndexWord.Origin, origin.address);
    set(IndexWord.Rows, rows.address);
    set(IndexWord.Centres, centres.address);
    set(IndexWord.Lists, this.addressOf(0, ListWord.Centre));
    set(IndexWord.ListCount, this.count);
    return this.records.address;
  }

  addressOf(list: number, word: ListWord): number {
    return this.records.address + (IndexWord.Count + list * ListWord.Count + word) * 4;
  }

  sizeOf(list: number): number {
    return wordAt(this.addressOf(list, ListWord.Size));
  }

  /** Makes room for `size` vectors in all, in rows below `rowCount`, so that `insert` cannot fail. */
  reserve(size: number, rowCount: number): void {
    if (rowCount > this.slots.length) {
      const slots = new Uint32Array(Math.max(rowCount, Math.ceil(this.slots.length * 1.25)));
      slots.set(this.slots);
      this.slots = slots;
    }
    try {
      this.blocks.reserve(Math.floor(size / BLOCK_LANES) + this.count);
    } catch (error) {
      this.blocks.trim(this.knownBlocks);
      throw error;
    }
    // The last is taken first. A list that is filled in one go is then scanned in the order of its addresses.
    while (this.knownBlocks < this.blocks.capacity) this.freeBlocks.push(this.blocks.addressOf(this.knownBlocks++));
  }

  /** Puts a row that is in no list in this one. `index` is what `describe` gave. */
  insert(index: number, row: number, list: number): void {
    const [head, size] = [this.addressOf(list, ListWord.Head), this.sizeOf(list)];
    if (size % BLOCK_LANES === 0) {
      const block = this.freeBlocks.pop() as number;
      setWord(block + BlockByte.Next, wordAt(head));
      setWord(block + BlockByte.List, list);
      setWord(head, block);
    }
    this.slots[row] = wordAt(head) + (size % BLOCK_LANES);
    kernelsOf(listKernels).writeEntry(index, list, row, this.slots[row]);
    setWord(this.addressOf(list, ListWord.Size), size + 1);
  }

  /** Takes a row out of its list, if it is in one. The list's newest entry fills the gap. */
  remove(row: number): void {
    const slot = this.slots[row];
    if (!slot) return;
    const list = wordAt(slot - (slot % BLOCK_LANES) + BlockByte.List);
    const [head, size] = [this.addressOf(list, ListWord.Head), this.sizeOf(list) - 1];
    const block = wordAt(head);
    this.slots[kernelsOf(listKernels).moveEntry(block + (size % BLOCK_LANES), slot, this.codes.width)] = slot;
    this.slots[row] = 0;
    setWord(this.addressOf(list, ListWord.Size), size);
    if (size % BLOCK_LANES > 0) return;
    setWord(head, wordAt(block + BlockByte.Next));
    this.freeBlocks.push(block);
  }

  /** The rows of each list in turn, in the order in which `insert` would make the same lists again. */
  members(total: number): Int32Array {
    const rows = new Int32Array(total);
    for (let list = 0, start = 0; list < this.count; start += this.sizeOf(list++)) {
      let block = wordAt(this.addressOf(list, ListWord.Head));
      for (let place = this.sizeOf(list) - 1; place >= 0; place--) {
        rows[start + place] = wordAt(block + BlockByte.Rows + (place % BLOCK_LANES) * 4);
        if (place % BLOCK_LANES === 0) block = wordAt(block + BlockByte.Next);
      }
    }
    return rows;
  }

  [Symbol.dispose](): void {
    this.blocks[Symbol.dispose]();
    this.records.letGo();
  }
}
