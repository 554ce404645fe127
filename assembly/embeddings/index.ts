// Training and searching embeddings.

export { inferDocuments } from "./infer";
export { deriveStream, fillWithNoise } from "./random";
export { roundsFor, trainRounds } from "./rounds";
export { buildKeepChances, buildSampler, selectWords } from "./sampling";
export { addDirection, findNearest } from "./search";
