// Runs a definition for a session: keeps its programs, and hands their results to the caller.
import { NdError } from "../errors.js";
import { pauseIfDue } from "../io/pause.js";
import { EAGER, inMode } from "../ndarray/dispatch.js";
import { NDArray } from "../ndarray/ndarray.js";
import { scope, unscoped } from "../ndarray/scope.js";
import type { BufferCache, CacheStats } from "./buffer-cache.js";
import { type Datum, duplicate, Sequence } from "./datum.js";
import { Environment } from "./environment.js";
import { MeteredPool } from "./metered-pool.js";
import type { Node, Resumable, Value } from "./node.js";
import type { Profile } from "./profile.js";
import { Program, sharedBuffers } from "./program.js";
import type { RunValue } from "./signature.js";
import type { RunState } from "./stage.js";

/** The figures of one run. They count intermediates, never inputs, constants or outputs. */
export interface SessionStats extends CacheStats {
  /** Nodes that ran a kernel. Views, and arithmetic on constants and shapes, run none. */
  nodesRun: number;
  /** Kernels that wrote their result over an input. */
  nodesInPlace: number;
}

/** A program is made for each list of outputs that is asked for. */
const MAX_PROGRAMS = 16;

/** @internal Whether the elements stay as they are, whatever the program does. */
export function isUnchanging(array: NDArray): boolean {
  return array.isReadOnly && sharedBuffers.has(array.allocation);
}

/** The array's own memory, where it is packed in C order and nothing else has it, and otherwise a copy. */
function deliver(datum: Datum): RunValue {
  if (datum === null) return null;
  if (datum instanceof Sequence) return datum.items.map((item) => item.copy());
  const { allocation, address, type, layout } = datum;
  if (isUnchanging(datum)) return new NDArray(allocation.hold(), address, type, layout, "constant");
  return !datum.isView && !allocation.isShared && layout.order === "c" ? datum.asOwner() : datum.copy();
}

/** Runs each of the steps apart from the caller's scope, and from whatever the caller is recording. */
function* isolated(steps: Resumable<void>): Resumable<void> {
  try {
    while (!inMode(EAGER, () => unscoped(() => steps.next())).done) yield;
  } finally {
    steps.return();
  }
}

/** @internal It has one run at a time. `mayPause` says whether a run yields between its kernels. */
export class Runner {
  private readonly programs = new Map<string, Program>();

  constructor(
    private readonly nodes: Node[],
    private readonly cache: BufferCache,
    private readonly mayPause: boolean,
    private readonly report: (figures: SessionStats) => void,
  ) {}

  /** `key` stands for the list of outputs. */
  programFor(key: string, outputs: () => Value[]): Program {
    let program = this.programs.get(key);
    if (program === undefined) {
      if (this.programs.size === MAX_PROGRAMS) this.dispose();
      program = new Program({ nodes: this.nodes, outputs: outputs() }, true);
      this.programs.set(key, program);
    }
    return program;
  }

  /** The results belong to the scope in which the last step runs. */
  *run(program: Program, feeds: Environment, profile?: Profile): Resumable<RunValue[]> {
    try {
      return yield* this.attempt(program, feeds, profile);
    } catch (error) {
      if (!(error instanceof NdError && error.code === "out_of_memory")) throw error;
      // Idle buffers of other sizes may be all that stood in the way.
      using _ = this.cache.keepNothing();
      return yield* this.attempt(program, feeds, profile);
    }
  }

  dispose(): void {
    for (const program of this.programs.values()) program.dispose();
    this.programs.clear();
  }

  private *attempt(program: Program, feeds: Environment, profile: Profile | undefined): Resumable<RunValue[]> {
    const { mayPause } = this;
    const cache = new MeteredPool(this.cache);
    const isPauseDue = mayPause ? (): boolean => pauseIfDue() !== undefined : undefined;
    const state: RunState = {
      cache,
      isPauseDue,
      observe: profile?.observe.bind(profile),
      nodesRun: 0,
      nodesInPlace: 0,
    };
    const environment = new Environment();
    try {
      for (const [value, datum] of feeds.data) environment.set(value, duplicate(datum));
      yield* isolated(program.run(environment, state));
      return inMode(EAGER, () => scope(() => program.outputs.map((value) => deliver(environment.get(value)))));
    } finally {
      environment[Symbol.dispose]();
      this.report({ ...cache.stats(), nodesRun: state.nodesRun, nodesInPlace: state.nodesInPlace });
    }
  }
}
