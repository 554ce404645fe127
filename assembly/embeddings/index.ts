// Training embeddings.
// @module training relaxed
export { inferDocuments } from "./infer";
export { deriveStream, fillWithNoise } from "./random";
export { roundsFor, trainRounds } from "./rounds";
export { buildKeepChances, buildSampler } from "./sampling";
export { selectWords } from "./select";
export { composeWords } from "./subwords";
