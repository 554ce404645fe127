// What callers can ask of training.
import type { Source } from "../io/source.js";
import type { FieldOptions } from "./corpus/documents.js";
import type { TextOptions } from "./corpus/tokenize.js";
import type { Model } from "./model.js";
import type { PhraseSettings } from "./phrases/settings.js";
import type { SubwordSettings } from "./subwords.js";
import type { Progress } from "./training/progress.js";
import type { Settings } from "./training/settings.js";

/** What `train` and `trainDocuments` have in common. */
export interface CommonTrainOptions
  extends TextOptions,
    Partial<Omit<Settings, "model" | "trainWords" | "subwords" | "phrases">> {
  /** Joins words that go together into one key, such as `new_york`. Defaults to false. */
  phrases?: boolean | Partial<PhraseSettings>;
  /** The corpus's encoding, as `TextDecoder` names it. Defaults to `"utf-8"`. */
  encoding?: string;
  /** Drops bytes that are not valid in the encoding, which are otherwise an error. See `Model.invalidCharacters`. */
  skipInvalid?: boolean;
  /** Only the files with these extensions, such as `["md", "txt"]`, are taken from a folder. Defaults to all. */
  extensions?: readonly string[];
  /** Called many times a second. */
  onProgress?: (progress: Progress) => void;
  /** Stops training promptly, with an `"aborted"` error. */
  signal?: AbortSignal;
  /** Where the model is saved after each epoch and when `signal` stops it: a path, or a function that takes the bytes. */
  checkpoint?: string | ((bytes: Uint8Array) => void | Promise<void>);
  /** A checkpoint whose run is to be finished, on the same corpus. Options default to its own, and may not differ. */
  resume?: Model | Source;
  /** A model to go on from, with new text and new words. It is copied, and options default to its own. */
  from?: Model | Source;
}

/** Options of `train`. */
export interface TrainOptions extends CommonTrainOptions {
  /** Defaults to `"skipgram"`. */
  model?: "skipgram" | "cbow";
  /** Makes each word the mean of itself and its character n-grams, so that words never seen have vectors too. */
  subwords?: boolean | Partial<SubwordSettings>;
}

/** Options of `trainDocuments`. */
export interface TrainDocumentsOptions extends CommonTrainOptions, FieldOptions {
  /** PV-DBOW, the default, predicts a document's words from its vector alone; PV-DM, from it and their context. */
  model?: "dbow" | "dm";
  /** Makes PV-DBOW train word vectors too, by skip-gram, which takes a few times as long. */
  trainWords?: boolean;
}
