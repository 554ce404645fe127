// Loops for programs without folds. Eager operations need no more, so this file leaves the folds out of their download.
import { type Layout, packedLayout, sameNumbers } from "../layout/layout.js";
import type { RowWriter } from "./generate.js";
import { Kernel } from "./kernel.js";
import type { Loop, Program, Store } from "./program.js";
import { schedule } from "./schedule.js";
import { axesOf, joinAxes, type Node, neededBy, widthsOf } from "./task.js";

/** A loop over operands that are all packed alike, and have as many elements as `resize` last said. */
export interface PackedLoop extends Loop {
  resize(count: number): void;
}

/** So many elements that the chunks get their full size. */
const LONG_RUN = 2 ** 26;

export const storeAll: RowWriter = (evaluator, place) => evaluator.store(evaluator.nest.stores, place);

function kernelFor({ terms, stores }: Program, layouts: readonly Layout[]): Kernel {
  const nodes = neededBy(
    stores.map(({ term }) => term),
    terms as readonly Node[],
  );
  const axes = joinAxes(axesOf(widthsOf({ nodes, stores }), layouts, layouts[stores[0].operand].shape));
  return new Kernel(schedule({ nodes, stores, axes }), storeAll);
}

export function inTurn(loops: readonly Loop[]): Loop {
  if (loops.length === 1) return loops[0];
  return {
    run(addresses, numbers) {
      for (const loop of loops) loop.run(addresses, numbers);
    },
  };
}

/** As `prepareLoop`, for a program without folds. */
export function prepareMap({ terms, stores }: Program, layouts: readonly Layout[]): Loop {
  // The stores of each shape get a loop. The largest go first, since they may read what a smaller one overwrites.
  const layoutOf = ({ operand }: Store): Layout => layouts[operand];
  const groups: Store[][] = [];
  for (const store of [...stores].sort((a, b) => layoutOf(b).size - layoutOf(a).size)) {
    const group = groups.find(([first]) => sameNumbers(layoutOf(first).shape, layoutOf(store).shape));
    if (group) group.push(store);
    else groups.push([store]);
  }
  return inTurn(groups.map((group) => kernelFor({ terms, stores: group }, layouts)));
}

/** One loop for packed operands of any length, which spares small calls the cost of `prepareMap`. */
export function preparePacked(program: Program, operands: number): PackedLoop {
  return kernelFor(program, Array(operands).fill(packedLayout([LONG_RUN])));
}
