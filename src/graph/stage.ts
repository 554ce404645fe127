// A run of nodes, traced and planned for one set of input layouts.
import { sameNumbers } from "../layout/layout.js";
import { inMode } from "../ndarray/dispatch.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Typed } from "../ndarray/op.js";
import { scope, unscoped } from "../ndarray/scope.js";
import { Allocation } from "../runtime/allocation.js";
import type { BufferCache } from "./buffer-cache.js";
import { execute, type Launcher } from "./executor.js";
import { blame, branchFor, isOperation, type Node, resultsOf, type Value } from "./node.js";
import { NOT_TEMPORARY, type Plan, planTrace, type Step } from "./plan.js";
import { isConstant, NEEDS_ELEMENTS, placeholder, SymbolicTracer } from "./symbolic.js";
import type { Operand, Trace } from "./trace.js";

/** The arrays of a run that have been computed and are still to be read. */
export type Environment = Map<Value, NDArray>;

/** What a run shares among its stages. */
export interface RunState {
  readonly cache: BufferCache;
  /** Told of each kernel, with the nodes that it was for. */
  readonly observe?: (nodes: readonly Node[], milliseconds: number, result: Typed) => void;
  nodesRun: number;
  nodesInPlace: number;
}

/** How a stage's values are used outside it. */
export interface Surroundings {
  /** Whether something after the node at `index` reads the value. */
  isReadAfter(value: Value, index: number): boolean;
  /** Whether the value goes to the session's caller. */
  isDelivered(value: Value): boolean;
}

/** Results that follow from constants and shapes alone. A stage owns them, and later stages fold them in turn. */
const folded = new WeakSet<NDArray>();

export function isFolded(array: NDArray): boolean {
  return folded.has(array);
}

interface Input {
  readonly value: Value;
  /** The folded array itself, or a placeholder. */
  readonly traced: NDArray;
  /** Of a placeholder. */
  readonly buffer: number | undefined;
}

function fits({ traced }: Input, array: NDArray): boolean {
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

/** Traces nodes one at a time. Use it inside a scope, and in its own mode. */
class NodeTracer extends SymbolicTracer {
  readonly inputs: Input[] = [];
  readonly arrays: Environment = new Map();
  /** For each call of the trace, the node that made it. */
  readonly makers: Node[] = [];

  constructor(private readonly environment: Environment) {
    super();
  }

  /** False, with nothing recorded, if the node needs elements that only a run has. */
  tryNode(node: Node): boolean {
    const { calls } = this.trace;
    const before = calls.length;
    try {
      this.traceNode(node);
      return true;
    } catch (error) {
      if (error !== NEEDS_ELEMENTS) throw error;
      calls.length = this.makers.length = before;
      return false;
    }
  }

  private arrayOf(value: Value): NDArray {
    let array = value.constant ?? this.arrays.get(value);
    if (array === undefined) {
      const given = this.environment.get(value) as NDArray;
      array = isFolded(given) ? given : placeholder(given);
      // A placeholder is the origin of its buffer, so the address of the array that it stands for is the buffer's.
      this.inputs.push({ value, traced: array, buffer: isFolded(given) ? undefined : this.trace.enter(array) });
      this.arrays.set(value, array);
    }
    return array;
  }

  private traceNode(node: Node): void {
    const { work, inputs, outputs } = node;
    let results: readonly NDArray[];
    if (isOperation(work)) {
      const arrays = inputs.map((value) => value && this.arrayOf(value));
      results = resultsOf(node, work, arrays);
      while (this.makers.length < this.trace.calls.length) this.makers.push(node);
    } else {
      const branch = work[branchFor(node, this.arrayOf(inputs[0] as Value))];
      for (const inner of branch.nodes) this.traceNode(inner);
      results = branch.outputs.map((value) => this.arrayOf(value));
    }
    outputs.forEach((value, index) => {
      if (value) this.arrays.set(value, results[index]);
    });
  }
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
  private readonly inputs: readonly Input[];
  private readonly outputs: { value: Value; operand: Operand; isOwn: boolean }[] = [];
  private readonly foldedOutputs: { value: Value; array: NDArray }[] = [];
  private readonly results = new Map<number, Result>();
  /** Holds the constants that the plan reads. */
  private readonly trace: Trace;
  private readonly addresses: number[];
  private readonly makers: readonly Node[];
  private readonly plan: Plan;
  private readonly nodeCount: number;
  private readonly inPlaceCount: number;

  /** Covers as many of the nodes from `start` on as can be traced, for the arrays that `environment` has now. */
  static trace(nodes: readonly Node[], start: number, environment: Environment, outside: Surroundings): Stage {
    const tracer = new NodeTracer(environment);
    let stage: Stage | undefined;
    try {
      scope(() => {
        let end = start;
        inMode({ tracer, tapes: [] }, () => {
          while (end < nodes.length && tracer.tryNode(nodes[end])) end++;
        });
        const made = nodes.slice(start, end).flatMap((node) => node.outputs.filter((value) => value !== undefined));
        const kept = made.filter((value) => outside.isReadAfter(value, end - 1));
        stage = unscoped(() => new Stage(tracer, end, kept, outside));
      });
    } finally {
      if (stage === undefined) tracer.trace.release();
    }
    return stage as Stage;
  }

  private constructor(tracer: NodeTracer, end: number, kept: readonly Value[], outside: Surroundings) {
    const { trace, inputs, arrays, makers } = tracer;
    this.end = end;
    this.inputs = inputs;
    const given = new Set(inputs.flatMap(({ buffer }) => buffer ?? []));
    for (const value of kept) this.addOutput(tracer, value, arrays.get(value) as NDArray, given, outside);
    this.addresses = trace.origins.map(({ allocation, offset }) => allocation.address + offset);
    this.trace = trace;
    this.makers = makers;
    const isTemporary = (buffer: number): boolean =>
      !isConstant(trace.origins[buffer]) && !given.has(buffer) && !this.results.has(buffer);
    const bytes = trace.origins.map(({ allocation }, buffer) =>
      isTemporary(buffer) ? allocation.bytes : NOT_TEMPORARY,
    );
    this.plan = planTrace(trace.instructions(), bytes);
    this.nodeCount = new Set(this.plan.steps.flatMap((step) => this.makersOf(step))).size;
    this.inPlaceCount = this.plan.steps.filter((step) => step.inherits.length > 0).length;
  }

  fits(environment: Environment): boolean {
    return this.inputs.every((input) => fits(input, environment.get(input.value) as NDArray));
  }

  /** The values from earlier stages that it reads. */
  get reads(): Value[] {
    return this.inputs.map(({ value }) => value);
  }

  /** Adds the stage's outputs to `environment`. Call it inside a scope. */
  run(environment: Environment, state: RunState): void {
    const { addresses } = this;
    const bases = new Map<number, Pick<NDArray, "allocation" | "address">>();
    for (const { value, buffer } of this.inputs) {
      if (buffer !== undefined) bases.set(buffer, environment.get(value) as NDArray);
    }
    const fresh: Allocation[] = [];
    try {
      for (const { buffer, bytes, isOwn } of this.results.values()) {
        const allocation = isOwn ? Allocation.of(bytes) : state.cache.lend(bytes);
        fresh.push(allocation);
        bases.set(buffer, { allocation, address: allocation.address });
      }
      for (const [buffer, { address }] of bases) addresses[buffer] = address;
      execute(this.plan, this.trace.calls, addresses, state.cache, this.launcher(state));
      for (const { value, operand, isOwn } of this.outputs) {
        const { buffer, offset, type, layout } = operand;
        const { allocation, address } = bases.get(buffer) as NDArray;
        environment.set(
          value,
          new NDArray(allocation.hold(), address + offset, type, layout, isOwn ? "owner" : "view"),
        );
      }
    } finally {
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

  private addOutput(tracer: NodeTracer, value: Value, array: NDArray, given: Set<number>, outside: Surroundings): void {
    if (isConstant(array)) {
      const held = array.view(array.layout, 0, true);
      folded.add(held);
      this.foldedOutputs.push({ value, array: held });
      return;
    }
    const operand = tracer.trace.operandOf(array);
    const { buffer, type, layout } = operand;
    const bytes = array.allocation.bytes;
    const isWhole = layout.isPackedIn("c") && layout.size * type.bytes === bytes;
    const isOwn = isWhole && outside.isDelivered(value) && !given.has(buffer) && !this.results.has(buffer);
    if (!given.has(buffer) && !this.results.has(buffer)) this.results.set(buffer, { buffer, bytes, isOwn });
    this.outputs.push({ value, operand, isOwn });
  }

  private makersOf({ task }: Step): Node[] {
    return [...new Set(task.calls.map((index) => this.makers[index]))];
  }

  private launcher({ observe }: RunState): Launcher {
    return (step, addresses, calls) => {
      const start = observe ? performance.now() : 0;
      try {
        step.task.launch(addresses, calls);
      } catch (cause) {
        throw blame(this.makersOf(step)[0].label, cause);
      }
      observe?.(this.makersOf(step), performance.now() - start, step.task.results[0]);
    };
  }
}
