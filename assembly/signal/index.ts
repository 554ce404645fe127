// Sliding products of vectors.
// @module signals relaxed
export { correlate } from "./correlate";
