// The public names of this folder.

export type { FloatOptions, LocationOptions, ScaleOptions } from "./distributions.js";
export {
  type ChoiceOptions,
  defaultRng,
  type IntegersOptions,
  type NormalOptions,
  type RandomGenerator,
  type UniformOptions,
} from "./generator.js";
