// What the modules ask of JavaScript.

/** Throws, so it never returns. The catcher calls `recover`, which is why kernels need no error paths. */
export declare function fail(fault: i32, detail: f64): void;

/**
 * Starts the workers that the pool lacks, without waiting for them, and publishes the module with this key to them.
 * Returns false if they cannot have it.
 */
export declare function prepareWorkers(module: u32): bool;

/** On a worker, compiles and instantiates the module with this key, unless it has done so or the module is withdrawn. */
export declare function link(module: u32): void;

/** Runs one chunk in this thread's instance of the module with this key. */
export declare function runChunk(module: u32, task: usize, context: usize, chunk: u32): void;

/** A clock in milliseconds. */
export declare function now(): f64;
