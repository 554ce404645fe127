// A scheduled task, ready to run: it writes the context and hands the chunks to the pool.
import { MAX_PLAN_WORDS } from "../layout/plan.js";
import type { GeneratedModule } from "../runtime/generated.js";
import { engine } from "../runtime/runtime.js";
import { type CacheEntry, entryFor } from "./cache.js";
import { AxisWord, ContextLayout } from "./context.js";
import type { RowWriter } from "./generate.js";
import type { Loop } from "./program.js";
import { piecesOf, type Schedule, SPREAD_WORK } from "./schedule.js";
import { type Axis, isLong } from "./task.js";
import { writeNumber } from "./values.js";

export class Kernel implements Loop {
  private readonly layout: ContextLayout;
  /** The start of the context, which describes the axes. */
  private readonly words: number[] = [];
  private chunks = 1;
  private spreads: boolean;
  private entry: CacheEntry | undefined;

  /** `axes` may differ from the schedule's in the extents of the long ones. */
  constructor(
    private readonly schedule: Schedule,
    private readonly writeRow: RowWriter,
    axes: readonly Axis[] = schedule.axes,
  ) {
    this.layout = new ContextLayout(schedule.nest);
    let { work } = schedule;
    piecesOf(schedule, axes).forEach((piece, index) => {
      const { extent, strides } = axes[index];
      this.words.push(extent, piece);
      for (let operand = 0; operand < this.layout.operands; operand++) this.words.push(strides[operand] ?? 0);
      this.chunks *= Math.ceil(extent / piece);
      if (isLong(axes[index])) work *= extent;
    });
    this.spreads = work >= SPREAD_WORK;
  }

  /** Changes the extent of a kernel's only axis, and keeps the size of its chunks. */
  resize(extent: number): void {
    const { words } = this;
    if (words[AxisWord.Extent] === extent) return;
    words[AxisWord.Extent] = extent;
    this.chunks = Math.ceil(extent / words[AxisWord.Piece]);
    this.spreads = extent * this.schedule.work >= SPREAD_WORK;
  }

  run(addresses: readonly number[], numbers: readonly (number | bigint)[]): void {
    if (this.entry?.module === undefined) this.entry = entryFor(this.schedule.nest, this.writeRow);
    this.entry.isRecent = true;
    const module = this.entry.module as GeneratedModule;
    const running = engine();
    // A context lasts for one call, like the plan of a walk, and takes its place if it fits.
    const isSmall = this.layout.bytes <= 4 * MAX_PLAN_WORDS;
    const context = isSmall ? running.planAddress : running.allocate(this.layout.bytes);
    try {
      this.writeContext(running.viewUpTo(context + this.layout.bytes), context, addresses, numbers);
      module.runChunks(context, this.chunks, this.spreads);
    } finally {
      if (!isSmall) running.release(context);
    }
  }

  private writeContext(
    memory: DataView,
    context: number,
    addresses: readonly number[],
    numbers: readonly (number | bigint)[],
  ): void {
    const { words, layout } = this;
    for (let word = 0; word < words.length; word++) memory.setInt32(context + 4 * word, words[word], true);
    for (let operand = 0; operand < layout.operands; operand++) {
      memory.setInt32(context + layout.addresses + 4 * operand, addresses[operand] ?? 0, true);
    }
    for (const { offset, type, index } of layout.numbers) writeNumber(memory, context + offset, type, numbers[index]);
  }
}
