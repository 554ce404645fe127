// Distances between points.
// @module distances
export { pairDistances } from "./pairs";
