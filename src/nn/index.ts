// The entry point "ndwasm/nn".

export { type GeluOptions, gelu, relu, silu } from "./api/activations.js";
export type { PerAxis } from "./api/arguments.js";
export { type ConvOptions, type ConvTransposeOptions, conv, convTranspose } from "./api/convolutions.js";
export { type CrossEntropyOptions, crossEntropy } from "./api/cross-entropy.js";
export { type LayerNormOptions, layerNorm } from "./api/layer-norm.js";
export { type AveragePoolOptions, averagePool, type MaxPoolOptions, maxPool } from "./api/pools.js";
export { type ResizeOptions, resize } from "./api/resize.js";
