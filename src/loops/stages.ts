// Folds that are too long for one pass, or too few to share among threads, are done in three stages: the totals of
// parts of each row, then the totals of those, then whatever needs them. Each stage is a task like any other.
import { engine } from "../runtime/runtime.js";
import { Kernel } from "./kernel.js";
import { inTurn } from "./map.js";
import { levelsOf, RUN_STEPS, writePasses } from "./passes.js";
import type { Loop, Store } from "./program.js";
import { type Schedule, schedule, VECTOR_AXIS } from "./schedule.js";
import { type Axis, changesAlong, joinAxes, type Node, neededBy, type Task, typeOf, widthsOf } from "./task.js";

/** A pass joins no more runs than a run has steps. */
const LONGEST_PASS = RUN_STEPS * RUN_STEPS;
/** A pass down the columns of a matrix takes so few rows that the processor can follow them all across it. */
const STREAMS = 16;
/** Rows that are further apart than this are streams of their own. */
const FAR_BYTES = 256;

const isFolded = ({ form, folds }: Axis): boolean => form === "long" && folds.length > 0;

/** How many places of `axis` one pass may take. */
function reachAlong(axis: Axis, { nest, axes }: Schedule): number {
  const vector = axes[VECTOR_AXIS];
  if (axis === vector) return LONGEST_PASS * nest.steps[0];
  const isStreamed = axis.strides.some(
    (stride, operand) => Math.abs(stride) > FAR_BYTES && vector.strides[operand] !== 0,
  );
  return isStreamed ? STREAMS : LONGEST_PASS;
}

/** The task for some stores, without the nodes, folds and axes that they do not need. */
function prune(given: Task["nodes"], stores: readonly Store[], axes: readonly Axis[]): Task {
  const nodes = neededBy(
    stores.map(({ term }) => term),
    given,
  );
  const widths = widthsOf({ nodes, stores });
  const trimmed = axes.map((axis) => ({
    ...axis,
    strides: Array.from(widths, (width, operand) => (width ? (axis.strides[operand] ?? 0) : 0)),
    folds: axis.folds.filter((node) => nodes[node]?.kind === "reduce"),
  }));
  return { nodes, stores, axes: trimmed.filter(({ strides, folds }) => folds.length > 0 || strides.some(Boolean)) };
}

/** Adds operands that last for one run, each packed along some axes. */
class Temporaries {
  /** Of each, in one block. */
  private readonly offsets: number[] = [];
  private bytes = 0;

  constructor(private readonly first: number) {}

  get end(): number {
    return this.first + this.offsets.length;
  }

  /** Gives its strides to `axes`, of which it has those that `has` accepts, and returns its index. */
  add(width: number, axes: readonly (Axis & { strides: number[] })[], has: (axis: Axis) => boolean): number {
    const operand = this.end;
    let stride = width;
    for (const axis of axes.filter(has)) {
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
          const given = Array.from({ length: this.first }, (_, operand) => addresses[operand] ?? 0);
          loop.run([...given, ...this.offsets.map((offset) => block + offset)], numbers);
        } finally {
          running.release(block);
        }
      },
    };
  }
}

/** `loop`, on operands that start `count` places along an axis. */
function shifted(loop: Loop, { strides }: Axis, count: number): Loop {
  return {
    run: (addresses, numbers) =>
      loop.run(
        addresses.map((address, operand) => address + count * (strides[operand] ?? 0)),
        numbers,
      ),
  };
}

/** The loop for a task whose first folds take `reach` places of `cut` at a time. */
function inStages(task: Task, cut: Axis, reach: number, operands: number): Loop {
  const levels = levelsOf(task.nodes, cut.folds);
  const folds = cut.folds.filter((node) => levels[node] === 1);
  const copy = (axis: Axis): Axis & { strides: number[] } => ({ ...axis, strides: [...axis.strides] });
  const whole = task.axes.map(copy);
  const kept = whole.filter((axis) => !isFolded(axis));
  const length = Math.min(reach, cut.extent);
  const parts = copy({
    ...cut,
    extent: Math.ceil(cut.extent / length),
    strides: cut.strides.map((stride) => stride * length),
  });
  const across = [parts, ...task.axes.filter((axis) => isFolded(axis) && axis !== cut).map(copy)];

  const temporaries = new Temporaries(operands);
  const results = folds.map((node) => {
    const fold = task.nodes[node] as Node & { kind: "reduce" };
    const has = (axis: Axis): boolean => isFolded(axis) || changesAlong(task, axis)[node];
    const partial = temporaries.add(fold.type.bytes, [...kept, ...across], has);
    return { node, fold, partial, total: temporaries.add(fold.type.bytes, kept, has) };
  });

  // A store that waits for no fold is done on the way, if it has every axis.
  const early = task.stores.filter(
    ({ term, operand }) => levels[term] === 0 && whole.every((axis) => !isFolded(axis) || axis.strides[operand]),
  );
  const partStores = [...early, ...results.map(({ node, partial }) => ({ term: node, operand: partial }))];
  const partsOf = (extent: number, count: number): Loop => {
    const outer = across.map((axis) => ({ ...axis, extent: axis === parts ? count : axis.extent, folds: [] }));
    const inner = [...kept];
    inner.splice(task.axes.slice(0, task.axes.indexOf(cut)).filter((axis) => !isFolded(axis)).length, 0, {
      ...copy(cut),
      extent,
    });
    return new Kernel(schedule(prune(task.nodes, partStores, [...inner, ...outer])), writePasses);
  };
  const count = Math.floor(cut.extent / length);
  const first = [partsOf(length, count)];
  if (count < parts.extent) first.push(shifted(partsOf(cut.extent - count * length, 1), parts, count));

  const joins = results.flatMap(({ fold, partial }, index): Node[] => [
    { kind: "load", type: fold.type, operand: partial },
    { ...fold, input: 2 * index },
  ]);
  const joinStores = results.map(({ total }, index) => ({ term: 2 * index + 1, operand: total }));
  const joinFolds = joinStores.map(({ term }) => term);
  const second = prune(joins, joinStores, [
    ...kept.map((axis) => ({ ...axis, folds: [] })),
    ...across.map((axis) => ({ ...axis, folds: joinFolds })),
  ]);

  const rest = [...task.nodes];
  for (const { node, total } of results) rest[node] = { kind: "load", type: typeOf(task, node), operand: total };
  const third = prune(
    rest,
    task.stores.filter((store) => !early.includes(store)),
    whole,
  );

  const later = [second, third].map((stage) => prepareTask({ ...stage, axes: joinAxes(stage.axes) }, temporaries.end));
  return temporaries.around(inTurn([...first, ...later]));
}

/** The loop for a task from `lower`, which has no operand from `operands` on. */
export function prepareTask(task: Task, operands: number): Loop {
  const scheduled = schedule(task);
  const folded = task.axes.filter(isFolded);
  const cut = folded.find((axis) => axis === scheduled.axes[VECTOR_AXIS]) ?? folded[0];
  const reach = cut && reachAlong(cut, scheduled);
  // A row is not cut for the sake of a short remainder.
  if (folded.length > 1 || cut?.extent > 2 * reach) return inStages(task, cut, reach, operands);
  return new Kernel(scheduled, writePasses);
}
