import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { EAGER, inMode } from "../ndarray/dispatch.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { Resource, scope, unscoped } from "../ndarray/scope.js";
import { engine } from "../runtime/runtime.js";
import { BufferCache, type CacheOptions, type CacheStats } from "./buffer-cache.js";
import type { Definition, Terminal } from "./definition.js";
import type { Graph } from "./graph.js";
import { Profile, type ProfileRow } from "./profile.js";
import { Program } from "./program.js";
import { RunnableGraph } from "./runnable.js";
import { checkFeeds, checkNamedAxes, type Feeds, missingInput, type Port } from "./signature.js";
import type { Environment, RunState } from "./stage.js";

/** Options of a `Session`. */
export interface SessionOptions extends CacheOptions {
  /** A cache to draw on, which the session does not own, so that several can share it. By default it has its own. */
  cache?: BufferCache;
}

/** Options of a session's `run`. */
export interface RunOptions {
  /** The outputs to compute, all by default. Only what they need is run, and only the inputs they need are required. */
  outputs?: readonly string[];
}

/** Options of a session's `profile`. */
export interface ProfileOptions extends RunOptions {
  /** A row for each kind of op, which is the default, or for each node. */
  by?: "op" | "node";
  /** How many runs to average, one by default. */
  runs?: number;
}

/** The figures of one run. They count intermediates, never inputs, constants or outputs. */
export interface SessionStats extends CacheStats {
  /** Nodes that ran a kernel. Views, and arithmetic on constants and shapes, run none. */
  nodesRun: number;
  /** Kernels that wrote their result over an input. */
  nodesInPlace: number;
}

/** A program is made for each list of outputs that is asked for. */
const MAX_PROGRAMS = 16;

function cacheFor(options: SessionOptions): BufferCache {
  const { cache, cacheBytes } = checkOptions("Session", options, ["cache", "cacheBytes"]);
  if (cache === undefined) return unscoped(() => new BufferCache({ cacheBytes }));
  if (!(cache instanceof BufferCache)) {
    throw new NdError("argument", `Session: cache must be a BufferCache, got ${show(cache)}`);
  }
  if (cacheBytes !== undefined) {
    throw new NdError("argument", "Session: give cache or cacheBytes, not both; a cache has its own cacheBytes");
  }
  cache.checkOpen("Session");
  return cache;
}

/** The arrays themselves where they are packed in C order in memory of their own, and otherwise copies. */
function deliver(arrays: readonly NDArray[]): NDArray[] {
  const seen = new Set<NDArray>();
  return arrays.map((array) => {
    const isOwn = !array.isView && !array.allocation.isShared && array.order === "c" && !seen.has(array);
    seen.add(array);
    return isOwn ? array : array.copy();
  });
}

/** Runs a graph, as it stood when the session was made. Each intermediate goes to a cache after its last reader. */
export class Session extends Resource {
  private readonly definition: Definition;
  private readonly inputs: readonly Port[];
  private readonly inputPlaces: ReadonlyMap<string, number>;
  private readonly outputs: readonly Terminal[];
  private readonly outputPlaces: ReadonlyMap<string, number>;
  private readonly cache: BufferCache;
  private readonly ownsCache: boolean;
  private readonly programs = new Map<string, Program>();
  private readonly ledger = engine().ledger;
  private figures: SessionStats = {
    hits: 0,
    misses: 0,
    evictions: 0,
    peakBytes: 0,
    cachedBytes: 0,
    nodesRun: 0,
    nodesInPlace: 0,
  };

  /** The session keeps what it needs of `graph`, which may be disposed first. */
  constructor(graph: Graph, options: SessionOptions = {}, ...extra: []) {
    checkNoMore("Session", extra);
    if (!(graph instanceof RunnableGraph))
      throw new NdError("argument", `Session: expected a Graph, got ${show(graph)}`);
    const definition = graph.definitionFor("Session");
    if (definition.outputs.size === 0) {
      throw new NdError("argument", "Session: the graph has no outputs; name one with output()");
    }
    const cache = cacheFor(options);
    super();
    this.definition = definition.hold();
    this.inputs = graph.inputs;
    this.inputPlaces = new Map(this.inputs.map(({ name }, place) => [name, place]));
    this.outputs = [...definition.outputs.values()];
    this.outputPlaces = new Map(this.outputs.map(({ port }, place) => [port.name, place]));
    this.cache = cache;
    this.ownsCache = cache !== options.cache;
  }

  /** The outputs by name: new arrays in C order, which belong to the caller. The inputs are never changed. */
  run(inputs: Feeds = {}, options: RunOptions = {}, ...extra: []): Record<string, NDArray> {
    checkNoMore("run", extra);
    const wanted = this.select("run", checkOptions("run", options, ["outputs"]).outputs);
    const results = this.execute("run", inputs, wanted);
    return Object.fromEntries(wanted.map(({ port }, index) => [port.name, results[index]]));
  }

  /** Runs the graph with a clock on each node, and gives the times, the longest first. */
  profile(inputs: Feeds = {}, options: ProfileOptions = {}, ...extra: []): ProfileRow[] {
    checkNoMore("profile", extra);
    const { outputs, by = "op", runs = 1 } = checkOptions("profile", options, ["outputs", "by", "runs"]);
    const wanted = this.select("profile", outputs);
    checkChoice("profile: by", by, ["op", "node"]);
    const profile = new Profile();
    for (let left = checkInteger("profile: runs", runs, 1); left > 0; left--) {
      profile.beginRun();
      for (const result of this.execute("profile", inputs, wanted, profile)) result.dispose();
    }
    return profile.rows(by);
  }

  /** The figures of the last run. */
  stats(...extra: []): SessionStats {
    checkNoMore("stats", extra);
    return { ...this.figures };
  }

  /** @internal */
  protected override release(): void {
    this.dropPrograms();
    if (this.ownsCache) this.cache.dispose();
    this.definition.letGo();
  }

  private select(caller: string, names: unknown): readonly Terminal[] {
    if (names === undefined) return this.outputs;
    if (!Array.isArray(names)) throw new NdError("argument", `${caller}: outputs must be a list, got ${show(names)}`);
    return Array.from(new Set(names), (name) => {
      const place = this.outputPlaces.get(name);
      if (place !== undefined) return this.outputs[place];
      const known = this.outputs.map(({ port }) => JSON.stringify(port.name)).join(", ");
      throw new NdError("argument", `${caller}: there is no output ${show(name)}; the outputs are ${known}`);
    });
  }

  private programFor(wanted: readonly Terminal[]): Program {
    const key = wanted === this.outputs ? "all" : wanted.map(({ port }) => this.outputPlaces.get(port.name)).join();
    let program = this.programs.get(key);
    if (program === undefined) {
      if (this.programs.size === MAX_PROGRAMS) this.dropPrograms();
      program = new Program({ nodes: this.definition.nodes, outputs: wanted.map(({ value }) => value) }, true);
      this.programs.set(key, program);
    }
    return program;
  }

  private dropPrograms(): void {
    for (const program of this.programs.values()) program.dispose();
    this.programs.clear();
  }

  /** Read-only views of the arrays that `program` reads. */
  private environmentFor(caller: string, program: Program, arrays: readonly (NDArray | undefined)[]): Environment {
    const environment: Environment = new Map();
    this.inputs.forEach((port, place) => {
      const { value } = this.definition.inputs.get(port.name) as Terminal;
      const array = arrays[place];
      if (!program.reads(value)) return;
      if (array === undefined) throw missingInput(caller, port, this.inputs);
      environment.set(value, array.view(array.layout, 0, true));
    });
    return environment;
  }

  private execute(caller: string, feeds: Feeds, wanted: readonly Terminal[], profile?: Profile): NDArray[] {
    if (this.released || !this.ledger.isOpen) {
      const reason = this.released ? "it was disposed" : "shutdown() dropped its memory";
      throw new NdError("disposed", `${caller}: the session can no longer be used: ${reason}`);
    }
    const { cache } = this;
    cache.checkOpen(caller);
    const arrays = checkFeeds(caller, this.inputs, this.inputPlaces, feeds);
    if (this.definition.namesBind) checkNamedAxes(caller, this.inputs, arrays);
    for (const array of arrays) array?.materialize();

    const attempt = (): NDArray[] => {
      const program = this.programFor(wanted);
      const state: RunState = { cache, observe: profile?.observe.bind(profile), nodesRun: 0, nodesInPlace: 0 };
      const meter = cache.startMeter();
      try {
        return scope(() => deliver(program.run(this.environmentFor(caller, program, arrays), state)));
      } finally {
        this.figures = { ...meter(), nodesRun: state.nodesRun, nodesInPlace: state.nodesInPlace };
      }
    };
    return inMode(EAGER, () => {
      try {
        return attempt();
      } catch (error) {
        if (!(error instanceof NdError && error.code === "out_of_memory")) throw error;
        // Idle buffers of other sizes may be all that stood in the way.
        return cache.keepingNothing(attempt);
      }
    });
  }
}
