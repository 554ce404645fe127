// The values of a table as it is read.

import { TYPES } from "../../dtype.js";
import { NdError, showBytes } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, inRanges } from "../../io/steps.js";
import { packedLayout } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { unscoped } from "../../ndarray/scope.js";
import { Allocation } from "../../runtime/allocation.js";
import { engine } from "../../runtime/runtime.js";

const FIRST_PAGE_ELEMENTS = 1 << 12;
/** A header's count is believed once this share of its rows has arrived. */
const SHARE_TO_BELIEVE = 1 / 16;

function checkLive(block: Allocation): Allocation {
  if (!block.isLive) throw block.goneError("the table being read");
  return block;
}

/**
 * A block that grew in linear memory would be hemmed in by whatever else is allocated meanwhile, and could not move
 * once it filled half the memory. So rows wait in pages outside it until their number is known, and then move in once.
 */
export class RowBuffer {
  count = 0;
  /** Where the next row's values go in `room()`. */
  next = 0;
  /** The first rows, once they have moved in. */
  private block: Allocation | undefined;
  private blockRows = 0;
  /** The rows after those, of which only the last page has room left. */
  private readonly pages: Float32Array[] = [];
  private elements: Float32Array = new Float32Array(0);

  /** `expected` is how many rows a header announces. */
  constructor(
    private readonly subject: string,
    private readonly dim: number,
    private readonly expected: number | undefined,
  ) {}

  /** Elements with space for one more row. They last until the next allocation. */
  room(): Float32Array {
    if (this.next + this.dim <= this.elements.length) return this.elements;
    if (this.count < this.blockRows) {
      // Growth of unshared memory, which may have happened during a wait, leaves the old view empty.
      this.elements = this.elementsOf(this.block as Allocation, this.blockRows);
      return this.elements;
    }
    const { maxMemory } = engine().machine;
    if (this.count * this.dim * 4 > maxMemory) throw this.tooLarge(`over ${this.count}`);
    const length = Math.min(Math.max(this.count * this.dim, FIRST_PAGE_ELEMENTS), ELEMENTS_PER_STEP);
    this.elements = new Float32Array(Math.ceil(length / this.dim) * this.dim);
    this.pages.push(this.elements);
    this.next = 0;
    return this.elements;
  }

  /** Keeps the values just written to `room()`. */
  keep(): void {
    this.count++;
    this.next += this.dim;
  }

  /** Call between rows now and then. Moving in early spares the rest of the rows a copy. */
  *moveInEarly(): Reading<void> {
    const { expected = 0, count } = this;
    if (this.block === undefined && count < expected && count >= expected * SHARE_TO_BELIEVE)
      yield* this.moveIn(expected);
  }

  /** No row may come after this. */
  *toMatrix(): Reading<NDArray> {
    if (this.block === undefined || this.count > this.blockRows) yield* this.moveIn(this.count);
    const block = checkLive(this.block as Allocation);
    const layout = packedLayout([this.count, this.dim]);
    engine().kernels.resize(block.address, layout.size * 4);
    return unscoped(() => new NDArray(block.hold(), block.address, TYPES.float32, layout, "owner"));
  }

  [Symbol.dispose](): void {
    this.block?.letGo();
  }

  private *moveIn(rows: number): Reading<void> {
    const { dim, pages } = this;
    if (this.block) {
      // The header counted too few. The block is given up first, since the memory may not hold two.
      const old = this.block;
      const first: Float32Array[] = [];
      yield* inRanges(this.blockRows * dim, ELEMENTS_PER_STEP, (from, to) => {
        first.push(this.elementsOf(old, this.blockRows).slice(from, to));
      });
      pages.unshift(...first);
      this.block = undefined;
      old.letGo();
    }
    try {
      this.block = Allocation.of(rows * dim * 4);
    } catch (cause) {
      throw cause instanceof NdError && cause.code === "out_of_memory" ? this.tooLarge(rows, cause) : cause;
    }
    this.blockRows = rows;
    this.next = this.count * dim;
    this.elements = new Float32Array(0);
    for (let filled = 0, page = pages.shift(); page; filled += page.length, page = pages.shift()) {
      this.elementsOf(this.block, rows).set(page.subarray(0, this.next - filled), filled);
      yield;
    }
  }

  private elementsOf(block: Allocation, rows: number): Float32Array {
    return engine().elements(TYPES.float32, checkLive(block).address, rows * this.dim) as Float32Array;
  }

  private tooLarge(rows: number | string, cause?: unknown): NdError {
    const room = `which do not fit in what is left of ${showBytes(engine().machine.maxMemory)}`;
    const advice = "give a limit to read the first of them";
    return new NdError(
      "out_of_memory",
      `${this.subject} has ${rows} vectors of ${this.dim} numbers, ${room}; ${advice}`,
      { cause },
    );
  }
}
