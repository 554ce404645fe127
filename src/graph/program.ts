// A graph's nodes as a series of stages, each planned once for the layouts that it meets.
import { scope } from "../ndarray/scope.js";
import type { Allocation } from "../runtime/allocation.js";
import { asArray, type Datum, duplicate, release, share } from "./datum.js";
import { Environment } from "./environment.js";
import { Growth } from "./growth.js";
import {
  type Body,
  blame,
  type Control,
  isOperation,
  isTraceable,
  type Node,
  neededNodes,
  type Operation,
  type Resumable,
  resultsOf,
  type Value,
} from "./node.js";
import { type RunState, Stage, type StageContext } from "./stage.js";

/** Stages that are kept for one place in a program. The least recently used goes first. */
const MAX_STAGES = 32;

/** Buffers of operations that have `sharesResults`. Once an array shows an element of one, that element never changes. */
export const sharedBuffers: WeakSet<Allocation> = new WeakSet();

/**
 * Most graphs are one stage. A node that needs elements to go on, such as `nonzero` or a branch on an input, ends a
 * stage and runs eagerly, and the layouts of its results choose the next one. A program has one run at a time.
 */
export class Program implements StageContext {
  readonly outputs: readonly Value[];
  private readonly nodes: readonly Node[];
  private readonly delivered: ReadonlySet<Value>;
  /** The index of each value's last reader; for an output, the number of nodes. */
  private readonly lastReaders = new Map<Value | undefined, number>();
  /** By the index of their first node, the most recently used first. */
  private readonly stages = new Map<number, Stage[]>();
  private readonly bodies = new Map<Body, Program>();
  private readonly growth = new Growth();

  /** `isMain` unless the body is that of a branch or a loop. */
  constructor({ nodes, outputs }: Body, isMain: boolean) {
    this.nodes = neededNodes(nodes, outputs);
    this.outputs = outputs;
    this.delivered = new Set(isMain ? outputs : []);
    this.nodes.forEach(({ inputs }, index) => {
      for (const input of inputs) this.lastReaders.set(input, index);
    });
    for (const output of outputs) this.lastReaders.set(output, this.nodes.length);
  }

  reads(value: Value): boolean {
    return this.lastReaders.has(value);
  }

  isReadAfter(value: Value, index: number): boolean {
    return (this.lastReaders.get(value) ?? -1) > index;
  }

  isDelivered(value: Value): boolean {
    return this.delivered.has(value);
  }

  isWorthPlanning(node: Node): boolean {
    return isTraceable(node) && !this.growth.affects(node);
  }

  /** `environment` has the inputs, and is left with the outputs. Run it outside every scope. */
  *run(environment: Environment, state: RunState): Resumable<void> {
    const { nodes } = this;
    this.growth.beginRun(environment);
    for (let next = 0; next < nodes.length; next++) {
      let stage = this.cachedStage(next, environment);
      if (!stage && this.isWorthPlanning(nodes[next])) stage = yield* this.addStage(next, environment);
      if (stage) {
        yield* stage.run(environment, state);
        next = stage.end;
        this.expire(stage.reads, next - 1, environment);
        if (next === nodes.length) break;
      }
      const node = nodes[next];
      const { work } = node;
      const results = isOperation(work)
        ? runOperation(node, work, environment, state)
        : yield* this.runControl(node, work, environment, state);
      this.store(node, results, environment);
      this.expire(node.inputs, next, environment);
      this.expire(node.outputs, next, environment);
      if (state.isPauseDue?.()) yield;
    }
  }

  dispose(): void {
    for (const stage of [...this.stages.values()].flat()) stage.dispose();
    for (const body of this.bodies.values()) body.dispose();
  }

  private cachedStage(start: number, environment: Environment): Stage | undefined {
    const stages = this.stages.get(start);
    const found = stages?.findIndex((stage) => stage.fits(environment)) ?? -1;
    if (!stages || found < 0) return undefined;
    if (found > 0) stages.unshift(...stages.splice(found, 1));
    return stages[0];
  }

  private *addStage(start: number, environment: Environment): Resumable<Stage> {
    const stages = this.stages.get(start) ?? [];
    stages.unshift(yield* Stage.trace(this.nodes, start, environment, this));
    this.stages.set(start, stages);
    if (stages.length > MAX_STAGES) stages.pop()?.dispose();
    return stages[0];
  }

  /** Takes over the results of a node that ran eagerly. */
  private store({ outputs }: Node, results: readonly Datum[], environment: Environment): void {
    for (const [index, result] of results.entries()) {
      const value = outputs[index];
      if (value) {
        environment.set(value, result);
        this.growth.note(value, result);
      } else {
        release(result);
      }
    }
  }

  /** Frees those of `values` that nothing reads after the node at `index`. */
  private expire(values: readonly (Value | undefined)[], index: number, environment: Environment): void {
    for (const value of values) if (value && !this.isReadAfter(value, index)) environment.drop(value);
  }

  private *runControl(node: Node, work: Control, outer: Environment, state: RunState): Resumable<Datum[]> {
    const inputs = node.inputs.map((value) => value && outer.get(value));
    try {
      return yield* work.execute(inputs, (body, given) => this.runBody(body, given, node, outer, state));
    } catch (cause) {
      throw blame(node.label, cause);
    }
  }

  private *runBody(
    body: Body,
    given: readonly Datum[],
    node: Node,
    outer: Environment,
    state: RunState,
  ): Resumable<Datum[]> {
    const program = this.bodies.get(body) ?? new Program(body, false);
    this.bodies.set(body, program);
    using inner = new Environment();
    for (const value of node.inputs) {
      if (value && !value.constant && program.reads(value)) inner.set(value, share(outer.get(value)));
    }
    // These are never folded: they differ from one turn of a loop to the next, and each would need its own plan.
    for (const [index, value] of body.inputs?.entries() ?? []) inner.set(value, duplicate(given[index]));
    yield* program.run(inner, state);
    // Even a loop with an empty body can be stopped.
    if (state.isPauseDue?.()) yield;
    return body.outputs.map((value) => share(inner.get(value)));
  }
}

function runOperation(node: Node, work: Operation, environment: Environment, state: RunState): Datum[] {
  const arrays = node.inputs.map((value) => value && asArray(`${node.label}: each input`, environment.get(value)));
  return scope(() => {
    const start = state.observe ? performance.now() : 0;
    const results = resultsOf(node, work, arrays);
    state.observe?.([node], performance.now() - start, results[0]);
    state.nodesRun++;
    return results.map((result, index) => {
      if (arrays.includes(result) || results.indexOf(result) < index) return share(result);
      if (work.sharesResults && result?.isReadOnly) sharedBuffers.add(result.allocation);
      return result;
    });
  });
}
