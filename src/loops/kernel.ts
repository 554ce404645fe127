// A scheduled problem, ready to run: it writes the context and hands the chunks to the pool.
import { MAX_PLAN_WORDS } from "../layout/plan.js";
import type { GeneratedModule } from "../runtime/generated.js";
import { engine } from "../runtime/runtime.js";
import { type CacheEntry, entryFor } from "./cache.js";
import { AxisWord, ContextLayout } from "./context.js";
import type { Evaluator } from "./evaluate.js";
import { type Axis, isLong } from "./problem.js";
import type { Loop } from "./program.js";
import { piecesOf, type Schedule, SPREAD_WORK } from "./schedule.js";
import { writeNumber } from "./values.js";

export class Kernel implements Loop {
  private readonly layout: ContextLayout;
  /** The start of the context, which describes the axes. */
  private readonly words: number[] = [];
  private chunks = 1;
  private readonly spreads: boolean;
  private entry: CacheEntry | undefined;

  /** `axes` may differ from the schedule's in the extents of the long ones. */
  constructor(
    private readonly schedule: Schedule,
    private readonly EvaluatorClass: typeof Evaluator,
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

  run(addresses: readonly number[], numbers: readonly (number | bigint)[]): void {
    const module = this.module();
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

  /** As `PackedLoop` has it, for a kernel of one axis. Its strides are part of its code. */
  runPacked(count: number, to: number, first: number, last: number, number: number | bigint): void {
    const module = this.module();
    const running = engine();
    const { layout } = this;
    const context = running.planAddress;
    const words = running.planWords();
    const piece = this.words[AxisWord.Piece];
    const addresses = layout.addresses >> 2;
    words[AxisWord.Extent] = count;
    words[AxisWord.Piece] = piece;
    words[addresses] = to;
    words[addresses + 1] = first;
    words[addresses + 2] = last;
    if (layout.numbers.length > 0) {
      const { offset, type } = layout.numbers[0];
      writeNumber(running.viewUpTo(context + layout.bytes), context + offset, type, number);
    }
    if (count <= piece) module.runChunks(context, 1, false);
    else module.runChunks(context, Math.ceil(count / piece), count * this.schedule.work >= SPREAD_WORK);
  }

  private module(): GeneratedModule {
    if (this.entry?.module === undefined) this.entry = entryFor(this.schedule.nest, this.EvaluatorClass);
    this.entry.isRecent = true;
    return this.entry.module as GeneratedModule;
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
