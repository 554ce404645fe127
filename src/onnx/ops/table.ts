// Every operator that is supported, except If and Identity, which are the graph's own structure.
import { activationOperators } from "./activations.js";
import { elementwiseOperators } from "./elementwise.js";
import { indexingOperators } from "./indexing.js";
import { layerOperators } from "./layers.js";
import { movementOperators } from "./movement.js";
import { normalizationOperators } from "./normalizations.js";
import type { Operator } from "./operator.js";
import { quantizedOperators } from "./quantized.js";
import { reductionOperators } from "./reductions.js";
import { sourceOperators } from "./sources.js";

/** The newest opset whose changes have been gone through. A later one may redefine any operator. */
export const LATEST_OPSET = 27;

const STRUCTURAL = ["If", "Identity"];

let table: Map<string, Operator> | undefined;

function operators(): Map<string, Operator> {
  const groups = [
    activationOperators,
    elementwiseOperators,
    indexingOperators,
    layerOperators,
    movementOperators,
    normalizationOperators,
    quantizedOperators,
    reductionOperators,
    sourceOperators,
  ];
  table ??= new Map(groups.flatMap((group) => Object.entries(group())));
  return table;
}

export function operatorFor(type: string): Operator {
  return operators().get(type) as Operator;
}

/** The first opset from which an operator is supported, or undefined if it is not. */
export function supportedSince(type: string): number | undefined {
  return STRUCTURAL.includes(type) ? 1 : operators().get(type)?.since;
}

export function supportedTypes(): string[] {
  return [...STRUCTURAL, ...operators().keys()].sort();
}
