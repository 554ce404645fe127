// A problem, in FFTW's sense: a program together with the extents and strides that it runs over.
import { TYPES, type TypeInfo } from "../dtype.js";
import type { Layout } from "../layout/layout.js";
import { times } from "./bytes.js";
import { bodyOf, type Formula } from "./formula.js";
import type { Store, Term } from "./program.js";

/** A term, with folds broken into simpler things. */
export type Node =
  | Exclude<Term, { kind: "fold" }>
  /** The address of an operand's element, as uint32. An operand at zero with strides of one byte counts places. */
  | { kind: "address"; type: TypeInfo; operand: number }
  | Reduce;

/** Joins its input, which has its type, along each axis that lists it. */
export interface Reduce {
  kind: "reduce";
  type: TypeInfo;
  input: number;
  join: Formula;
  identity: number | bigint;
}

export interface Axis {
  readonly extent: number;
  /** In bytes, for each operand; zero where it is broadcast. */
  readonly strides: readonly number[];
  /** The nodes that reduce along it. */
  readonly folds: readonly number[];
  /**
   * A long axis is a loop, and its extent a parameter. An unrolled one has code for each place. The places of an
   * interleaved one lie side by side in the lanes of vectors, as the channels of a pixel do in memory.
   */
  readonly form: "long" | "unrolled" | "interleaved";
}

export interface Problem {
  /** Those that no store needs are left out. */
  readonly nodes: readonly (Node | undefined)[];
  readonly stores: readonly Store[];
  /** Innermost first. */
  readonly axes: readonly Axis[];
}

/** An index that counts further could overflow. */
const LONGEST_JOINED = 2 ** 32 - 1;
/** Costs are in instructions. A load or a store counts for more, as it may wait on memory. */
export const ACCESS_COST = 4;
const HALF_CAST_COST = 16;

export const isLong = ({ form }: Pick<Axis, "form">): boolean => form === "long";
/** Whether an axis is long and reduced, so that it needs a pass along it. */
export const isFolded = (axis: Pick<Axis, "form" | "folds">): boolean => isLong(axis) && axis.folds.length > 0;
/** Whether an axis is long and not reduced, so that it can be cut into chunks. */
export const isKept = (axis: Pick<Axis, "form" | "folds">): boolean => isLong(axis) && axis.folds.length === 0;

export function isFloatSum({ type, identity }: Reduce): boolean {
  return type.kind === "float" && identity === 0;
}

/** The axis of the first places of the parts of `axis` that are `length` long. The last part may be shorter. */
export function everyNth(axis: Axis, length: number): Axis {
  return { ...axis, extent: Math.ceil(axis.extent / length), strides: axis.strides.map((stride) => stride * length) };
}

export function inputsOf(node: Node | Term): readonly number[] {
  return "inputs" in node ? node.inputs : "input" in node ? [node.input] : [];
}

/** `nodes`, less those that none of the terms of `uses` needs. */
export function neededFor(uses: readonly { readonly term: number }[], nodes: Problem["nodes"]): Problem["nodes"] {
  const needed = new Set(uses.map(({ term }) => term));
  for (let index = nodes.length - 1; index >= 0; index--) {
    if (needed.has(index)) for (const input of inputsOf(nodes[index] as Node)) needed.add(input);
  }
  return nodes.map((node, index) => (needed.has(index) ? node : undefined));
}

export function typeOf({ nodes }: Pick<Problem, "nodes">, node: number): TypeInfo {
  return (nodes[node] as Node).type;
}

/** The bytes in an element of each operand that is loaded or stored. */
export function widthsOf(problem: Pick<Problem, "nodes" | "stores">): number[] {
  const widths: number[] = [];
  for (const node of problem.nodes)
    if (node && "operand" in node) widths[node.operand] = node.kind === "load" ? node.type.bytes : 1;
  for (const { term, operand } of problem.stores) widths[operand] = typeOf(problem, term).bytes;
  return widths;
}

export function costOf(node: Node | Term | undefined, nodes: readonly (Node | Term | undefined)[]): number {
  if (node === undefined || node.kind === "number") return 0;
  const inputs = inputsOf(node);
  let cost = node.kind === "formula" ? bodyOf(node.formula, (nodes[inputs[0]] as Node).type)[0] : ACCESS_COST;
  if (node.type === TYPES.float16) cost += HALF_CAST_COST;
  for (let place = 0; place < inputs.length; place++) {
    if (nodes[inputs[place]]?.type === TYPES.float16) cost += HALF_CAST_COST;
  }
  return cost;
}

/** For each node, whether it changes along an axis. */
export function changesAlong(
  { nodes }: Pick<Problem, "nodes">,
  { strides, folds }: { strides: readonly unknown[]; folds: Axis["folds"] },
): boolean[] {
  const changes: boolean[] = [];
  nodes.forEach((node, index) => {
    if (node === undefined || folds.includes(index)) changes.push(false);
    else changes.push("operand" in node ? strides[node.operand] !== 0 : inputsOf(node).some((input) => changes[input]));
  });
  return changes;
}

/** The axes of `shape` for these layouts, last first. `foldsAlong` lists the nodes that reduce along each. */
export function axesOf(
  widths: readonly number[],
  layouts: readonly Pick<Layout, "shape" | "strides">[],
  shape: readonly number[],
  foldsAlong: readonly (readonly number[])[] = [],
): Axis[] {
  return times(shape.length, (axis): Axis => {
    const strides = layouts.map((layout, operand) =>
      widths[operand] && layout.shape[axis] > 1 ? layout.strides[axis] * widths[operand] : 0,
    );
    return { extent: shape[axis], strides, folds: foldsAlong[axis] ?? [], form: "long" };
  })
    .filter(({ extent }) => extent > 1)
    .reverse();
}

/** Whether a step along `a` is shorter than one along `b`, by the vote of the operands that move along both. */
function compareSteps(a: Axis, b: Axis): number {
  return a.strides.reduce((votes, stride, operand) => {
    const other = b.strides[operand];
    return stride && other ? votes + Math.sign(Math.abs(stride) - Math.abs(other)) : votes;
  }, 0);
}

function followsOn(inner: Axis, outer: Axis): boolean {
  const areAlike = isLong(inner) && isLong(outer) && `${inner.folds}` === `${outer.folds}`;
  const stepEvenly = inner.strides.every((stride, operand) => stride * inner.extent === outer.strides[operand]);
  return areAlike && stepEvenly && inner.extent * outer.extent <= LONGEST_JOINED;
}

/** The fewest axes that visit the same places, in the order of memory. */
export function joinAxes(axes: readonly Axis[]): Axis[] {
  const joined: Axis[] = [];
  for (const axis of [...axes].sort(compareSteps)) {
    const inner = joined.findIndex((each) => followsOn(each, axis));
    if (inner < 0) joined.push(axis);
    else joined[inner] = { ...joined[inner], extent: joined[inner].extent * axis.extent };
  }
  return joined;
}
