// ndwasm evaluate.
import { Command } from "commander";
import {
  type AnalogyScore,
  type Coverage,
  type EvaluateOptions,
  evaluateAnalogies,
  evaluateWordPairs,
} from "../embeddings/evaluate.js";
import { NdError } from "../errors.js";
import { examples, parseNumber, sourceOf, threadsOption } from "./arguments.js";
import { holdsModel, openVectors, skipInvalidOption } from "./open-vectors.js";
import { jsonOption, report } from "./output.js";

interface Flags extends EvaluateOptions {
  analogies?: string;
  pairs?: string;
  vectorsEncoding?: string;
  skipInvalid?: boolean;
  json?: boolean;
}

function showCoverage({ answered, skipped, skippedShare }: Coverage): string {
  return `${answered} answered, ${skipped} skipped (${(skippedShare * 100).toFixed(1)}%)`;
}

function showAnalogies(name: string, score: AnalogyScore): string {
  return `${name}: accuracy ${score.accuracy.toFixed(4)}; ${showCoverage(score)}`;
}

async function evaluate(path: string, flags: Flags): Promise<void> {
  const { limit, keepCase, encoding, vectorsEncoding, skipInvalid } = flags;
  const options = { limit, keepCase, encoding };
  if (!flags.analogies && !flags.pairs) throw new NdError("argument", "evaluate: give --analogies, --pairs or both");
  const isModel = await holdsModel(path);
  if (isModel && vectorsEncoding !== undefined) {
    throw new NdError("argument", "--vectors-encoding applies to a file of vectors, not to a model");
  }
  // Keys past the limit count as unknown, so they need not be read.
  const reading = { limit: isModel ? undefined : limit, encoding: vectorsEncoding, skipInvalid };
  const { vectors } = await openVectors(path, { ...reading, words: true });
  const analogies = flags.analogies ? await evaluateAnalogies(vectors, sourceOf(flags.analogies), options) : undefined;
  const pairs = flags.pairs ? await evaluateWordPairs(vectors, sourceOf(flags.pairs), options) : undefined;
  const lines: string[] = [];
  if (analogies) {
    lines.push(showAnalogies("Analogies", analogies));
    for (const section of analogies.sections) if (section.name) lines.push(showAnalogies(`  ${section.name}`, section));
  }
  if (pairs)
    lines.push(
      `Word pairs: Spearman ${pairs.spearman.toFixed(4)}, Pearson ${pairs.pearson.toFixed(4)}; ${showCoverage(pairs)}`,
    );
  report(flags.json, { analogies, pairs }, lines);
}

export function evaluateCommand(): Command {
  return new Command("evaluate")
    .description("score word vectors on analogies and word pairs, as gensim does")
    .argument("<vectors>", "a file of vectors, or a model (.npz)")
    .option("--analogies <file>", 'questions "a b c d", in sections headed ": name"')
    .option("--pairs <file>", "rows of two words and their similarity")
    .option("--limit <n>", "count only the first so many keys as known (default: 300000)", parseNumber)
    .option("--keep-case", "match words in their own case only")
    .option("--encoding <name>", "the encoding of the analogies and the pairs (default: utf-8)")
    .option("--vectors-encoding <name>", "the encoding of the word vectors' keys (default: utf-8)")
    .addOption(skipInvalidOption())
    .addOption(threadsOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("ndwasm evaluate vectors.bin --analogies questions-words.txt --pairs wordsim353.tsv"),
    )
    .action(evaluate);
}
