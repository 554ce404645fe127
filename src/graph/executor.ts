// One run of a plan: acquire a step's outputs, launch its kernel, release what has had its last reader.
import type { Application } from "../ndarray/op.js";
import type { Block, BlockSource } from "./buffer-cache.js";
import type { Plan, Step } from "./plan.js";

/** The memory of a plan's temporaries, as one run goes through its steps. */
export class Temporaries {
  private readonly blocks: (Block | undefined)[];

  /** `addresses` has every other buffer, and gets those of the temporaries. */
  constructor(
    private readonly plan: Plan,
    private readonly addresses: number[],
    private readonly source: BlockSource,
  ) {
    this.blocks = new Array(plan.bytes.length);
  }

  acquireFor({ acquires, inherits }: Step): void {
    const { blocks, addresses } = this;
    for (const buffer of acquires) {
      const block = this.source.take(this.plan.bytes[buffer]);
      blocks[buffer] = block;
      addresses[buffer] = block.allocation.address;
    }
    for (const { from, to } of inherits) {
      blocks[to] = blocks[from];
      blocks[from] = undefined;
      addresses[to] = addresses[from];
    }
  }

  releaseAfter({ releases }: Step): void {
    for (const buffer of releases) {
      this.source.takeBack(this.blocks[buffer] as Block);
      this.blocks[buffer] = undefined;
    }
  }

  /** Only a run that did not finish has any left. */
  releaseAll(): void {
    for (const block of this.blocks) if (block) this.source.takeBack(block);
  }
}

export function execute(plan: Plan, calls: readonly Application[], addresses: number[], source: BlockSource): void {
  const temporaries = new Temporaries(plan, addresses, source);
  try {
    for (const step of plan.steps) {
      temporaries.acquireFor(step);
      step.task.launch(addresses, calls);
      temporaries.releaseAfter(step);
    }
  } catch (error) {
    temporaries.releaseAll();
    throw error;
  }
}
