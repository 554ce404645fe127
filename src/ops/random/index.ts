// The public names of this folder.
export type { IntegersOptions, NormalOptions, UniformOptions } from "./basic.js";
export type { ChoiceOf, ChoiceOptions } from "./choice.js";
export type { DistributionOptions, LocationOptions, RandomFloatDType, ScaleOptions } from "./distributions.js";
export { defaultRng, type RandomGenerator } from "./generator.js";
