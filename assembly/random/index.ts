// Random numbers.
// @module random static=16384
export { randomKey } from "./bits";
export { randomIntegers, randomNormal, randomUniform } from "./fill";
export { randomDistinct, randomWeighted } from "./pick";
export { randomCorrelated, randomMultinomial, randomSample } from "./sample";
