import { isRereadable } from "../io/source.js";
import { scope } from "../ndarray/scope.js";
import { CountedCorpus } from "./corpus/blocks.js";
import { type Corpus, feedOf } from "./corpus/sentences.js";
import { Tokenizer } from "./corpus/tokenize.js";
import { Model } from "./model.js";
import { divergedError, runEpochs } from "./training/epochs.js";
import { checkTrainOptions, type TrainOptions } from "./training/options.js";
import { Monitor } from "./training/progress.js";
import { createTables } from "./training/tables.js";
import { Trainer } from "./training/trainer.js";
import { chooseVocabulary } from "./training/vocabulary.js";
import { WordVectors } from "./vectors.js";

/** Trains word vectors on a corpus, on all threads. It yields as it goes, so a page stays responsive. */
export async function train(corpus: Corpus, options: TrainOptions = {}): Promise<Model> {
  const settings = checkTrainOptions(options);
  const monitor = new Monitor(settings.epochs, options.onProgress, options.signal);
  const feed = feedOf(corpus, new Tokenizer("train", options), options.encoding ?? "utf-8");
  const counted = await CountedCorpus.read(feed, await isRereadable(corpus), (words) => monitor.counted(words));
  const { vocabulary, rowOfId } = chooseVocabulary(counted.lexicon, settings.minCount);

  const tables = scope(() => createTables(vocabulary.counts.length, settings));
  using input = tables.input;
  using _output = tables.output;
  using trainer = scope(() => new Trainer(settings, vocabulary, tables, counted.words));
  const losses = await runEpochs(trainer, counted, rowOfId, settings, monitor);
  if (!(input.data as Float32Array).every(Number.isFinite)) throw divergedError(settings);
  return new Model(new WordVectors(vocabulary.rows, input.view(input.layout)), losses);
}
