// The public names of this folder.
export {
  type ChoiceOptions,
  defaultRng,
  type IntegersOptions,
  type NormalOptions,
  type RandomGenerator,
  type UniformOptions,
} from "./generator.js";
