// Loops for programs without folds. Eager operations need no more, so this file leaves the folds out of their download.
import { type Layout, packedLayout, sameNumbers } from "../layout/layout.js";
import { inSequence, shifted } from "./compose.js";
import { Evaluator } from "./evaluate.js";
import { Kernel } from "./kernel.js";
import { type Axis, axesOf, everyNth, joinAxes, type Node, neededFor, type Problem, widthsOf } from "./problem.js";
import type { Loop, Program, Store } from "./program.js";
import { SHORT_ROW, schedule, stepCostOf } from "./schedule.js";

/** A loop for a result and one or two inputs that are all packed alike, whatever their length. */
export interface PackedLoop {
  /** Takes the addresses of the result and of the first and last input. `number` stands for an input that is one. */
  runPacked(count: number, to: number, first: number, last: number, number: number | bigint): void;
}

/** So many elements that the chunks get their full size. */
const LONG_RUN = 2 ** 26;
const BAND_ROWS = 4;
/** A costlier step waits on its arithmetic, and not on memory. */
const BANDED_COST = 256;

function problemOf({ terms, stores }: Program, layouts: readonly Layout[]): Problem {
  const nodes = neededFor(stores, terms as readonly Node[]);
  return {
    nodes,
    stores,
    axes: joinAxes(axesOf(widthsOf({ nodes, stores }), layouts, layouts[stores[0].operand].shape)),
  };
}

/** Where an operand is transposed, each step takes a band of rows, whose elements share that operand's cache lines. */
function inBands(problem: Problem): Loop {
  const plain = schedule(problem);
  const { crossing, axes } = plain;
  if (crossing === undefined || crossing.extent < SHORT_ROW || stepCostOf(problem) > BANDED_COST)
    return new Kernel(plain, Evaluator);
  const remainder = crossing.extent % BAND_ROWS;
  const whole = crossing.extent - remainder;
  const replacing = (...others: Axis[]): Axis[] => axes.flatMap((axis) => (axis === crossing ? others : axis));
  const bands = replacing(everyNth({ ...crossing, extent: whole }, BAND_ROWS), {
    ...crossing,
    extent: BAND_ROWS,
    form: "unrolled",
  });
  const loops: Loop[] = [new Kernel(schedule({ ...problem, axes: bands }), Evaluator)];
  if (remainder > 0)
    loops.push(shifted(new Kernel(plain, Evaluator, replacing({ ...crossing, extent: remainder })), crossing, whole));
  return inSequence(loops);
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
  return inSequence(groups.map((group) => inBands(problemOf({ terms, stores: group }, layouts))));
}

/** One loop for packed operands of any length, which spares small calls the cost of `prepareMap`. */
export function preparePacked(program: Program, operands: number): PackedLoop {
  return new Kernel(schedule(problemOf(program, Array(operands).fill(packedLayout([LONG_RUN])))), Evaluator);
}
