// The flags that `train` and `train-documents` share, and the library's options that they stand for.
import { type Command, Option } from "commander";
import type { QueueTrainOptions } from "../cluster/train.js";
import { TOKENIZER_NAMES } from "../embeddings/corpus/tokenize.js";
import type { CommonTrainOptions } from "../embeddings/options.js";
import { DEFAULTS } from "../embeddings/training/settings.js";
import { parseNumber, threadsOption } from "./arguments.js";
import { jsonOption } from "./output.js";

export const QUEUE_FLAGS = { shards: "--shards", rounds: "--rounds", waitSeconds: "--wait-seconds" };

/** Each of these is a part of the option `subwords`, and implies it. */
interface SubwordFlags {
  minNgram?: number;
  maxNgram?: number;
  buckets?: number;
}

/** The same for the option `phrases`. */
interface PhraseFlags {
  phraseScoring?: string;
  phraseThreshold?: number;
  phraseMinCount?: number;
  phraseConnectors?: string[];
  phraseDelimiter?: string;
  phrasePasses?: number;
  phraseMaxPairs?: number;
}

export interface Flags
  extends CommonTrainOptions,
    SubwordFlags,
    PhraseFlags,
    Partial<Pick<QueueTrainOptions, "queue" | keyof typeof QUEUE_FLAGS>> {
  output: string;
  checkpoint?: string;
  resume?: string;
  from?: string;
  json?: boolean;
  threads?: unknown;
}

/** An option whose parts have flags of their own; nothing if none of those was given. */
function optionOf(name: string, parts: object): object {
  const given = Object.entries(parts).filter(([, value]) => value !== undefined);
  return given.length > 0 ? { [name]: Object.fromEntries(given) } : {};
}

export function optionsOf(flags: Flags): CommonTrainOptions {
  const { output: _output, json: _json, threads: _threads, minNgram: min, maxNgram: max, buckets, ...others } = flags;
  const {
    phraseScoring: scoring,
    phraseThreshold: threshold,
    phraseMinCount: minCount,
    phraseConnectors: connectors,
    phraseDelimiter: delimiter,
    phrasePasses: passes,
    phraseMaxPairs: maxPairs,
    ...plain
  } = others;
  return {
    ...plain,
    ...optionOf("subwords", { min, max, buckets }),
    ...optionOf("phrases", { scoring, threshold, minCount, connectors, delimiter, passes, maxPairs }),
  };
}

function parseList(list: string): string[] {
  return list.split(/\s*,\s*/);
}

/** Defaults are only described here: the library applies them, or those of the model to go on from. */
export function withTrainingOptions(
  command: Command,
  models: readonly string[],
  defaults: { epochs: string; rate: string },
): Command {
  const choice = (flags: string, text: string, choices: readonly string[]): Option =>
    new Option(flags, `${text} (default: ${choices[0]})`).choices(choices);
  const numeric = (flags: string, text: string, fallback: unknown): Option =>
    new Option(flags, `${text} (default: ${fallback})`).argParser(parseNumber);
  const window = numeric("--window <n>", 'context words on each side, or "all"', DEFAULTS.window);
  const options = [
    new Option(
      "-o, --output <file>",
      ".bin (word2vec binary), .txt or .vec (text), or .npz (the whole model)",
    ).makeOptionMandatory(),
    choice("--model <name>", "the architecture", models),
    choice("--loss <name>", "negative sampling or hierarchical softmax", ["negative", "hierarchical"]),
    numeric("--dim <n>", "the length of each vector", DEFAULTS.dim),
    window.argParser((text) => (text === "all" ? text : parseNumber(text))),
    numeric("--negatives <n>", "negative samples for each window", DEFAULTS.negatives),
    numeric("--sampling-exponent <x>", "the power of a word's count in drawing negatives", DEFAULTS.samplingExponent),
    numeric("--min-count <n>", "leave out rarer words", DEFAULTS.minCount),
    numeric("--sample <x>", "thin out words commoner than this share; 0 keeps all", DEFAULTS.sample),
    numeric("--epochs <n>", "passes over the corpus", defaults.epochs),
    numeric("--learning-rate <x>", "the rate at the start", defaults.rate),
    numeric("--seed <n>", "the seed of all random choices", DEFAULTS.seed),
    new Option("--deterministic", "give the same bytes on any number of threads"),
    choice("--tokenizer <name>", "how text is split into words", TOKENIZER_NAMES),
    new Option("--keep-case", "do not lower-case the text"),
    new Option("--phrases", "join words that go together, as new_york; each --phrase flag implies it"),
    choice("--phrase-scoring <name>", "how a pair of words is scored", ["default", "npmi"]),
    numeric("--phrase-threshold <x>", "join the pairs that score above this", "10; 0.5 for npmi"),
    numeric("--phrase-min-count <n>", "never join a rarer pair", 5),
    new Option("--phrase-connectors <list>", "words that may stand within a phrase, as in of,the").argParser(parseList),
    new Option("--phrase-delimiter <text>", "what stands between the words of a phrase (default: _)"),
    numeric("--phrase-passes <n>", "more passes make longer phrases", 1),
    numeric("--phrase-max-pairs <n>", "forget the rarest pairs beyond this many", 10_000_000),
    new Option("--encoding <name>", "the text's encoding (default: utf-8)"),
    new Option("--skip-invalid", "drop bytes that are not valid in the encoding, which are otherwise an error"),
    new Option("--extensions <list>", "take only such files from a folder, as in md,txt").argParser(parseList),
    new Option("--checkpoint <file>", "save the model to this .npz after each epoch, and when interrupted"),
    new Option("--resume <file>", "finish a checkpoint's run, on the same corpus"),
    new Option("--from <file>", "go on from a saved model, with new text and new words"),
    threadsOption(),
    jsonOption(),
  ];
  return options.reduce((built, option) => built.addOption(option), command);
}
