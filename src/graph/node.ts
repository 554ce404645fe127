// What a graph is made of, whether it was built by hand or loaded.
import type { TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Datum } from "./datum.js";

/** Work that ends in a `T`, and yields wherever it may pause. */
export type Resumable<T> = Generator<undefined, T, unknown>;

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
  /** It is always called on arrays that have their elements, between two stages. */
  readonly isEager?: boolean;
  /** Its read-only results show elements that never change, so they go to the caller and come back with no copy. */
  readonly sharesResults?: boolean;
}

/** Runs a body. It borrows the inputs, and the caller releases the results. */
export type BodyRunner = (body: Body, inputs: readonly Datum[]) => Resumable<Datum[]>;

/** A branch, a loop, or work on sequences. Its node's inputs end with the values from outside that its bodies read. */
export interface Control {
  readonly name: string;
  /** It borrows the inputs, and the caller releases the results. No scope is open. */
  execute(inputs: readonly (Datum | undefined)[], run: BodyRunner): Resumable<Datum[]>;
  /** For a branch, the body that its first input selects, so that a stage can go through it if that is known. */
  choose?(condition: NDArray): Body;
}

/** Nodes, each after those that it reads, and the values that they are run for. */
export interface Body {
  /** What a loop gives it in each turn. */
  inputs?: Value[];
  nodes: Node[];
  outputs: Value[];
}

export interface Node {
  /** What an error calls it. */
  readonly label: string;
  work: Operation | Control;
  inputs: (Value | undefined)[];
  outputs: (Value | undefined)[];
}

export function isOperation(work: Operation | Control): work is Operation {
  return "run" in work;
}

/** Whether it is worth trying to call the node on arrays without elements. */
export function isTraceable({ work }: Node): boolean {
  return isOperation(work) ? !work.isEager : work.choose !== undefined;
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

/** The error with a node's label before its message. */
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
