export { WordVectors } from "./vectors.js";
