// Folds that are too long for one pass, or too few to share among threads, are done in three stages: the totals of
// parts of each row, then the totals of those, then whatever needs them. Each stage is a problem like any other. The cuts
// depend on the layouts alone, so results are the same on any number of threads.
import { engine } from "../runtime/runtime.js";
import { times } from "./bytes.js";
import { inSequence, shifted } from "./compose.js";
import { Kernel } from "./kernel.js";
import { FoldEvaluator, levelsOf, RUN_STEPS } from "./passes.js";
import {
  type Axis,
  changesAlong,
  everyNth,
  isFolded,
  joinAxes,
  neededFor,
  type Problem,
  type Reduce,
  widthsOf,
} from "./problem.js";
import type { Loop, Store } from "./program.js";
import { FAR_BYTES, type Schedule, schedule, VECTOR_AXIS } from "./schedule.js";

/** In steps: three levels of `RUN_STEPS`, so that no chain of additions is longer than that. */
const LONGEST_PASS = RUN_STEPS ** 3;
/** A pass down the columns of a matrix takes so few rows that the processor can follow them all across it. */
const STREAMS = 16;

/** How many places of `axis` one pass may take. */
function reachAlong(axis: Axis, { nest, axes }: Schedule): number {
  const vector = axes[VECTOR_AXIS];
  if (axis === vector) return LONGEST_PASS * nest.steps[0];
  const isStream = (stride: number, operand: number): boolean =>
    Math.abs(stride) >= FAR_BYTES && vector.strides[operand] !== 0;
  return axis.strides.some(isStream) ? STREAMS : LONGEST_PASS;
}

/** The problem for some stores, without the nodes, folds and axes that they do not need. */
function prune(given: Problem["nodes"], stores: readonly Store[], axes: readonly Axis[]): Problem {
  const nodes = neededFor(stores, given);
  const widths = widthsOf({ nodes, stores });
  const trimmed = axes.map((axis) => ({
    ...axis,
    strides: Array.from(widths, (width, operand) => (width ? (axis.strides[operand] ?? 0) : 0)),
    folds: axis.folds.filter((node) => nodes[node]?.kind === "reduce"),
  }));
  return { nodes, stores, axes: trimmed.filter(({ strides, folds }) => folds.length > 0 || strides.some(Boolean)) };
}

/** An axis that temporaries can be added to. */
type OpenAxis = Axis & { readonly strides: number[] };

const open = (axis: Axis): OpenAxis => ({ ...axis, strides: [...axis.strides] });
const unfolded = (axis: Axis): Axis => ({ ...axis, folds: [] });

/** Operands that last for one run. They follow the problem's own, and share one block of memory. */
class Temporaries {
  private readonly offsets: number[] = [];
  private bytes = 0;

  constructor(private readonly first: number) {}

  get end(): number {
    return this.first + this.offsets.length;
  }

  /** The index of a new operand that is packed along `axes`, which get its strides. */
  add(width: number, axes: readonly OpenAxis[]): number {
    const operand = this.end;
    let stride = width;
    for (const axis of axes) {
      axis.strides[operand] = stride;
      stride *= axis.extent;
    }
    this.offsets.push(this.bytes);
    this.bytes += Math.ceil(stride / 16) * 16;
    return operand;
  }

  around(loop: Loop): Loop {
    return {
      run: (addresses, numbers) => {
        const running = engine();
        const block = running.allocate(this.bytes);
        try {
          const own = times(this.first, (operand) => addresses[operand] ?? 0);
          loop.run([...own, ...this.offsets.map((offset) => block + offset)], numbers);
        } finally {
          running.release(block);
        }
      },
    };
  }
}

/** Takes out of a problem the folds that wait for no other, in parts of `length` places along the axis `cut`. */
class Stages {
  private readonly axes: OpenAxis[];
  /** The axes along which the totals of parts lie: from one part of `cut` to the next, and the other folded axes. */
  private readonly across: OpenAxis[];
  private readonly temporaries: Temporaries;
  /** For each fold, the operands that hold the totals of its parts, and its own. */
  private readonly folds: { node: number; fold: Reduce; partial: number; total: number }[];
  /** The stores that wait for no fold and have every folded axis, and so are done on the way. */
  private readonly early: Store[];

  constructor(
    private readonly problem: Problem,
    private readonly cut: Axis,
    private readonly length: number,
    operands: number,
  ) {
    const folded = problem.axes.filter(isFolded);
    const levels = levelsOf(problem.nodes, cut.folds);
    this.axes = problem.axes.map(open);
    this.across = [everyNth(cut, length), ...folded.filter((axis) => axis !== cut)].map(open);
    this.temporaries = new Temporaries(operands);
    this.early = problem.stores.filter(
      ({ term, operand }) => levels[term] === 0 && folded.every(({ strides }) => strides[operand]),
    );
    this.folds = cut.folds
      .filter((node) => levels[node] === 1)
      .map((node) => {
        const fold = problem.nodes[node] as Reduce;
        const kept = this.axes.filter(
          (axis, index) => !isFolded(axis) && changesAlong(problem, problem.axes[index])[node],
        );
        const partial = this.temporaries.add(fold.type.bytes, [...kept, ...this.across]);
        return { node, fold, partial, total: this.temporaries.add(fold.type.bytes, kept) };
      });
  }

  loop(): Loop {
    const { cut, length, temporaries } = this;
    const whole = Math.floor(cut.extent / length);
    const remainder = cut.extent % length;
    const stages = [this.foldParts(whole, length)];
    if (remainder > 0) stages.push(shifted(this.foldParts(1, remainder), this.across[0], whole));
    for (const problem of [this.joinParts(), this.rest()])
      stages.push(prepareProblem({ ...problem, axes: joinAxes(problem.axes) }, temporaries.end));
    return temporaries.around(inSequence(stages));
  }

  private foldParts(count: number, length: number): Loop {
    const { problem, cut } = this;
    const [parts, ...others] = this.across.map(unfolded);
    const inner = this.axes.flatMap((axis, index) =>
      problem.axes[index] === cut ? { ...axis, extent: length } : isFolded(axis) ? [] : axis,
    );
    const stores = [...this.early, ...this.folds.map(({ node, partial }) => ({ term: node, operand: partial }))];
    return new Kernel(
      schedule(prune(problem.nodes, stores, [...inner, { ...parts, extent: count }, ...others])),
      FoldEvaluator,
    );
  }

  private joinParts(): Problem {
    const nodes = this.folds.flatMap(({ fold, partial }, index): Problem["nodes"] => [
      { kind: "load", type: fold.type, operand: partial },
      { ...fold, input: 2 * index },
    ]);
    const stores = this.folds.map(({ total }, index) => ({ term: 2 * index + 1, operand: total }));
    const across = this.across.map((axis) => ({ ...axis, folds: stores.map(({ term }) => term) }));
    return prune(nodes, stores, [...this.axes.filter((axis) => !isFolded(axis)).map(unfolded), ...across]);
  }

  private rest(): Problem {
    const nodes = [...this.problem.nodes];
    for (const { node, fold, total } of this.folds) nodes[node] = { kind: "load", type: fold.type, operand: total };
    const stores = this.problem.stores.filter((store) => !this.early.includes(store));
    return prune(nodes, stores, this.axes);
  }
}

/** The loop for a problem from `lower`, which has no operand from `operands` on. */
export function prepareProblem(problem: Problem, operands: number): Loop {
  const scheduled = schedule(problem);
  const folded = problem.axes.filter(isFolded);
  const cut = folded.find((axis) => axis === scheduled.axes[VECTOR_AXIS]) ?? folded[0];
  const reach = cut && reachAlong(cut, scheduled);
  // A row is not cut for the sake of a short remainder.
  const isStaged = folded.length > 1 || cut?.extent > 2 * reach;
  return isStaged
    ? new Stages(problem, cut, Math.min(reach, cut.extent), operands).loop()
    : new Kernel(scheduled, FoldEvaluator);
}
