// One run of a plan: acquire a step's outputs, launch its kernel, release what has had its last reader.
import type { Application } from "../ndarray/op.js";
import type { BufferPool, PooledBuffer } from "./buffer-cache.js";
import type { Plan, Step } from "./plan.js";

/** The memory of a plan's temporaries, as one run goes through its steps. */
export class Temporaries {
  private readonly taken: (PooledBuffer | undefined)[];

  /** `addresses` has every other buffer, and gets those of the temporaries. */
  constructor(
    private readonly plan: Plan,
    private readonly addresses: number[],
    private readonly pool: BufferPool,
  ) {
    this.taken = new Array(plan.bytes.length);
  }

  acquireFor({ acquires, inherits }: Step): void {
    const { taken, addresses } = this;
    for (const buffer of acquires) {
      const pooled = this.pool.take(this.plan.bytes[buffer]);
      taken[buffer] = pooled;
      addresses[buffer] = pooled.allocation.address;
    }
    for (const { from, to } of inherits) {
      taken[to] = taken[from];
      taken[from] = undefined;
      addresses[to] = addresses[from];
    }
  }

  releaseAfter({ releases }: Step): void {
    for (const buffer of releases) {
      this.pool.takeBack(this.taken[buffer] as PooledBuffer);
      this.taken[buffer] = undefined;
    }
  }

  /** Only a run that did not finish has any left. */
  releaseAll(): void {
    for (const pooled of this.taken) if (pooled) this.pool.takeBack(pooled);
  }
}

export function execute(plan: Plan, calls: readonly Application[], addresses: number[], pool: BufferPool): void {
  const temporaries = new Temporaries(plan, addresses, pool);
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
