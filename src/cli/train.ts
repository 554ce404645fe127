// `ndwasm train` and `ndwasm train-documents`.
import { existsSync } from "node:fs";
import { Command } from "commander";
import { openInput } from "../embeddings/corpus/files.js";
import { canWriteKey, saveVectors, vectorFormatOf } from "../embeddings/files/write.js";
import type { Model } from "../embeddings/model.js";
import type { CommonTrainOptions } from "../embeddings/options.js";
import { DOCUMENT_TRAINING, fit, type TrainingKind, WORD_TRAINING } from "../embeddings/train.js";
import { DOCUMENT_MODELS, hasDocuments, WORD_MODELS } from "../embeddings/training/settings.js";
import type { Vocabulary } from "../embeddings/training/vocabulary.js";
import { NdError, show } from "../errors.js";
import { checkCanWrite } from "../io/sink.js";
import type { Source } from "../io/source.js";
import { examples, parseNumber, sourceOf } from "./arguments.js";
import { isModelPath } from "./open-vectors.js";
import { printable, report, warn } from "./output.js";
import { cannotWrite, checkIsNoInput, checkOutput, inputAt, isSameFile } from "./overwriting.js";
import { ProgressBar } from "./progress-bar.js";
import { exitBy, whenAskedToEnd } from "./signals.js";
import { type Flags, optionsOf, QUEUE_FLAGS, withTrainingOptions } from "./train-flags.js";
import { describeProgress } from "./train-progress.js";

/** Ctrl-C, SIGTERM or a hangup stops training at the next pause, so that a checkpoint can be written. */
async function trainInterruptibly(
  options: CommonTrainOptions,
  train: (options: CommonTrainOptions) => Promise<Model>,
): Promise<Model> {
  const signal = whenAskedToEnd();
  let hasTrained = false;
  try {
    using bar = new ProgressBar();
    return await train({
      ...options,
      signal,
      onProgress(progress) {
        hasTrained = progress.phase === "training";
        bar.show(() => describeProgress(progress));
      },
    });
  } catch (error) {
    if (!(error instanceof NdError && error.code === "aborted")) throw error;
    const advice =
      options.checkpoint && hasTrained ? `; go on with --resume ${printable(String(options.checkpoint))}` : "";
    process.stderr.write(`error: training was interrupted${advice}\n`);
    // Standard input may still be open, and would keep the process alive.
    return exitBy(signal.reason);
  }
}

/** A folder's files are inputs too, and an earlier run may have left its output among them. */
async function checkIsOutsideCorpus(
  kind: TrainingKind,
  output: string,
  corpus: Source[],
  extensions: unknown,
): Promise<void> {
  checkIsNoInput(output, corpus);
  if (!existsSync(output)) return;
  const input = await openInput(kind.caller, { files: corpus }, extensions);
  const files = "files" in input ? input.files.map(({ source }) => source) : [];
  if (inputAt(output, files) === undefined) return;
  const advice = "write outside that folder, or leave the file out with --extensions";
  throw cannotWrite(output, `it is also an input, as one of the files in a folder of the corpus; ${advice}`);
}

async function checkOutputs(kind: TrainingKind, corpus: Source[], flags: Flags): Promise<void> {
  const { output, checkpoint, resume, from, extensions } = flags;
  const earlier = [resume, from].filter((path) => path !== undefined);
  const checkOne = async (path: string, isModel: boolean): Promise<void> => {
    await checkIsOutsideCorpus(kind, path, corpus, extensions);
    // A later state of the same run loses nothing by replacing its checkpoint.
    if (isModel && resume !== undefined && isSameFile(path, resume)) await checkCanWrite(path);
    else await checkOutput(path, earlier);
  };
  await checkOne(output, isModelPath(output));
  if (checkpoint !== undefined) await checkOne(checkpoint, true);
}

/** The check of the keys, for when they are known. */
function checkOfKeys(output: string): (vocabulary: Vocabulary) => void {
  const format = isModelPath(output) ? undefined : vectorFormatOf(output);
  return ({ words, tags }) => {
    if (format === undefined) return;
    for (const key of (tags.size > 0 ? tags : words).keys()) {
      if (canWriteKey(key, format)) continue;
      throw cannotWrite(output, `word2vec ${format} cannot hold the key ${show(key)}; an .npz can`);
    }
  };
}

/** The code for a queue is loaded only for a run on one. */
async function fitterFor(flags: Flags): Promise<typeof fit> {
  if (flags.queue !== undefined) return (await import("../cluster/train.js")).fitOnQueue as typeof fit;
  const stray = Object.entries(QUEUE_FLAGS).find(([name]) => name in flags);
  if (stray) throw new NdError("argument", `train: ${stray[1]} applies only with --queue`);
  return fit;
}

async function run(kind: TrainingKind, paths: string[], flags: Flags): Promise<void> {
  const { output, json } = flags;
  const start = performance.now();
  const checkKeys = checkOfKeys(output);
  const corpus = { files: paths.map(sourceOf) };
  const fitter = await fitterFor(flags);
  await checkOutputs(kind, corpus.files, flags);
  using model = await trainInterruptibly(optionsOf(flags), (watched) => fitter(kind, corpus, watched, checkKeys));
  const vectors = hasDocuments(model.settings) ? model.documents : model.vectors;
  await (isModelPath(output) ? model.save(output) : saveVectors(output, vectors));

  const { size, dim } = vectors;
  const { losses, settings, invalidCharacters } = model;
  const { sharding } = model.state.corpus;
  const seconds = (performance.now() - start) / 1000;
  if (invalidCharacters > 0) warn(`invalid characters dropped from the corpus: ${invalidCharacters}`);
  if (losses.every((loss) => loss === 0)) {
    warn("nothing was learnt: too few words had a neighbour on their line to learn from");
  }
  report(json, { output, size, dim, seconds, losses, settings, sharding, invalidCharacters }, [
    `Wrote ${size} vectors of ${dim} dimensions to ${output} in ${seconds.toFixed(1)} s.`,
    `Loss in each epoch: ${losses.map((loss) => loss.toFixed(4)).join(" ")}`,
  ]);
}

export function trainCommand(): Command {
  const command = new Command("train")
    .description("train word or item vectors")
    .argument(
      "<corpus...>",
      "text files, plain, gzip or zip, with a sentence on each line; folders; or - for standard input",
    );
  return withTrainingOptions(command, WORD_MODELS, { epochs: "5", rate: "0.025; 0.05 for cbow with negatives" })
    .option("--subwords", "also learn character n-grams, so that a model saved as .npz has a vector for any word")
    .option("--min-ngram <n>", "the shortest n-gram; implies --subwords (default: 3)", parseNumber)
    .option("--max-ngram <n>", "the longest n-gram; implies --subwords (default: 6)", parseNumber)
    .option(
      "--buckets <n>",
      "how many rows the n-grams are hashed to; implies --subwords (default: 2000000)",
      parseNumber,
    )
    .option("--queue <url>", "have the work done by ndwasm worker, through this Redis server")
    .option("--shards <n>", "with --queue: jobs that can run at once (default: 6)", parseNumber)
    .option("--rounds <n>", "with --queue: merges in an epoch (default: 8, or more for a large corpus)", parseNumber)
    .option("--wait-seconds <n>", "with --queue: how long to go without Redis or a worker (default: 20)", parseNumber)
    .addHelpText(
      "after",
      examples(
        "ndwasm train corpus.txt -o vectors.bin",
        "ndwasm train baskets.txt -o items.vec --tokenizer whitespace --keep-case --window all",
        "ndwasm train wiki/ -o vectors.bin --deterministic --checkpoint run.npz",
        "ndwasm train wiki/ -o vectors.bin --resume run.npz --checkpoint run.npz",
        "ndwasm train wiki/ -o vectors.bin --queue redis://host:6379 --shards 6",
      ),
    )
    .action((paths: string[], flags: Flags) => run(WORD_TRAINING, paths, flags));
}

export function trainDocumentsCommand(): Command {
  const command = new Command("train-documents")
    .description("train a vector for each document")
    .argument("<documents...>", "folders with a document in each file; JSON Lines files; or - for standard input");
  return withTrainingOptions(command, DOCUMENT_MODELS, { epochs: "10", rate: "0.025" })
    .option("--train-words", "make dbow train word vectors too")
    .option("--tag-field <name>", "the JSON property that is the tag (default: tag)")
    .option("--text-field <name>", "the JSON property that is the text (default: text)")
    .addHelpText(
      "after",
      examples(
        "ndwasm train-documents notes/ --extensions md,txt -o notes.npz",
        "ndwasm train-documents posts.jsonl --tag-field id -o posts.npz",
      ),
    )
    .action((paths: string[], flags: Flags) => run(DOCUMENT_TRAINING, paths, flags));
}
