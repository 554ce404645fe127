// The options of onnxruntime's sessions and runs. It ignores those that it does not know, and programs rely on that.
import { NdError, show } from "../errors.js";
import type { Source } from "../io/source.js";
import { configure } from "../runtime/runtime.js";
import { env } from "./env.js";

/** A file of weights: the location that the model gives, which is also its path or URL unless `data` is given. */
export type ExternalDataFile = string | { path: string; data: string | Blob | Uint8Array | ArrayBufferLike };

/** Options of `InferenceSession.create`. */
export interface InferenceOptions {
  /** If the list is not empty, it must have `"cpu"`, `"wasm"` or `"xnnpack"` in it. */
  executionProviders?: readonly (string | { readonly name: string; [option: string]: unknown })[];
  /** The files of weights, if they do not lie beside a model that is given by its path or URL. */
  externalData?: readonly ExternalDataFile[];
  /** The threads that all sessions share, if `env.wasm.numThreads` is not set. */
  intraOpNumThreads?: number;
  /** Extents for named axes, which the session's metadata then shows. */
  freeDimensionOverrides?: { readonly [name: string]: number };
  /** The others, such as `graphOptimizationLevel`, which have no effect. */
  [option: string]: unknown;
}

/** Options of an `InferenceSession`'s `run`. */
export interface InferenceRunOptions {
  /** Stops the run if it is true, or is set to true while the run goes on. */
  terminate?: boolean;
  /** Stops the run when it is aborted. onnxruntime has no such option. */
  signal?: AbortSignal;
  /** Has no effect. */
  tag?: string;
  /** Has no effect. */
  logSeverityLevel?: number;
  /** Has no effect. */
  logVerbosityLevel?: number;
  /** Has no effect. */
  extra?: Record<string, unknown>;
}

const CPU_PROVIDERS = ["cpu", "wasm", "xnnpack"];

/** @internal */
export function checkObject<T extends object>(caller: string, options: T | undefined): Partial<T> {
  if (options === undefined || (typeof options === "object" && options !== null)) return options ?? {};
  throw new NdError("argument", `${caller}: options must be an object, got ${show(options)}`);
}

function checkList<T>(name: string, list: readonly T[]): readonly T[] {
  if (Array.isArray(list)) return list;
  throw new NdError("argument", `create: ${name} must be a list, got ${show(list)}`);
}

/** @internal A program that asks for a GPU alone expects an error if there is none, and often falls back by itself. */
export function checkProviders({ executionProviders }: InferenceOptions): void {
  const providers = checkList("executionProviders", executionProviders ?? []);
  const names = providers.map((provider) => (typeof provider === "string" ? provider : provider?.name));
  if (names.length === 0 || names.some((name) => CPU_PROVIDERS.includes(name))) return;
  throw new NdError("unsupported", `create: ndwasm runs on the CPU; add "cpu" to executionProviders, ${show(names)}`);
}

/** @internal */
export function applyThreads({ intraOpNumThreads }: InferenceOptions): void {
  const threads = env.wasm.numThreads || intraOpNumThreads;
  if (threads) configure({ threads });
}

/** @internal Whether `value` is an `ArrayBuffer` or a `SharedArrayBuffer`, of any realm. */
export function isBuffer(value: unknown): value is ArrayBufferLike {
  return Object.prototype.toString.call(value).endsWith("ArrayBuffer]");
}

/** @internal The sources of `externalData` by location. "./name" and "name" are the same file. */
export function externalSources({ externalData }: InferenceOptions): Map<string, Source> {
  const sources = new Map<string, Source>();
  for (const file of checkList("externalData", externalData ?? [])) {
    const { path, data } = typeof file === "string" ? { path: file, data: file } : (file ?? {});
    if (typeof path !== "string" || data === undefined) {
      throw new NdError("argument", `create: externalData must list paths or { path, data }, got ${show(file)}`);
    }
    const name = path.replace(/^\.\//, "");
    const source = isBuffer(data) ? new Uint8Array(data) : data;
    sources.set(name, source).set(`./${name}`, source);
  }
  return sources;
}
