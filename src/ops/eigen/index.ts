export { type EigResult, eig, eigvals } from "./eig.js";
