// An integer convolution leaves its channels last in memory. This lets the nodes between two of them do so too.

import type { Value } from "../../graph/node.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { PoolOptions } from "../../nn/pool.js";
import { isByteType } from "../../nn/quantize.js";
import {
  concatenateKeepingChannelsLast,
  hasChannelsLast,
  keepingChannelsLast,
} from "../../nn/quantized/channels-last.js";
import { maxPoolBytes } from "../../nn/quantized/pool.js";
import { poolOf } from "../ops/layers.js";
import { partsToJoin } from "../ops/movement.js";
import type { Work } from "../ops/operator.js";
import { type Draft, type DraftNode, rewrite, traitsOf } from "../passes/draft.js";

type Run = Work["run"];

const ELEMENTWISE = new Set(["Add", "Cast", "Div", "Mul", "PRelu", "Sub"]);

/** What the passes before this one call the nodes whose results may have their channels last. */
const OF_IMAGES = /ConvInteger|QLinear.*(Conv|Pool)|DequantizeLinear\+(Conv|.*Pool)/;

/** The values that follow from such a node. Any others are left as they are. */
const descendants = new WeakSet<Value>();

function elementwiseRun(run: Run): Run {
  return (inputs) => scope(() => keepingChannelsLast(inputs, (operands) => run(operands) as NDArray));
}

function concatenationRun(axis: number): Run {
  return (inputs) => scope(() => concatenateKeepingChannelsLast(partsToJoin(inputs), axis));
}

function maxPoolRun(run: Run, options: PoolOptions): Run {
  return (inputs) => {
    const [x] = inputs;
    return isByteType(x.type) && hasChannelsLast(x) ? scope(() => maxPoolBytes(x, options)) : run(inputs);
  };
}

export function keepChannelsLast(_draft: Draft, node: DraftNode): void {
  const { type, attributes, inputs, outputs } = node;
  if (!OF_IMAGES.test(type) && !inputs.some((value) => value && descendants.has(value))) return;
  for (const value of outputs) if (value) descendants.add(value);
  const work = traitsOf(node) as Work;
  const replace = (run: Run, kept = inputs): void => rewrite(node, type, kept, { ...work, run });
  // An activation's other inputs are constants that it has already read, or are absent.
  if (work.activation) replace(elementwiseRun(work.run), inputs.slice(0, 1));
  else if (ELEMENTWISE.has(type)) replace(elementwiseRun(work.run));
  else if (type === "Concat") replace(concatenationRun(attributes.integer("axis")));
  else if (type === "MaxPool" && outputs.length === 1) replace(maxPoolRun(work.run, poolOf(attributes)));
}
