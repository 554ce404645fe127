// Rows on their way between the machines of a queue.
// @module shards
export { addChanges, addRows, quantizeRows } from "./rows";
