// The entry point "ndwasm/embeddings".

export type { Neighbour } from "../search/options.js";
export type { Documents, FieldOptions, TaggedDocument } from "./corpus/documents.js";
export type { Files } from "./corpus/files.js";
export type { Corpus } from "./corpus/sentences.js";
export type { Sentence, TextOptions } from "./corpus/tokenize.js";
export {
  type AnalogyReport,
  type AnalogyScore,
  type Coverage,
  type EvaluateOptions,
  evaluateAnalogies,
  evaluateWordPairs,
  type WordPairReport,
} from "./evaluate.js";
export { type ClassifyOptions, FastTextModel, type LoadFastTextOptions, loadFastText } from "./fasttext/model.js";
export * from "./files/index.js";
export { type InferOptions, loadModel, Model } from "./model.js";
export type { CommonTrainOptions, TrainDocumentsOptions, TrainOptions } from "./options.js";
export type { PhraseSettings } from "./phrases/settings.js";
export type { Prediction } from "./prediction.js";
export type { SubwordSettings } from "./subwords.js";
export { train, trainDocuments } from "./train.js";
export type { Progress } from "./training/progress.js";
export type { Settings } from "./training/settings.js";
export { type KeyOrVector, type Query, type SimilarOptions, type WeightedTerm, WordVectors } from "./vectors.js";
