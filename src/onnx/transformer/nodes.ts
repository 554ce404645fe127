// What the nodes of attention have in common.
import { NdError } from "../../errors.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { Attributes } from "../attributes.js";
import type { Inputs, NodeContext, Work } from "../ops/operator.js";

/** Zero stands for the usual scale. */
export function scaleOf(attributes: Attributes): number | undefined {
  return attributes.float("scale", 0) || undefined;
}

/** For attributes that are supported only as zero. */
export function refuseFlags(attributes: Attributes, ...names: string[]): void {
  const set = names.filter((name) => attributes.flag(name));
  if (set.length > 0) throw new NdError("unsupported", `${set.join(" and ")} is not supported`);
}

/** `names` are those of the inputs from `first` on. */
export function refuseInputs(node: NodeContext, first: number, ...names: string[]): void {
  const present = names.filter((_, index) => node.hasInput(first + index));
  if (present.length > 0) throw new NdError("unsupported", `the input ${present.join(" and ")} is not supported`);
}

/** Likewise, for inputs that must be there although earlier ones need not. */
export function requireInputs(node: NodeContext, first: number, ...names: string[]): void {
  const absent = names.filter((_, index) => !node.hasInput(first + index));
  if (absent.length > 0) throw new NdError("format", `the input ${absent.join(" and ")} is missing`);
}

/** Whether the node has the two inputs from `first` on, which make sense only together. */
export function hasBoth(node: NodeContext, first: number, names: string): boolean {
  if (node.hasInput(first) === node.hasInput(first + 1)) return node.hasInput(first);
  throw new NdError("format", `${names} must be given together`);
}

/** `run` is called in a scope. A node that extends a cache does so in place, which no plan can record. */
export function attentionWork(node: NodeContext, hasCache: boolean, run: (inputs: Inputs) => NDArray[]): Work {
  const { outputCount } = node;
  return {
    isEager: hasCache,
    sharesResults: hasCache,
    run: (inputs) => scope(() => run(inputs).slice(0, outputCount)),
  };
}
