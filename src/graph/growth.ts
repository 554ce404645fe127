// Notices shapes that grow from run to run, as a decoder's do. A plan for one of them would be used only once.
import { sameNumbers } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Datum } from "./datum.js";
import type { Environment } from "./environment.js";
import type { Node, Value } from "./node.js";

/** One longer input may be chance. */
const RUNS_OF_GROWTH = 2;

/**
 * While a program's inputs grow, a node that reads a value whose shape is not that of the last run is run eagerly.
 * Its results are compared in turn, so the nodes whose shapes hold still keep their plans.
 */
export class Growth {
  private readonly lastShapes = new Map<Value, readonly number[]>();
  private readonly changed = new Set<Value | undefined>();
  private runsOfGrowth = 0;

  beginRun(inputs: Environment): void {
    let hasShrunk = false;
    this.changed.clear();
    for (const [value, datum] of inputs.data) {
      const before = this.lastShapes.get(value);
      this.note(value, datum);
      if (!(datum instanceof NDArray)) continue;
      const { shape } = datum.layout;
      hasShrunk ||= before?.length !== shape.length || before.some((extent, axis) => extent > shape[axis]);
    }
    this.runsOfGrowth = this.changed.size > 0 && !hasShrunk ? this.runsOfGrowth + 1 : 0;
  }

  /** For an input, or the result of a node that ran eagerly. */
  note(value: Value, datum: Datum): void {
    if (!(datum instanceof NDArray)) return;
    const [before, { shape }] = [this.lastShapes.get(value), datum.layout];
    if (before !== undefined && sameNumbers(before, shape)) return;
    this.changed.add(value);
    this.lastShapes.set(value, shape);
  }

  affects({ inputs }: Node): boolean {
    return this.runsOfGrowth >= RUNS_OF_GROWTH && inputs.some((value) => this.changed.has(value));
  }
}
