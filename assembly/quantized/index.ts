// Layers on quantized bytes. Arrays are packed and apart from each other, and images have their channels last. Sums are
// exact in int32, so no result depends on the method, the build or the thread count.
// @module quantized relaxed
export { combineBytes, lookUpBytes } from "./elementwise";
export { applyIntegerLayer, multiplyDynamically } from "./layer";
export { averageRuns, poolBytes } from "./pool";
export { quantize, quantizeBy } from "./quantize";
export { moveChannelsLast } from "./transpose";
export { packedIntegerBytes, packIntegerWeights } from "./weights";
