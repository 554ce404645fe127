// Approximate search: vectors in lists around centres, scanned by their signs and then ranked by bytes.
// @module lists relaxed
export { assignPoints, averagePoints } from "./centres";
export { moveEntry, writeEntry } from "./entries";
export { makePoints, measurePoint } from "./points";
export { searchLists } from "./query";
export { decodeRows, encodeRows } from "./rows";
