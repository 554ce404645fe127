// Vector and matrix products.
// @module products
export { gemm, multiplyMatrices } from "./gemm";
