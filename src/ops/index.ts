// Every function of arrays that is the same at each call. The package exports them, and a graph has them as methods.

export type { ShapeLike } from "./arguments.js";
export * from "./calculus/index.js";
export * from "./complex/index.js";
export * from "./create/index.js";
export * from "./eigen/index.js";
export * from "./elementwise/index.js";
export * from "./fft/index.js";
export * from "./linalg/index.js";
export * from "./maths/index.js";
export * from "./order/index.js";
export * from "./polynomial/index.js";
export * from "./reduce/index.js";
export * from "./shape/index.js";
export * from "./signal/index.js";
export * from "./statistics/index.js";
