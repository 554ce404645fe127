// Sorting, searching and counting.
// @module ordering
export { argsortLines } from "./argsort";
export { partitionLines } from "./partition";
export { searchSorted } from "./search";
export { quantileLines, sortLines } from "./sort";
export { tally } from "./tally";
