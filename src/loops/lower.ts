// Turns a program with folds into a problem: folds into reductions of one type, and shapes into axes.
import { Add, Greatest, Least, Misses, Multiply, Saturate } from "../../build/formulas.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { type Layout, sameNumbers } from "../layout/layout.js";
import { times } from "./bytes.js";
import type { Formula } from "./formula.js";
import {
  type Axis,
  axesOf,
  changesAlong,
  inputsOf,
  isFolded,
  isKept,
  joinAxes,
  type Node,
  neededFor,
  type Problem,
  widthsOf,
} from "./problem.js";
import type { Program, Term } from "./program.js";
import { stepCostOf } from "./schedule.js";

const { bool, uint8, uint32, float16, float32 } = TYPES;

/** The value that `join` ignores. */
function identityOf(join: Formula, type: TypeInfo): number | bigint {
  if (join === Add || join === Multiply) return Number(join === Multiply);
  if (type.kind === "float") return join === Least ? Infinity : -Infinity;
  const lowest = type.kind === "int" ? -1n << BigInt(8 * type.bytes - 1) : 0n;
  return join === Least ? ~lowest : lowest;
}

class Lowering {
  readonly nodes: Node[] = [];
  /** The caller's layouts, and then one for each operand that counts places. */
  readonly layouts: Pick<Layout, "shape" | "strides">[];
  /** For each node, the axes that it reduces along. */
  readonly folded: (readonly number[])[] = [];
  readonly shapes: (readonly number[])[] = [];

  constructor(layouts: readonly Layout[]) {
    this.layouts = [...layouts];
  }

  add(node: Node, axes: readonly number[] = []): number {
    const sources =
      "operand" in node ? [this.layouts[node.operand].shape] : inputsOf(node).map((input) => this.shapes[input]);
    const shape = this.layouts[0].shape.map((_, axis) => Math.max(1, ...sources.map((source) => source[axis])));
    this.folded.push(axes.filter((axis) => shape[axis] > 1));
    this.shapes.push(shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent)));
    return this.nodes.push(node) - 1;
  }

  addFold({ fold, type, axes }: Term & { kind: "fold" }, input: number): number {
    const source = this.nodes[input].type;
    const lanesFor = (each: TypeInfo): TypeInfo => (each === float16 ? float32 : each === bool ? uint8 : each);
    if (fold === "sum" || fold === "prod") {
      return this.cast(this.reduce(fold === "sum" ? Add : Multiply, this.cast(input, lanesFor(type)), axes), type);
    }
    const join = fold === "max" || fold === "argmax" || fold === "any" ? Greatest : Least;
    const compared =
      fold === "any" || fold === "all" ? this.cast(this.cast(input, bool), uint8) : this.cast(input, lanesFor(source));
    const extreme = this.reduce(join, compared, axes);
    return this.cast(
      fold === "argmax" || fold === "argmin" ? this.findFirst(compared, extreme, axes[0]) : extreme,
      type,
    );
  }

  /** The least place along `axis` at which `input` is its `extreme`. */
  private findFirst(input: number, extreme: number, axis: number): number {
    const shape = this.shapes[input].map((extent, each) => (each === axis ? extent : 1));
    const operand = this.layouts.push({ shape, strides: shape.map(() => 1) }) - 1;
    const place = this.add({ kind: "address", type: uint32, operand });
    const misses = this.add({ kind: "formula", type: bool, formula: Misses, inputs: [input, extreme] });
    return this.reduce(Least, this.add({ kind: "formula", type: uint32, formula: Saturate, inputs: [place, misses] }), [
      axis,
    ]);
  }

  private cast(input: number, type: TypeInfo): number {
    return this.nodes[input].type === type ? input : this.add({ kind: "cast", type, input });
  }

  private reduce(join: Formula, input: number, axes: readonly number[]): number {
    const { type } = this.nodes[input];
    return this.add({ kind: "reduce", type, input, join, identity: identityOf(join, type) }, axes);
  }
}

/** A fold over so few places is unrolled, if that leaves a step no more instructions than `UNROLLED_COST`. */
const SHORT_FOLD = 16;
const UNROLLED_COST = 4096;

/** Unrolls the short axes that are reduced along, shortest first. */
function unrollShortFolds(problem: Problem): Problem {
  const short = problem.axes.filter(({ extent, folds }) => folds.length > 0 && extent <= SHORT_FOLD);
  let { axes } = problem;
  for (const chosen of short.sort((a, b) => a.extent - b.extent)) {
    const unrolled = axes.map((axis): Axis => (axis === chosen ? { ...axis, form: "unrolled" } : axis));
    if (stepCostOf({ ...problem, axes: unrolled }) <= UNROLLED_COST) axes = unrolled;
  }
  return { ...problem, axes };
}

/**
 * The problem for a program, with operands after the caller's that must have the address zero. It is undefined unless:
 * - each axis has one extent, besides 1;
 * - all the folds along long axes are along the same ones;
 * - each such fold changes along all the other long axes, or if there is no such fold some stored operand does.
 */
export function lower({ terms, stores: given }: Program, layouts: readonly Layout[]): Problem | undefined {
  const lowering = new Lowering(layouts);
  const nodeOf: number[] = [];
  for (const term of terms) {
    if (term.kind === "fold") nodeOf.push(lowering.addFold(term, nodeOf[term.input]));
    else if (term.kind === "cast") nodeOf.push(lowering.add({ ...term, input: nodeOf[term.input] }));
    else if (term.kind === "formula")
      nodeOf.push(lowering.add({ ...term, inputs: term.inputs.map((input) => nodeOf[input]) }));
    else nodeOf.push(lowering.add(term));
  }
  const stores = given.map(({ term, operand }) => ({ term: nodeOf[term], operand }));
  const nodes = neededFor(stores, lowering.nodes);
  const widths = widthsOf({ nodes, stores });

  const used = lowering.layouts.filter((_, operand) => widths[operand]);
  const shape = layouts[0].shape.map((_, axis) => Math.max(...used.map((layout) => layout.shape[axis])));
  if (used.some((layout) => layout.shape.some((extent, axis) => extent > 1 && extent < shape[axis]))) return undefined;
  const foldsAlong = times(shape.length, (axis) =>
    nodes.flatMap((node, index) => (node && lowering.folded[index].includes(axis) ? index : [])),
  );
  const problem = unrollShortFolds({
    nodes,
    stores,
    axes: joinAxes(axesOf(widths, lowering.layouts, shape, foldsAlong)),
  });

  const folded = problem.axes.filter(isFolded);
  if (folded.some(({ folds }) => !sameNumbers(folds, folded[0].folds))) return undefined;
  // Whatever lacked a long axis would be computed again for each of its places.
  const kept = problem.axes.filter(isKept);
  const isSpanned = folded[0]
    ? kept.every((axis) => folded[0].folds.every((fold) => changesAlong(problem, axis)[fold]))
    : stores.some(({ operand }) => kept.every(({ strides }) => strides[operand] !== 0));
  return isSpanned ? problem : undefined;
}
