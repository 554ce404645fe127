// Random numbers.
// @module random
export { randomKey } from "./bits";
export { randomIntegers, randomNormal, randomUniform } from "./fill";
export { randomDistinct, randomWeighted } from "./pick";
