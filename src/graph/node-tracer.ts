// Records what a run of nodes would do, by calling them on arrays without elements.
import { inMode } from "../ndarray/dispatch.js";
import { NDArray } from "../ndarray/ndarray.js";
import { scope, unscoped } from "../ndarray/scope.js";
import { isFolded } from "./datum.js";
import type { Environment } from "./environment.js";
import { blame, isOperation, isTraceable, type Node, resultsOf, type Value } from "./node.js";
import { NEEDS_ELEMENTS, placeholder, SymbolicTracer } from "./symbolic.js";

/** A value that comes from before the traced nodes. */
export interface TracedInput {
  readonly value: Value;
  /** The folded array itself, or a placeholder. */
  readonly traced: NDArray;
  /** Of a placeholder. */
  readonly buffer: number | undefined;
}

export class NodeTracer extends SymbolicTracer {
  readonly inputs: TracedInput[] = [];
  readonly arrays = new Map<Value, NDArray>();
  /** For each call of the trace, the node that made it. */
  readonly nodeOfCall: Node[] = [];
  private readonly handles: NDArray[] = [];

  constructor(private readonly environment: Environment) {
    super();
  }

  /** False, with nothing recorded, if the node needs elements that only a run has. The trace must then end. */
  tryNode(node: Node): boolean {
    const { calls } = this.trace;
    const [callCount, inputCount] = [calls.length, this.inputs.length];
    try {
      inMode({ tracer: this, tapes: [] }, () => scope(() => this.traceNode(node)));
      return true;
    } catch (error) {
      if (error !== NEEDS_ELEMENTS) throw error;
      calls.length = this.nodeOfCall.length = callCount;
      this.inputs.length = inputCount;
      return false;
    }
  }

  /** The trace goes on holding its buffers. */
  [Symbol.dispose](): void {
    for (const handle of this.handles) handle.dispose();
  }

  private hold(create: () => NDArray): NDArray {
    const handle = unscoped(create);
    this.handles.push(handle);
    return handle;
  }

  private arrayOf(value: Value): NDArray {
    const known = value.constant ?? this.arrays.get(value);
    if (known) return known;
    const given = this.environment.get(value);
    if (!(given instanceof NDArray)) throw NEEDS_ELEMENTS;
    const traced = isFolded(given) ? given : this.hold(() => placeholder(given));
    // A placeholder is the origin of its buffer, so the address of the array that it stands for is the buffer's.
    this.inputs.push({ value, traced, buffer: isFolded(given) ? undefined : this.trace.enter(traced) });
    this.arrays.set(value, traced);
    return traced;
  }

  private traceNode(node: Node): void {
    if (!isTraceable(node)) throw NEEDS_ELEMENTS;
    const results = this.resultsOf(node);
    node.outputs.forEach((value, index) => {
      if (value === undefined) return;
      const handle = this.hold(() => results[index].view(results[index].layout));
      this.arrays.set(value, handle);
    });
  }

  private resultsOf(node: Node): readonly NDArray[] {
    const { work, inputs } = node;
    if (isOperation(work)) {
      const arrays = inputs.map((value) => value && this.arrayOf(value));
      const results = resultsOf(node, work, arrays);
      while (this.nodeOfCall.length < this.trace.calls.length) this.nodeOfCall.push(node);
      return results;
    }
    try {
      const branch = (work.choose as NonNullable<typeof work.choose>)(this.arrayOf(inputs[0] as Value));
      for (const inner of branch.nodes) this.traceNode(inner);
      return branch.outputs.map((value) => this.arrayOf(value));
    } catch (cause) {
      throw blame(node.label, cause);
    }
  }
}
