// Factorizations of matrices.
export { factorMatrices } from "./factor";
