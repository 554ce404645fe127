// Exact search of a table of vectors.
// @module search relaxed
export { addDirection, findNearest } from "./exact";
