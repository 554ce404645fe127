// Vector and matrix products.
export { gemm } from "./gemm";
