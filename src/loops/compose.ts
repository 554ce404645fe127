// Loops that are made of others.

import type { Axis } from "./problem.js";
import type { Loop } from "./program.js";

export function inSequence(loops: readonly Loop[]): Loop {
  if (loops.length === 1) return loops[0];
  return {
    run(addresses, numbers) {
      for (const loop of loops) loop.run(addresses, numbers);
    },
  };
}

/** `loop`, on operands that start `count` places along an axis. */
export function shifted(loop: Loop, { strides }: Axis, count: number): Loop {
  return {
    run(addresses, numbers) {
      const moved = addresses.map((address, operand) => address + count * (strides[operand] ?? 0));
      loop.run(moved, numbers);
    },
  };
}
