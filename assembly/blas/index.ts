// Vector and matrix products.
// @module products relaxed
export { gemm, multiplyMatrices } from "./gemm";
