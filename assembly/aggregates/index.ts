// Batches of aggregates.
// @module aggregates
export { runBatch } from "./batch";
