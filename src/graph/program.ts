// A graph's nodes as a series of stages, each planned once for the layouts that it meets.
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { type Body, branchFor, isOperation, type Node, neededNodes, resultsOf, type Value } from "./node.js";
import { type Environment, isFolded, type RunState, Stage, type Surroundings } from "./stage.js";

/** Stages that are kept for one place in a program. The least recently used goes first. */
const MAX_STAGES = 32;

/** The same elements under a handle that can be disposed apart from `array`. */
export function handleOn(array: NDArray): NDArray {
  return isFolded(array) ? array : array.view(array.layout);
}

/**
 * Most graphs are one stage. A node that needs elements to go on, such as `nonzero` or a branch on an input, ends a
 * stage and runs eagerly, and the layouts of its results choose the next one.
 */
export class Program implements Surroundings {
  private readonly nodes: readonly Node[];
  private readonly outputs: readonly Value[];
  private readonly delivered: ReadonlySet<Value>;
  /** The index of each value's last reader; for an output, the number of nodes. */
  private readonly lastReaders = new Map<Value | undefined, number>();
  /** By the index of their first node, the most recently used first. */
  private readonly stages = new Map<number, Stage[]>();
  private readonly branches = new Map<Body, Program>();

  /** `isMain` unless the body is a branch. */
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

  /** Takes over the arrays of `environment`, and gives the outputs. Call it inside a scope. */
  run(environment: Environment, state: RunState): NDArray[] {
    const { nodes } = this;
    for (let next = 0; next < nodes.length; next++) {
      const stage = this.stageAt(next, environment);
      stage.run(environment, state);
      next = stage.end;
      this.expire(stage.reads, next - 1, environment);
      if (next === nodes.length) break;
      this.runEagerly(nodes[next], environment, state);
      this.expire([...nodes[next].inputs, ...nodes[next].outputs], next, environment);
    }
    return this.outputs.map((value) => value.constant ?? (environment.get(value) as NDArray));
  }

  dispose(): void {
    for (const stage of [...this.stages.values()].flat()) stage.dispose();
    for (const branch of this.branches.values()) branch.dispose();
  }

  private stageAt(start: number, environment: Environment): Stage {
    const stages = this.stages.get(start) ?? [];
    const found = stages.findIndex((stage) => stage.fits(environment));
    if (found === 0) return stages[0];
    stages.unshift(found < 0 ? Stage.trace(this.nodes, start, environment, this) : stages.splice(found, 1)[0]);
    this.stages.set(start, stages);
    if (stages.length > MAX_STAGES) stages.pop()?.dispose();
    return stages[0];
  }

  /** Frees those of `values` that nothing reads after the node at `index`. */
  private expire(values: readonly (Value | undefined)[], index: number, environment: Environment): void {
    for (const value of values) {
      const array = value && environment.get(value);
      if (array && !isFolded(array) && !this.isReadAfter(value, index)) array.dispose();
    }
  }

  private runEagerly(node: Node, environment: Environment, state: RunState): void {
    const { work, inputs, outputs } = node;
    const arrays = inputs.map((value) => value && (value.constant ?? environment.get(value)));
    const results = scope(() => {
      if (!isOperation(work)) return this.runBranch(node, work[branchFor(node, arrays[0] as NDArray)], arrays, state);
      const start = performance.now();
      const given = resultsOf(node, work, arrays);
      state.observe?.([node], performance.now() - start, given[0]);
      state.nodesRun++;
      return given.map((result) => (arrays.includes(result) ? handleOn(result) : result));
    });
    outputs.forEach((value, index) => {
      if (value) environment.set(value, results[index]);
    });
  }

  private runBranch(node: Node, body: Body, arrays: readonly (NDArray | undefined)[], state: RunState): NDArray[] {
    const branch = this.branches.get(body) ?? new Program(body, false);
    this.branches.set(body, branch);
    const captured: Environment = new Map();
    node.inputs.forEach((value, index) => {
      if (value && !value.constant) captured.set(value, handleOn(arrays[index] as NDArray));
    });
    return branch.run(captured, state).map(handleOn);
  }
}
