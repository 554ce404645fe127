// Factorizations of matrices.
// @module linalg relaxed
export { factorMatrices } from "./factor";
export { crossVectors, dotVectors } from "./vectors";
