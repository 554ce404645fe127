// The entry point "ndwasm/search".
export type { Key } from "./keys.js";
export type { NearestOptions, Neighbour } from "./options.js";
export type { AddOptions, AddProgress } from "./progress.js";
export type { MetricName } from "./space.js";
export { type IndexOptions, type IndexSearchOptions, VectorIndex } from "./vector-index.js";
