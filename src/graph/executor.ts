// One run of a plan: acquire a step's outputs, launch its kernel, release what has had its last reader.
import type { Application } from "../ndarray/op.js";
import type { Block, BlockSource } from "./buffer-cache.js";
import type { Plan, Step } from "./plan.js";

/** Launches a step in the executor's place, so as to time it or to say where an error came from. */
export type Launcher = (step: Step, addresses: readonly number[], calls: readonly Application[]) => void;

export const launchDirectly: Launcher = (step, addresses, calls) => step.task.launch(addresses, calls);

/** `addresses` has every buffer but the temporaries, whose places are overwritten. */
export function execute(
  { steps, bytes }: Plan,
  calls: readonly Application[],
  addresses: number[],
  source: BlockSource,
  launch: Launcher = launchDirectly,
): void {
  const blocks: (Block | undefined)[] = new Array(bytes.length);
  try {
    for (const step of steps) {
      for (const buffer of step.acquires) {
        const block = source.take(bytes[buffer]);
        blocks[buffer] = block;
        addresses[buffer] = block.allocation.address;
      }
      for (const { from, to } of step.inherits) {
        blocks[to] = blocks[from];
        blocks[from] = undefined;
        addresses[to] = addresses[from];
      }
      launch(step, addresses, calls);
      for (const buffer of step.releases) {
        source.takeBack(blocks[buffer] as Block);
        blocks[buffer] = undefined;
      }
    }
  } catch (error) {
    for (const block of blocks) if (block) source.takeBack(block);
    throw error;
  }
}
