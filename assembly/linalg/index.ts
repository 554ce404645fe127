// Factorizations of matrices.
// @module linalg
export { factorMatrices } from "./factor";
