// Eigenvalues and eigenvectors of general matrices.
// @module eigen
export { decomposeMatrices } from "./eig";
