// What the module asks of JavaScript.

/** Throws, so it never returns. The catcher calls `recover`, which is why kernels need no error paths. */
export declare function fail(fault: i32, detail: f64): void;

/** Starts the workers that the pool lacks, without waiting for them. */
export declare function hireWorkers(): void;

/** A clock in milliseconds. */
export declare function now(): f64;
