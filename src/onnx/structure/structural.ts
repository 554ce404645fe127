// What operators on subgraphs, sequences and optionals are made of.
import type { Datum } from "../../graph/datum.js";
import type { Body, Control } from "../../graph/node.js";
import { scope } from "../../ndarray/scope.js";
import type { Attributes } from "../attributes.js";
import type { Arity } from "../ops/operator.js";
import type { GraphProto } from "../schema.js";

export interface Subgraph {
  readonly body: Required<Body>;
  /** For the types that it declares. */
  readonly proto: Pick<GraphProto, "inputs" | "outputs">;
}

export interface StructuralContext {
  readonly attributes: Attributes;
  readonly opset: number;
  /** Without the values that its subgraphs take from outside, which follow them in a run. */
  readonly inputCount: number;
  readonly outputCount: number;
  /** One for each name in the operator's `subgraphs`. */
  readonly subgraphs: readonly Subgraph[];
}

export interface StructuralOperator extends Arity {
  readonly since: number;
  /** The attributes that hold them. */
  readonly subgraphs: readonly string[];
  build(node: StructuralContext): Omit<Control, "name">;
}

export type StructuralOperators = Readonly<Record<string, StructuralOperator>>;

type Evaluation = (inputs: readonly (Datum | undefined)[]) => Datum;

/** An operator of one result and no subgraph. Its function runs in a scope, and gives a handle of its own. */
export function onContainers(
  since: number,
  inputs: Arity["inputs"],
  build: (attributes: Attributes) => Evaluation,
): StructuralOperator {
  const stepsOf = (evaluate: Evaluation): Omit<Control, "name"> => ({
    *execute(data) {
      return [scope(() => evaluate(data))];
    },
  });
  return { since, inputs, maxOutputs: 1, subgraphs: [], build: ({ attributes }) => stepsOf(build(attributes)) };
}
