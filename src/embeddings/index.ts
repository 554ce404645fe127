export * from "./files/index.js";
export { WordVectors } from "./vectors.js";
