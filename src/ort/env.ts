// onnxruntime's `env`.

/** The settings of onnxruntime's WebAssembly backend. Only `numThreads` has an effect. */
export interface WebAssemblyFlags {
  /** The threads that all sessions share, the caller included, from the next `create` on. 0 leaves them as they are. */
  numThreads?: number;
  /** The others, such as `wasmPaths`, `simd` and `proxy`. */
  [flag: string]: unknown;
}

/** Settings for all sessions. */
export interface Env {
  /** Has no effect: nothing is logged. */
  logLevel?: "verbose" | "info" | "warning" | "error" | "fatal";
  /** `common` is the release of onnxruntime-common whose API this is. */
  readonly versions: { readonly common: string; readonly web?: string; readonly node?: string };
  /** Holds `numThreads`. */
  readonly wasm: WebAssemblyFlags;
  /** Has no effect. */
  readonly webgl: Record<string, unknown>;
  /** Has no effect. */
  readonly webgpu: Record<string, unknown>;
  /** The others, such as `debug`, which have no effect. */
  [flag: string]: unknown;
}

/** Settings for all sessions. */
export const env: Env = {
  logLevel: "warning",
  // A library that finds `web` here downloads that release's WebAssembly.
  versions: { common: "1.30.0" },
  wasm: {},
  webgl: {},
  webgpu: { profiling: {} },
};
