// Vector and matrix products.
export { gemm, multiplyMatrices } from "./gemm";
