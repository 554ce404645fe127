export type { Corpus } from "./corpus/sentences.js";
export type { Sentence, TextOptions } from "./corpus/tokenize.js";
export * from "./files/index.js";
export { Model } from "./model.js";
export { train } from "./train.js";
export type { TrainOptions } from "./training/options.js";
export type { Progress } from "./training/progress.js";
export { type KeyOrVector, type Neighbour, type Query, type SimilarOptions, WordVectors } from "./vectors.js";
