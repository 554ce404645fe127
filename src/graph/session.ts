import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkSignal, throwIfAborted, untilAborted } from "../io/abort.js";
import { finish, finishNow } from "../io/reading.js";
import { EAGER, inMode } from "../ndarray/dispatch.js";
import { NDArray } from "../ndarray/ndarray.js";
import { Resource, scope, unscoped } from "../ndarray/scope.js";
import { engine } from "../runtime/runtime.js";
import { BufferCache, type CacheOptions } from "./buffer-cache.js";
import { type Datum, Sequence } from "./datum.js";
import type { Definition, Terminal } from "./definition.js";
import { Environment } from "./environment.js";
import type { Graph } from "./graph.js";
import type { Resumable, Value } from "./node.js";
import { Profile, type ProfileRow } from "./profile.js";
import type { Program } from "./program.js";
import { portsOf, RunnableGraph } from "./runnable.js";
import { isUnchanging, Runner, type SessionStats } from "./runner.js";
import { checkFeeds, checkNamedAxes, type Feeds, missingInput, type Port, type RunValue } from "./signature.js";

/** Options of a `Session`. */
export interface SessionOptions extends CacheOptions {
  /** A cache to draw on, which the session does not own, so that several can share it. By default it has its own. */
  cache?: BufferCache;
}

/** Options of a session's `run`. */
export interface RunOptions {
  /**
   * The outputs to compute, all by default, or values inside a loaded model. Only what they need is run, and only the
   * inputs they need are required.
   */
  outputs?: readonly string[];
}

/** Options of a session's `runAsync`. */
export interface AsyncRunOptions extends RunOptions {
  /** Stops the run, which then rejects with the code `"aborted"`. */
  signal?: AbortSignal;
}

/** Options of a session's `profile`. */
export interface ProfileOptions extends RunOptions {
  /** A row for each kind of op, which is the default, or for each node. */
  by?: "op" | "node";
  /** How many runs to average, one by default. */
  runs?: number;
}

/** The values that a run is asked for, by name. */
type Wanted = ReadonlyMap<string, Value>;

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

/** A run sees its inputs through read-only views. One that goes on after the call returns needs them as they are now. */
function datumOf(feed: RunValue, isSnapshot: boolean): Datum {
  const viewOf = (array: NDArray): NDArray => {
    array.materialize();
    using copy =
      isSnapshot && !isUnchanging(array) ? inMode(EAGER, () => array.copy({ order: array.order })) : undefined;
    const source = copy ?? array;
    return inMode(EAGER, () => source.view(source.layout, 0, true));
  };
  if (feed === null) return null;
  return unscoped(() => (feed instanceof NDArray ? viewOf(feed) : scope(() => Sequence.of(feed.map(viewOf)))));
}

function named<Outputs>(wanted: Wanted, results: readonly RunValue[]): Outputs {
  return Object.fromEntries(Array.from(wanted.keys(), (name, index) => [name, results[index]])) as Outputs;
}

/** Runs a graph, as it stood when the session was made. Each intermediate goes to a cache after its last reader. */
export class Session extends Resource {
  private readonly definition: Definition;
  private readonly inputTerminals: readonly Terminal[];
  private readonly inputPorts: readonly Port[];
  private readonly inputPlaces: ReadonlyMap<string, number>;
  private readonly outputTerminals: readonly Terminal[];
  private readonly allOutputs: Wanted;
  private readonly cache: BufferCache;
  private readonly ownsCache: boolean;
  private readonly runner: Runner;
  /** It has plans of its own, so that `run` can be called while it is paused. */
  private readonly asyncRunner: Runner;
  /** Settles once every call of `runAsync` so far has ended. */
  private queue: Promise<void> | undefined;
  /** The calls of `runAsync` that have not ended. */
  private waiting = 0;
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
    this.inputTerminals = [...definition.inputs.values()];
    this.inputPorts = graph.inputs;
    this.inputPlaces = new Map(this.inputPorts.map(({ name }, place) => [name, place]));
    this.outputTerminals = [...definition.outputs.values()];
    this.allOutputs = new Map(this.outputTerminals.map(({ port, value }) => [port.name, value]));
    this.cache = cache;
    this.ownsCache = cache !== options.cache;
    const report = (figures: SessionStats): void => {
      this.figures = figures;
    };
    this.runner = new Runner(definition.nodes, cache, false, report);
    this.asyncRunner = new Runner(definition.nodes, cache, true, report);
  }

  /** What a run must be fed. */
  get inputs(): Port[] {
    return portsOf(this.inputTerminals);
  }

  /** What a run gives. */
  get outputs(): Port[] {
    return portsOf(this.outputTerminals);
  }

  /**
   * The outputs by name: new arrays in C order, which belong to the caller. The inputs are never changed. Give
   * `Outputs` for a model that has a sequence or an optional among them.
   */
  run<Outputs extends Record<string, RunValue> = Record<string, NDArray>>(
    inputs: Feeds = {},
    options: RunOptions = {},
    ...extra: []
  ): NoInfer<Outputs> {
    checkNoMore("run", extra);
    const wanted = this.select("run", checkOptions("run", options, ["outputs"]).outputs);
    return named(wanted, this.runNow("run", inputs, wanted));
  }

  /**
   * As `run`, but the event loop has its turns meanwhile. It reads the inputs at the call. Calls on one session run one
   * after another, and their results belong to no scope.
   */
  async runAsync<Outputs extends Record<string, RunValue> = Record<string, NDArray>>(
    inputs: Feeds = {},
    options: AsyncRunOptions = {},
    ...extra: []
  ): Promise<NoInfer<Outputs>> {
    checkNoMore("runAsync", extra);
    const checked = checkOptions("runAsync", options, ["outputs", "signal"]);
    const signal = checkSignal("runAsync", checked.signal);
    const wanted = this.select("runAsync", checked.outputs);
    using feeds = new Environment();
    this.feed("runAsync", inputs, feeds, true);
    const earlier = this.waiting++ > 0 ? this.queue : undefined;
    let end!: (after: Promise<void> | undefined) => void;
    this.queue = new Promise((resolve) => (end = resolve));
    try {
      // Even with nothing to wait for, it must leave the caller's scope.
      await (earlier && untilAborted(earlier, signal));
      return named(wanted, await finish(this.runPausing(feeds, wanted, signal)));
    } finally {
      this.waiting--;
      // A run that was aborted while it waited ends before those ahead of it.
      end(earlier);
    }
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
      scope(() => void this.runNow("profile", inputs, wanted, profile));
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
    this.runner.dispose();
    this.asyncRunner.dispose();
    if (this.ownsCache) this.cache.dispose();
    this.definition.letGo();
  }

  private checkOpen(caller: string): void {
    if (this.released || !this.ledger.isOpen) {
      const reason = this.released ? "it was disposed" : "shutdown() dropped its memory";
      throw new NdError("disposed", `${caller}: the session can no longer be used: ${reason}`);
    }
    this.cache.checkOpen(caller);
  }

  private select(caller: string, names: unknown): Wanted {
    if (names === undefined) return this.allOutputs;
    if (!Array.isArray(names)) throw new NdError("argument", `${caller}: outputs must be a list, got ${show(names)}`);
    const entryOf = (name: string): [string, Value] => {
      const value = this.allOutputs.get(name) ?? this.definition.innerValue(caller, name);
      if (value) return [name, value];
      const known = Array.from(this.allOutputs.keys(), (output) => JSON.stringify(output)).join(", ");
      throw new NdError("argument", `${caller}: there is no output ${show(name)}; the outputs are ${known}`);
    };
    return new Map(Array.from(names, entryOf));
  }

  /** Checks the inputs, and puts them in `feeds`. */
  private feed(caller: string, inputs: Feeds, feeds: Environment, isSnapshot: boolean): void {
    this.checkOpen(caller);
    const given = checkFeeds(caller, this.inputPorts, this.inputPlaces, inputs);
    if (this.definition.namesBind) checkNamedAxes(caller, this.inputPorts, given);
    given.forEach((feed, place) => {
      if (feed !== undefined) feeds.set(this.inputTerminals[place].value, datumOf(feed, isSnapshot));
    });
  }

  private programFor(caller: string, runner: Runner, wanted: Wanted, feeds: Environment): Program {
    const key = wanted === this.allOutputs ? "all" : JSON.stringify([...wanted.keys()]);
    const program = runner.programFor(key, () => [...wanted.values()]);
    const missing = this.inputTerminals.find(({ value }) => !feeds.data.has(value) && program.reads(value));
    if (missing) throw missingInput(caller, missing.port, this.inputPorts);
    return program;
  }

  private runNow(caller: string, inputs: Feeds, wanted: Wanted, profile?: Profile): RunValue[] {
    using feeds = new Environment();
    this.feed(caller, inputs, feeds, false);
    return finishNow(this.runner.run(this.programFor(caller, this.runner, wanted, feeds), feeds, profile));
  }

  /** Anything may have happened during a pause, so it checks before each step. */
  private *runPausing(feeds: Environment, wanted: Wanted, signal: AbortSignal | undefined): Resumable<RunValue[]> {
    const check = (): void => {
      throwIfAborted("runAsync: the run", signal);
      this.checkOpen("runAsync");
    };
    check();
    const steps = this.asyncRunner.run(this.programFor("runAsync", this.asyncRunner, wanted, feeds), feeds);
    try {
      for (let step = steps.next(); ; step = steps.next()) {
        if (step.done) return step.value;
        yield;
        check();
      }
    } finally {
      steps.return([]);
    }
  }
}
