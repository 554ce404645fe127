// What to run for a set of outputs, and when each value has had its last reader.
import type { NDArray } from "../ndarray/ndarray.js";
import { DependencyTracker } from "./dependency-tracker.js";
import { type Body, isOperation, type Node, neededNodes, type Operation, type Value } from "./node.js";

/** The slot of an absent input or an unwanted result, which is always empty. */
export const NO_SLOT = 0;

/** A node, with slots in place of its values. */
export interface Step {
  readonly node: Node;
  readonly work: Operation | readonly [Sequence, Sequence];
  readonly inputs: readonly number[];
  readonly outputs: readonly number[];
  /** The slots that nothing reads afterwards. */
  readonly expiring: readonly number[];
  /** Its results follow from constants and shapes alone, so they may be kept from run to run. */
  readonly isShapeArithmetic: boolean;
  /** One of its results goes to the caller. */
  readonly isFinal: boolean;
  /** The results that are kept, and what they were computed from: the inputs, or the one input's extents. */
  memo: { key: readonly unknown[]; results: readonly NDArray[] } | undefined;
  /** The dtype that an elementwise step gives for the dtypes that it last saw. */
  typing: { inputs: readonly unknown[]; result: unknown } | undefined;
}

export interface Sequence {
  readonly steps: readonly Step[];
  readonly outputs: readonly number[];
  /** The slots that its own steps fill and that are still full when it ends. */
  readonly remaining: readonly number[];
}

export class Plan {
  /** The array in each slot. Between runs, only constants and kept results mean anything. */
  readonly arrays: (NDArray | undefined)[] = [undefined];
  /** Whether a slot's array outlives the run, as a constant or a kept result does. */
  readonly isLasting: boolean[] = [true];
  readonly main: Sequence;
  private readonly slots = new Map<Value, number>();
  private readonly fromShapes = new Set<Value | undefined>();
  private readonly steps: Step[] = [];

  constructor(body: Body) {
    this.main = this.sequenceOf(body, true);
  }

  /** Undefined for a value that the outputs do not need. */
  find(value: Value): number | undefined {
    return this.slots.get(value);
  }

  dispose(): void {
    for (const step of this.steps) forget(step);
  }

  private slotOf(value: Value | undefined): number {
    if (value === undefined) return NO_SLOT;
    if (!this.slots.has(value)) {
      this.slots.set(value, this.arrays.length);
      this.arrays.push(value.constant);
      this.isLasting.push(value.constant !== undefined);
    }
    return this.slots.get(value) as number;
  }

  private sequenceOf(body: Body, isMain: boolean): Sequence {
    const nodes = neededNodes(body.nodes, body.outputs);
    const finals = new Set<Value | undefined>(isMain ? body.outputs : []);
    // Views need no tracking here: each holds its base's block, which returns to the cache with its last holder.
    const tracker = new DependencyTracker<Value, Node | Body>();
    const own = new Set<Value | undefined>(nodes.flatMap((node) => node.outputs));
    for (const node of nodes) {
      for (const value of [...node.inputs, ...node.outputs]) if (value && own.has(value)) tracker.add(value, [node]);
    }
    for (const value of body.outputs) if (own.has(value)) tracker.add(value, [body]);
    const freedBy = (reader: Node | Body): number[] => {
      tracker.markSatisfied(reader);
      return tracker.takeFree().map((value) => this.slotOf(value));
    };
    const steps = nodes.map((node) => {
      const isFinal = node.outputs.some((value) => value && finals.has(value));
      return this.stepOf(node, freedBy(node), isFinal);
    });
    return { steps, outputs: body.outputs.map((value) => this.slotOf(value)), remaining: freedBy(body) };
  }

  private stepOf(node: Node, expiring: number[], isFinal: boolean): Step {
    const { work, inputs, outputs } = node;
    const isShapeArithmetic =
      isOperation(work) &&
      (work.readsOnlyShape || inputs.every((value) => !value || value.constant || this.fromShapes.has(value)));
    if (isShapeArithmetic) for (const value of outputs) this.fromShapes.add(value);
    const step: Step = {
      node,
      work: isOperation(work) ? work : [this.sequenceOf(work[0], false), this.sequenceOf(work[1], false)],
      inputs: inputs.map((value) => this.slotOf(value)),
      outputs: outputs.map((value) => this.slotOf(value)),
      expiring,
      isShapeArithmetic: isShapeArithmetic && !isFinal,
      isFinal,
      memo: undefined,
      typing: undefined,
    };
    this.steps.push(step);
    return step;
  }
}

/** Drops the results that a step has kept. */
export function forget(step: Step): void {
  for (const result of step.memo?.results ?? []) result.dispose();
  step.memo = undefined;
}
