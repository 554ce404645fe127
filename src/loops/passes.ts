// The code for one row of a nest that reduces along a long axis. It passes along the row once for each fold that has
// to wait for another, and once more if a store needs the last.
import { addressesOf } from "./access.js";
import { bytesOf, cycle, vectorsOf } from "./bytes.js";
import { compute } from "./casts.js";
import { AxisWord } from "./context.js";
import { Evaluator, type Place, type Position } from "./evaluate.js";
import { clamp, enter, type Range, sweepsOf } from "./generate.js";
import {
  costOf,
  inputsOf,
  isFloatSum,
  isFolded,
  type Node,
  neededFor,
  type Problem,
  type Reduce,
  typeOf,
} from "./problem.js";
import type { Store } from "./program.js";
import { VECTOR_AXIS } from "./schedule.js";
import { constant, expand, fromBytes, lanesOf, type Value } from "./values.js";
import { i32, type Local } from "./wasm.js";

/** A sum of floats joins this many steps into a run, and as many runs into a longer one, which bounds its error. */
export const RUN_STEPS = 8;
/** A value that takes more instructions than this is cheaper to store and load than to compute again. */
const SPILL_COST = 24;

/** One total that a pass keeps. */
interface Total {
  readonly node: number;
  readonly fold: Reduce;
  readonly position: Position;
}

/** For each node, how many passes have to finish before it is known. `folds` are those that take a pass. */
export function levelsOf(nodes: Problem["nodes"], folds: readonly number[]): number[] {
  const levels: number[] = [];
  nodes.forEach((node, index) => {
    const inputs = node ? inputsOf(node).map((input) => levels[input]) : [];
    levels.push(Math.max(0, ...inputs) + Number(folds.includes(index)));
  });
  return levels;
}

class Pass {
  constructor(
    private readonly evaluator: FoldEvaluator,
    private readonly axis: number,
    private readonly row: Place,
    private readonly totals: readonly Total[],
    private readonly stores: readonly Store[],
  ) {}

  /** Makes the loops, and leaves the totals among what is known of the row. */
  write(): void {
    const { evaluator, axis, row, totals } = this;
    const { code, nest, context, channels } = evaluator;
    const whole = { start: i32.const(0), end: evaluator.word(context.offsetOf(axis, AxisWord.Extent)) };
    const [main, ...tails] = sweepsOf(code, whole, axis === VECTOR_AXIS ? nest.steps : [1]);
    const identities = totals.map(({ fold }) => {
      const value = constant(code, fold.type, fold.identity);
      return {
        ...value,
        bytes: cycle(value.bytes, 0, (axis === VECTOR_AXIS ? main.step : row.step) * channels * value.width),
      };
    });
    let values = this.sweepInRuns(main, totals.some(({ fold }) => isFloatSum(fold)) ? RUN_STEPS ** 2 : 1, identities);
    for (const tail of tails) values = this.sweep(tail, this.collapse(values, tail.step * channels));
    for (const [index, { node, position }] of totals.entries())
      row.known.set(evaluator.keyOf(node, position), values[index]);
  }

  /** Joins runs of `count` steps, each of which starts from `identities`. */
  private sweepInRuns(range: Range & { step: number }, count: number, identities: Value[]): Value[] {
    if (count === 1) return this.sweep(range, identities);
    const length = count * range.step;
    return this.carry(range, length, identities, (start) => {
      const end = clamp(this.evaluator.code, start, i32.const(length), range.end);
      return this.sweepInRuns({ ...range, start, end }, count / RUN_STEPS, identities);
    });
  }

  private sweep(range: Range & { step: number }, values: Value[]): Value[] {
    const { evaluator } = this;
    return this.carry(range, range.step, values, (index) => {
      const place = enter(this.row, this.axis, index, range.step);
      const terms = this.totals.map(({ node, position }) => evaluator.foldUnrolled(node, place, position));
      evaluator.store(this.stores, place);
      return terms;
    });
  }

  /** A loop that joins to each of `values` what `body` gives for it. */
  private carry({ start, end }: Range, step: number, values: Value[], body: (index: Local) => Value[]): Value[] {
    const { code } = this.evaluator;
    const pack = (some: Value[]): Local[] => some.flatMap(({ bytes }) => vectorsOf(code, bytes));
    const unpack = (vectors: Local[]): Value[] =>
      values.map((value) => ({
        ...value,
        bytes: bytesOf(vectors.splice(0, Math.ceil(value.bytes.length / 16)), value.bytes.length),
      }));
    const last = code.loop(start, end, step, pack(values), (index, carried) => {
      const terms = body(index);
      return pack(unpack(carried).map((total, each) => this.join(each, total, terms[each])));
    });
    return unpack(last);
  }

  /** Joins the halves of each value until it has only `lanes`. */
  private collapse(values: Value[], lanes: number): Value[] {
    if (values.every((value) => lanesOf(value) === lanes)) return values;
    const halved = values.map((value, each) => {
      const half = value.bytes.length / 2;
      return this.join(
        each,
        { ...value, bytes: value.bytes.slice(0, half) },
        { ...value, bytes: value.bytes.slice(half) },
      );
    });
    return this.collapse(halved, lanes);
  }

  private join(total: number, a: Value, b: Value): Value {
    return compute(this.evaluator.code, this.totals[total].fold.join, [a, expand(b)]);
  }
}

/**
 * A costly value that both `folds` and a store of the last pass need, such as the exponentials of a softmax, can wait
 * in that store's operand. Gives the store that puts it there.
 */
function spillsFor(
  { nest, changes, spilled }: FoldEvaluator,
  axis: number,
  folds: readonly number[],
  last: readonly Store[],
): Store[] {
  const isKnown = (node: number): boolean => nest.axes[axis].folds.includes(node) || spilled.has(node);
  const nodes = nest.nodes.map((node, index): Problem["nodes"][0] =>
    node && isKnown(index) ? { kind: "number", type: node.type, index } : node,
  );
  const folded = neededFor(
    folds.map((node) => ({ term: (nest.nodes[node] as Reduce).input })),
    nodes,
  );
  for (const { term, operand } of last) {
    const shared = neededFor([{ term }], nodes).findLastIndex(
      (node, index) => node && folded[index] && changes[axis][index],
    );
    const isFree = ![...spilled.values()].includes(operand) && nest.axes.every(({ strides }) => strides[operand] !== 0);
    if (shared < 0 || !isFree || typeOf(nest, shared).bytes !== typeOf(nest, term).bytes) continue;
    const cost = neededFor([{ term: shared }], nodes).reduce((sum, node) => sum + costOf(node, nodes), 0);
    if (cost > SPILL_COST) return [{ term: shared, operand }];
  }
  return [];
}

/** The nest has at most one long axis that is reduced along. */
function writePasses(evaluator: FoldEvaluator, row: Place): void {
  const { nodes, axes, stores } = evaluator.nest;
  const axis = axes.findIndex(isFolded);
  const allFolds = axes[axis]?.folds ?? [];
  const levels = levelsOf(nodes, allFolds);
  const top = Math.max(...levels);
  const along = axis < 0 ? [] : stores.filter(({ operand }) => axes[axis].strides[operand] !== 0);
  const dueAt = (level: number): Store[] => along.filter(({ term }) => levels[term] === level);

  for (let level = 0; level < top; level++) {
    const folds = allFolds.filter((node) => levels[node] === level + 1);
    const totals = folds.flatMap((node) =>
      evaluator.positionsOf(node).map((position) => ({ node, fold: nodes[node] as Reduce, position })),
    );
    const spills = spillsFor(evaluator, axis, folds, dueAt(top));
    new Pass(evaluator, axis, row, totals, [...dueAt(level), ...spills]).write();
    for (const { term, operand } of spills) evaluator.spilled.set(term, operand);
  }
  if (dueAt(top).length > 0) new Pass(evaluator, axis, row, [], dueAt(top)).write();
  evaluator.spilled.clear();
  const outside = stores.filter((store) => !along.includes(store));
  evaluator.store(outside, row);
}

/** For any nest. */
export class FoldEvaluator extends Evaluator {
  /** The nodes that an earlier pass has left in an operand, from which they are now loaded. */
  readonly spilled = new Map<number, number>();

  override writeRow(place: Place): void {
    writePasses(this, place);
  }

  /** The positions at which a node has distinct values. */
  positionsOf(node: number): Position[] {
    return this.positions((axis) => this.changes[axis][node]);
  }

  /** The input of a fold, joined along its unrolled axes. */
  foldUnrolled(node: number, place: Place, position: Position): Value {
    const { input, join } = this.nest.nodes[node] as Reduce;
    const joinAll = (values: Value[]): Value => {
      const half = values.length >> 1;
      return half === 0
        ? values[0]
        : compute(this.code, join, [joinAll(values.slice(0, half)), joinAll(values.slice(half))]);
    };
    const positions = this.positions((axis) => this.nest.axes[axis].folds.includes(node), position);
    return joinAll(positions.map((each) => this.valueAt(input, place, each)));
  }

  protected override derive(index: number, node: Node, place: Place, position: Position): Value {
    const { code } = this;
    const operand = this.spilled.get(index);
    if (operand !== undefined) return super.derive(index, { kind: "load", type: node.type, operand }, place, position);
    if (node.kind === "address") {
      const elements = this.elementsOf(node.operand, place, position);
      return fromBytes(node.type, addressesOf(code, elements), elements[1]?.lane ?? 1);
    }
    if (node.kind !== "reduce") return super.derive(index, node, place, position);
    const total = this.foldUnrolled(index, place, position);
    // A sum starts from +0, and so is never -0.
    return isFloatSum(node) ? compute(code, node.join, [total, constant(code, node.type, 0)]) : total;
  }
}
