// A run of nodes, traced and planned for one set of input layouts.
import { sameNumbers } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Typed } from "../ndarray/op.js";
import { Allocation } from "../runtime/allocation.js";
import { type BufferPool, lendFrom } from "./buffer-cache.js";
import { type Datum, isFolded, markFolded } from "./datum.js";
import type { Environment } from "./environment.js";
import { Temporaries } from "./executor.js";
import { blame, type Node, type Resumable, type Value } from "./node.js";
import { NodeTracer, type TracedInput } from "./node-tracer.js";
import { NOT_TEMPORARY, type Plan, planTrace, type Step } from "./plan.js";
import { isConstant } from "./symbolic.js";
import type { Operand, Trace } from "./trace.js";

/** What a run shares among its stages. */
export interface RunState {
  readonly cache: BufferPool;
  /** Only in a run that may pause: whether it should, now. A yield goes through many generators, so it is asked first. */
  readonly isPauseDue?: () => boolean;
  /** Told of each kernel, with the nodes that it was for. */
  readonly observe?: (nodes: readonly Node[], milliseconds: number, result: Typed) => void;
  nodesRun: number;
  nodesInPlace: number;
}

/** How a stage's values are used outside it. */
export interface StageContext {
  /** Whether something after the node at `index` reads the value. */
  isReadAfter(value: Value, index: number): boolean;
  /** Whether the value goes to the session's caller. */
  isDelivered(value: Value): boolean;
  /** A stage ends before the first node for which this is false. */
  isWorthPlanning(node: Node): boolean;
}

function fits({ traced }: TracedInput, array: Datum): boolean {
  if (!(array instanceof NDArray)) return false;
  if (isFolded(traced) || isFolded(array)) return traced === array;
  const { shape, strides, order } = traced.layout;
  const { layout } = array;
  return (
    traced.type === array.type &&
    order === layout.order &&
    sameNumbers(shape, layout.shape) &&
    sameNumbers(strides, layout.strides)
  );
}

/** A buffer that outlives the stage. `isOwn` if it is just an output of the session, which the cache may not keep. */
interface Result {
  readonly buffer: number;
  readonly bytes: number;
  readonly isOwn: boolean;
}

export class Stage {
  /** The first node that it does not cover. Unless the nodes end there, that one needs elements, and runs eagerly. */
  readonly end: number;
  /** The values from earlier stages that it reads. */
  readonly reads: readonly Value[];
  private readonly inputs: readonly TracedInput[];
  private readonly outputs: { value: Value; operand: Operand; isOwn: boolean }[] = [];
  private readonly foldedOutputs: { value: Value; array: NDArray }[] = [];
  private readonly results = new Map<number, Result>();
  /** Holds the constants that the plan reads. */
  private readonly trace: Trace;
  private readonly addresses: number[];
  private readonly nodeOfCall: readonly Node[];
  private readonly plan: Plan;
  private readonly nodeCount: number;
  private readonly inPlaceCount: number;

  /** Covers as many of the nodes from `start` on as can be traced, for the arrays that `environment` has now. */
  static *trace(
    nodes: readonly Node[],
    start: number,
    environment: Environment,
    context: StageContext,
  ): Resumable<Stage> {
    using tracer = new NodeTracer(environment);
    let stage: Stage | undefined;
    try {
      let end = start;
      for (; end < nodes.length && context.isWorthPlanning(nodes[end]) && tracer.tryNode(nodes[end]); end++) yield;
      const made = nodes.slice(start, end).flatMap((node) => node.outputs.filter((value) => value !== undefined));
      const kept = made.filter((value) => context.isReadAfter(value, end - 1));
      stage = new Stage(tracer, end, kept, context);
      return stage;
    } finally {
      if (stage === undefined) tracer.trace.release();
    }
  }

  private constructor(tracer: NodeTracer, end: number, kept: readonly Value[], context: StageContext) {
    const { trace, inputs, arrays, nodeOfCall } = tracer;
    this.end = end;
    this.inputs = inputs;
    this.reads = inputs.map(({ value }) => value);
    const given = new Set(inputs.flatMap(({ buffer }) => buffer ?? []));
    for (const value of kept) this.addOutput(tracer, value, arrays.get(value) as NDArray, given, context);
    // This can add buffers, so it comes first: a constant that another trace met during a pause is entered again.
    const instructions = trace.instructions();
    this.addresses = trace.origins.map(({ allocation, offset }) => allocation.address + offset);
    this.trace = trace;
    this.nodeOfCall = nodeOfCall;
    const isTemporary = (buffer: number): boolean =>
      !isConstant(trace.origins[buffer]) && !given.has(buffer) && !this.results.has(buffer);
    const bytes = trace.origins.map(({ allocation }, buffer) =>
      isTemporary(buffer) ? allocation.bytes : NOT_TEMPORARY,
    );
    this.plan = planTrace(instructions, bytes);
    this.nodeCount = new Set(this.plan.steps.flatMap((step) => this.nodesOf(step))).size;
    this.inPlaceCount = this.plan.steps.filter((step) => step.inherits.length > 0).length;
  }

  fits(environment: Environment): boolean {
    return this.inputs.every((input) => fits(input, environment.get(input.value)));
  }

  /** Adds the stage's outputs to `environment`. */
  *run(environment: Environment, state: RunState): Resumable<void> {
    const { addresses } = this;
    const bases = new Map<number, Pick<NDArray, "allocation" | "address">>();
    for (const { value, buffer } of this.inputs) {
      if (buffer !== undefined) bases.set(buffer, environment.get(value) as NDArray);
    }
    const fresh: Allocation[] = [];
    const temporaries = new Temporaries(this.plan, addresses, state.cache);
    try {
      for (const { buffer, bytes, isOwn } of this.results.values()) {
        const allocation = isOwn ? Allocation.of(bytes) : lendFrom(state.cache, bytes);
        fresh.push(allocation);
        bases.set(buffer, { allocation, address: allocation.address });
      }
      for (const [buffer, { address }] of bases) addresses[buffer] = address;
      for (const step of this.plan.steps) {
        temporaries.acquireFor(step);
        const parts = state.isPauseDue ? step.task.parts?.(addresses, this.trace.calls) : undefined;
        if (parts) yield* this.launchInParts(step, state, parts);
        else this.launch(step, state);
        temporaries.releaseAfter(step);
        if (state.isPauseDue?.()) yield;
      }
      for (const { value, operand, isOwn } of this.outputs) {
        const { buffer, offset, type, layout } = operand;
        const { allocation, address } = bases.get(buffer) as NDArray;
        environment.set(
          value,
          new NDArray(allocation.hold(), address + offset, type, layout, isOwn ? "owner" : "view"),
        );
      }
    } finally {
      temporaries.releaseAll();
      for (const allocation of fresh) allocation.letGo();
    }
    for (const { value, array } of this.foldedOutputs) environment.set(value, array);
    state.nodesRun += this.nodeCount;
    state.nodesInPlace += this.inPlaceCount;
  }

  dispose(): void {
    this.trace.release();
    for (const { array } of this.foldedOutputs) array.dispose();
  }

  private addOutput(tracer: NodeTracer, value: Value, array: NDArray, given: Set<number>, context: StageContext): void {
    if (isConstant(array)) {
      const held = array.view(array.layout, 0, true);
      markFolded(held);
      this.foldedOutputs.push({ value, array: held });
      return;
    }
    const operand = tracer.trace.operandOf(array);
    const { buffer, type, layout } = operand;
    const bytes = array.allocation.bytes;
    const isWhole = layout.isPackedIn("c") && layout.size * type.bytes === bytes;
    const isOwn = isWhole && context.isDelivered(value) && !given.has(buffer) && !this.results.has(buffer);
    if (!given.has(buffer) && !this.results.has(buffer)) this.results.set(buffer, { buffer, bytes, isOwn });
    this.outputs.push({ value, operand, isOwn });
  }

  private nodesOf({ task }: Step): Node[] {
    return [...new Set(task.calls.map((index) => this.nodeOfCall[index]))];
  }

  /** Launches the step's task, or else `part` of it. */
  private launch(step: Step, { observe }: RunState, part?: () => void): void {
    const start = observe ? performance.now() : 0;
    try {
      if (part) part();
      else step.task.launch(this.addresses, this.trace.calls);
    } catch (cause) {
      throw blame(this.nodesOf(step)[0].label, cause);
    }
    observe?.(this.nodesOf(step), performance.now() - start, step.task.results[0]);
  }

  private *launchInParts(step: Step, state: RunState, parts: readonly (() => void)[]): Resumable<void> {
    for (const part of parts) {
      this.launch(step, state, part);
      yield;
    }
  }
}
