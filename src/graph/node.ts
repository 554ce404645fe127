// What a graph is made of, whether it was built by hand or loaded.
import { checkReal, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { NDArray } from "../ndarray/ndarray.js";

/** An extent that only a run will tell. Axes that have the same one are equally long. */
export interface OpenExtent {
  readonly name?: string;
}

export type Extent = number | OpenExtent;

/** An array that flows between nodes: an input, a constant or a node's result. */
export interface Value {
  /** Read-only, and owned by the graph. */
  constant?: NDArray;
  /** These two are undefined where they are not known before a run. */
  readonly type?: TypeInfo;
  readonly shape?: readonly Extent[];
}

/** A pure function of arrays, written with ops. It is called on arrays without elements whenever that will do. */
export interface Operation {
  /** What a profile calls it. */
  readonly name: string;
  /** Gives new arrays, views or the inputs themselves. An absent optional input is undefined. */
  run(inputs: readonly NDArray[]): NDArray | readonly NDArray[];
}

/** Nodes, each after those that it reads, and the values that they are run for. */
export interface Body {
  nodes: Node[];
  outputs: Value[];
}

export interface Node {
  /** What an error calls it. */
  readonly label: string;
  /**
   * An operation, or two branches: the first input chooses the first if it is true, and the other inputs are the values
   * from outside that either reads.
   */
  work: Operation | readonly [Body, Body];
  inputs: (Value | undefined)[];
  outputs: (Value | undefined)[];
}

export function isOperation(work: Operation | readonly unknown[]): work is Operation {
  return !Array.isArray(work);
}

/** The nodes that the outputs need, in their order. */
export function neededNodes<T extends Node>(nodes: readonly T[], outputs: readonly Value[]): T[] {
  const wanted = new Set<Value | undefined>(outputs);
  const needed: T[] = [];
  for (const node of nodes.toReversed()) {
    if (!node.outputs.some((output) => output && wanted.has(output))) continue;
    needed.push(node);
    for (const input of node.inputs) wanted.add(input);
  }
  return needed.reverse();
}

/** Whatever was thrown on behalf of a node, saying which. */
export function blame(label: string, cause: unknown): unknown {
  return cause instanceof NdError ? new NdError(cause.code, `${label}: ${cause.message}`, { cause }) : cause;
}

export function resultsOf(node: Node, work: Operation, inputs: readonly (NDArray | undefined)[]): readonly NDArray[] {
  try {
    const results = work.run(inputs as NDArray[]);
    return results instanceof NDArray ? [results] : results;
  } catch (cause) {
    throw blame(node.label, cause);
  }
}

/** Which of its two branches a node takes. */
export function branchFor(node: Node, condition: NDArray): 0 | 1 {
  checkReal(`${node.label}: the condition`, condition.type);
  if (condition.size === 1) return condition.item() ? 0 : 1;
  throw new NdError("shape", `${node.label}: the condition has ${condition.size} elements, not one`);
}
