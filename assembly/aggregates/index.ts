// Batches of aggregates.
export { runBatch } from "./batch";
