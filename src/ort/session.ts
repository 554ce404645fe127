// onnxruntime's `InferenceSession`, over a graph and its session.
import { checkInteger } from "../checks.js";
import { NdError, show } from "../errors.js";
import { Session } from "../graph/session.js";
import type { Port, RunValue } from "../graph/signature.js";
import { checkSignal } from "../io/abort.js";
import { pauseIfDue } from "../io/pause.js";
import type { Source } from "../io/source.js";
import { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { loadOnnx } from "../onnx/index.js";
import type { TensorType } from "./data.js";
import {
  applyThreads,
  checkObject,
  checkProviders,
  externalSources,
  type InferenceOptions,
  type InferenceRunOptions,
  isBuffer,
} from "./options.js";
import type { Tensor } from "./tensor.js";
import { arrayOf, fillTensor, isTensor, tensorOf } from "./values.js";

/** Tensors by the names of a model's inputs or outputs. */
export type Tensors = { readonly [name: string]: Tensor };

/** The outputs to compute: their names, or for each name a tensor to fill or `null`. */
export type Fetches = readonly string[] | { readonly [name: string]: Tensor | null };

/** What a model declares of an input or output. An open axis has its name, or `""` if it has none. */
export type PortMetadata =
  | {
      readonly name: string;
      readonly isTensor: true;
      readonly type: TensorType;
      readonly shape: readonly (number | string)[];
    }
  | { readonly name: string; readonly isTensor: false };

type Targets = ReadonlyMap<string, Tensor | null>;

/** How often a run looks at its `terminate`. */
const POLL_MS = 10;

function metadataOf(
  { name, dtype, shape = [], isSequence }: Port,
  extents: Readonly<Record<string, number>>,
): PortMetadata {
  if (dtype === undefined || isSequence) return { name, isTensor: false };
  const known = shape.map((extent) =>
    typeof extent === "string" && Object.hasOwn(extents, extent) ? extents[extent] : extent,
  );
  return { name, isTensor: true, type: dtype as TensorType, shape: known.map((extent) => extent ?? "") };
}

/** Takes over a run's results. */
function deliver(results: Record<string, RunValue>, targets: Targets | undefined): Tensors {
  const entries = Object.entries(results);
  try {
    return Object.fromEntries(
      entries.map(([name, result]) => {
        if (!(result instanceof NDArray)) {
          throw new NdError("unsupported", `run: the output ${show(name)} is not a tensor; leave it out with fetches`);
        }
        const target = targets?.get(name);
        return [name, target ? fillTensor(name, target, result) : tensorOf(result)];
      }),
    );
  } finally {
    for (const [, result] of entries) {
      if (result instanceof NDArray) result.dispose();
      else for (const item of result ?? []) item.dispose();
    }
  }
}

function rangeOf(buffer: ArrayBufferLike, byteOffset: unknown, byteLength: unknown): Uint8Array {
  const start = checkInteger("create: byteOffset", byteOffset, 0, buffer.byteLength);
  const left = buffer.byteLength - start;
  return new Uint8Array(buffer, start, checkInteger("create: byteLength", byteLength ?? left, 0, left));
}

/** A loaded model. Make one with `InferenceSession.create`. */
export class InferenceSession {
  /** The inputs that a run must be fed. */
  readonly inputNames: readonly string[];
  /** The outputs that a run gives. */
  readonly outputNames: readonly string[];
  /** The type and shape of each input. */
  readonly inputMetadata: readonly PortMetadata[];
  /** The type and shape of each output. */
  readonly outputMetadata: readonly PortMetadata[];
  private readonly session: Session;
  /** The runs under way, which `release` waits for. */
  private readonly runs = new Set<Promise<unknown>>();
  private isReleased = false;

  private constructor(session: Session, { freeDimensionOverrides }: InferenceOptions) {
    const { inputs, outputs } = session;
    this.session = session;
    this.inputNames = inputs.map(({ name }) => name);
    this.outputNames = outputs.map(({ name }) => name);
    this.inputMetadata = inputs.map((port) => metadataOf(port, freeDimensionOverrides ?? {}));
    this.outputMetadata = outputs.map((port) => metadataOf(port, freeDimensionOverrides ?? {}));
  }

  /** Loads a model from its path, its URL or its bytes. */
  static create(model: string | Uint8Array | ArrayBufferLike, options?: InferenceOptions): Promise<InferenceSession>;
  /** Loads a model from a part of a buffer. */
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: InferenceOptions,
  ): Promise<InferenceSession>;
  static async create(model: unknown, ...rest: unknown[]): Promise<InferenceSession> {
    const isPart = isBuffer(model) && typeof rest[0] === "number";
    const source = isBuffer(model) ? (isPart ? rangeOf(model, rest[0], rest[1]) : new Uint8Array(model)) : model;
    const options = checkObject("create", rest[isPart ? 2 : 0] as InferenceOptions | undefined);
    checkProviders(options);
    const externalData = externalSources(options);
    applyThreads(options);
    using graph = await loadOnnx(source as Source, { externalData });
    return new InferenceSession(new Session(graph), options);
  }

  /** Computes all outputs. The inputs are read at the call, so their data may be reused at once. */
  run(feeds: Tensors, options?: InferenceRunOptions): Promise<Tensors>;
  /** Computes the outputs in `fetches`, and only what they need. */
  run(feeds: Tensors, fetches: Fetches, options?: InferenceRunOptions): Promise<Tensors>;
  async run(feeds: Tensors, second?: Fetches | InferenceRunOptions, third?: InferenceRunOptions): Promise<Tensors> {
    if (this.isReleased) throw new NdError("disposed", "run: the session can no longer be used: it was released");
    const targets = this.targetsIn(second);
    const options = (targets === undefined ? (second ?? third) : third) as InferenceRunOptions | undefined;
    const run = options === undefined ? this.compute(feeds, targets) : this.runUntilStopped(feeds, targets, options);
    this.runs.add(run);
    try {
      return await run;
    } finally {
      this.runs.delete(run);
    }
  }

  /** Frees the model, once the runs under way have ended. The tensors that it gave stay valid. */
  async release(): Promise<void> {
    this.isReleased = true;
    await Promise.allSettled(this.runs);
    this.session.dispose();
  }

  /** Has no effect. A `Session` has `profile`. */
  startProfiling(): void {}

  /** Has no effect. */
  endProfiling(): void {}

  /** The fetches that a run's second argument is, or undefined if it is the options. */
  private targetsIn(argument: unknown): Targets | undefined {
    if (Array.isArray(argument)) {
      if (argument.length === 0) throw new NdError("argument", "run: fetches must name at least one output");
      return new Map(argument.map((name) => [name, null]));
    }
    if (argument === undefined) return undefined;
    if (isTensor(argument)) throw new NdError("argument", "run: fetches must give each tensor under an output's name");
    const entries = Object.entries(checkObject("run", argument as object));
    const fetches = entries.filter(([name, value]) =>
      value === null ? this.outputNames.includes(name) : isTensor(value),
    );
    return fetches.length > 0 ? new Map(fetches as [string, Tensor | null][]) : undefined;
  }

  private async runUntilStopped(
    feeds: Tensors,
    targets: Targets | undefined,
    options: InferenceRunOptions,
  ): Promise<Tensors> {
    const { signal, activeLoraAdapters } = checkObject("run", options) as InferenceRunOptions & {
      activeLoraAdapters?: [];
    };
    if (activeLoraAdapters?.length) throw new NdError("unsupported", "run: LoRA adapters are not supported");
    const stop = new AbortController();
    const poll = (): void => {
      if (options.terminate) stop.abort(new Error("terminate was set"));
    };
    poll();
    const timer = setInterval(poll, POLL_MS);
    try {
      return await this.compute(
        feeds,
        targets,
        signal ? AbortSignal.any([checkSignal("run", signal) as AbortSignal, stop.signal]) : stop.signal,
      );
    } finally {
      clearInterval(timer);
    }
  }

  private async compute(feeds: Tensors, targets: Targets | undefined, signal?: AbortSignal): Promise<Tensors> {
    if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds) || isTensor(feeds)) {
      throw new NdError("argument", `run: feeds must be an object of tensors by name, got ${show(feeds)}`);
    }
    // The session takes what it needs of the arrays at the call.
    let running!: Promise<Record<string, RunValue>>;
    scope(() => {
      const inputs = new Map<string, NDArray>();
      for (const name of this.inputNames) if (feeds[name] !== undefined) inputs.set(name, arrayOf(name, feeds[name]));
      running = this.session.runAsync(inputs, { outputs: targets && [...targets.keys()], signal });
    });
    const tensors = deliver(await running, targets);
    // A loop of short runs would otherwise be one task, in which no timer fires and no finalizer frees an old cache.
    const pause = pauseIfDue();
    if (pause) await pause;
    return tensors;
  }
}

/** The names that onnxruntime gives to the types around a session. */
export declare namespace InferenceSession {
  type SessionOptions = InferenceOptions;
  type RunOptions = InferenceRunOptions;
  type FeedsType = Tensors;
  type FetchesType = Fetches;
  type ReturnType = Tensors;
  type OnnxValueMapType = Tensors;
  type NullableOnnxValueMapType = Exclude<Fetches, readonly string[]>;
  type ValueMetadata = PortMetadata;
  type TensorValueMetadata = Extract<PortMetadata, { isTensor: true }>;
  type NonTensorValueMetadata = Extract<PortMetadata, { isTensor: false }>;
  type ExecutionProviderConfig = NonNullable<InferenceOptions["executionProviders"]>[number];
}
