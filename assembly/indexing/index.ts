// Gathers, scatters, masks and tilings.
// @module indexing
export { areWithin } from "./bounds";
export { accessIndexed } from "./indexed";
export { countTrue, listTrue } from "./nonzero";
export { tileMatrices } from "./tile";
