// What the table of operators is made of.
import { NdError } from "../../errors.js";
import type { Operation } from "../../graph/node.js";
import { showShape } from "../../layout/layout.js";
import { readElement } from "../../ndarray/elements.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { Activation } from "../../nn/activation.js";
import type { Attributes } from "../attributes.js";
import type { NarrowType } from "../narrow.js";

export type Inputs = readonly NDArray[];

/** A node whose weights are packed before it runs: once, at load, if they are constant. */
export interface Layer {
  /** The places of those inputs. */
  readonly weights: readonly number[];
  /** `run` takes the node's inputs with the `packed` arrays in those places. Call it inside a scope. */
  pack(weights: Inputs, activation?: Activation): { packed: readonly (NDArray | undefined)[]; run: Work["run"] };
}

export interface Work extends Omit<Operation, "name"> {
  /** Set if all that the node does, to floats, is this function of its first input. */
  readonly activation?: Activation;
  readonly layer?: Layer;
  /** That of its first result, or null for none. By default it follows from the inputs', as narrow.ts says. */
  readonly narrowType?: NarrowType | null;
  /** Even if its inputs are constant, it is not folded until the passes of the families have seen it. */
  readonly staysInGraph?: boolean;
}

export interface NodeContext {
  readonly attributes: Attributes;
  readonly opset: number;
  readonly outputCount: number;
  hasInput(index: number): boolean;
  /** The input, if it is known at load. It lasts only while the node is built. */
  constant(index: number): NDArray | undefined;
  /** The input's element type, if its dtype only holds it. */
  narrowType(index: number): NarrowType | undefined;
}

export interface Arity {
  /** The least and the most. Those up to the least may not be absent. */
  readonly inputs: readonly [number, number];
  readonly maxOutputs: number;
}

export interface Operator extends Arity {
  /** The first opset whose definition is implemented. Every later one is too. */
  readonly since: number;
  /** Each node is built twice: first with no constants or narrow types, to find all that a model lacks. */
  build(node: NodeContext): Work | Work["run"];
}

export type Operators = Readonly<Record<string, Operator>>;

export const MANY = Number.POSITIVE_INFINITY;

export function operator(
  since: number,
  inputs: number | Operator["inputs"],
  build: Operator["build"],
  maxOutputs = 1,
): Operator {
  return { since, inputs: typeof inputs === "number" ? [inputs, inputs] : inputs, maxOutputs, build };
}

export function buildWork(definition: Operator, node: NodeContext): Work {
  const work = scope(() => definition.build(node));
  node.attributes.checkAllRead();
  return typeof work === "function" ? { run: work } : work;
}

/** `inputs`, with `weights` in the places of the layer's own. */
export function withWeights<T>(layer: Layer, inputs: readonly T[], weights: readonly (T | undefined)[]): T[] {
  const replaced = inputs.slice();
  for (const [at, place] of layer.weights.entries())
    if (weights[at] || replaced[place]) replaced[place] = weights[at] as T;
  return replaced;
}

export function layered(layer: Layer): Work {
  return {
    layer,
    run: (inputs) =>
      scope(() => {
        const { packed, run } = layer.pack(layer.weights.map((place) => inputs[place]));
        return run(withWeights(layer, inputs, packed));
      }),
  };
}

/** Longer than any list of axes, pads or parts, and short enough for JavaScript's heap. */
const MAX_LIST = 1 << 16;

/** A short list that an input carries. The 2⁶³ − 1 that stands for "to the end" rounds, which does no harm. */
export function numbersIn(name: string, array: NDArray): number[] {
  const { address, type, layout } = array;
  if (layout.shape.length > 1 || layout.size > MAX_LIST) {
    throw new NdError("shape", `${name} must be a short list, got shape ${showShape(layout.shape)}`);
  }
  const step = (layout.strides[0] ?? 0) * type.bytes;
  const numbers: number[] = [];
  for (let index = 0; index < layout.size; index++) numbers.push(Number(readElement(type, address + index * step)));
  return numbers;
}

/** The one element of an input, with or without axes. */
export function numberIn(name: string, array: NDArray): number {
  if (array.size === 1) return Number(array.item());
  throw new NdError("shape", `${name} must be one number, got shape ${showShape(array.shape)}`);
}

export function integersIn(name: string, array: NDArray): number[] {
  if (array.type.kind === "float") throw new NdError("dtype", `${name} must be integers, got ${array.dtype}`);
  return numbersIn(name, array);
}

/** A list of integers that early opsets give as an attribute and later ones as an input. */
export function listOf(node: NodeContext, name: string, index: number): (inputs: Inputs) => number[] | undefined {
  if (node.hasInput(index)) return (inputs) => integersIn(name, inputs[index]);
  const list = node.attributes.integers(name);
  return () => list;
}

export function requiredListOf(node: NodeContext, name: string, index: number): (inputs: Inputs) => number[] {
  if (!node.hasInput(index) && !node.attributes.has(name)) throw new NdError("format", `${name} is missing`);
  return listOf(node, name, index) as (inputs: Inputs) => number[];
}

/** `a` as floats in which squares and sums have room: float16 as float32, and integers as float64. Call it in a scope. */
export function widened(a: NDArray): NDArray {
  return a.type.kind !== "float" ? a.astype("float64") : a.type.bytes < 4 ? a.astype("float32") : a;
}

/** ONNX keeps an input's dtype where NumPy widens it. Takes over `result`. */
export function castLike(model: NDArray, result: NDArray): NDArray {
  if (result.type === model.type) return result;
  using wide = result;
  return wide.astype(model.dtype);
}
