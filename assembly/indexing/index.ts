// Gathers, scatters and masks.
// @module indexing
export { accessIndexed } from "./indexed";
export { countTrue, listTrue } from "./nonzero";
