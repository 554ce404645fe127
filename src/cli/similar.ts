// `ndwasm similar` and `ndwasm similarity`.
import { Command, Option } from "commander";
import { type TextOptions, TOKENIZER_NAMES } from "../embeddings/corpus/tokenize.js";
import { NdError } from "../errors.js";
import { scope } from "../ndarray/scope.js";
import { add, multiply } from "../ops/elementwise/index.js";
import type { NearestOptions, Neighbour } from "../search/options.js";
import type { VectorIndex } from "../search/vector-index.js";
import { examples, parseNumber, threadsOption } from "./arguments.js";
import {
  givenVectorFlag,
  openIndex,
  openVectors,
  type VectorFlags,
  withVectorFlags,
  wordsOption,
} from "./open-vectors.js";
import { jsonOption, report } from "./output.js";

interface SimilarFlags extends VectorFlags {
  negative?: string[];
  text?: string;
  tokenizer?: TextOptions["tokenizer"];
  k?: number;
  effort?: number;
  prefix?: string;
  words?: boolean;
  json?: boolean;
}

/** Searches near the sum of the keys' vectors, less those of the negative ones. */
function similarInIndex(index: VectorIndex, keys: string[], flags: SimilarFlags, options: NearestOptions): Neighbour[] {
  const { negative = [], text, words, effort } = flags;
  const stray = givenVectorFlag(flags) ?? (words ? "--words" : text === undefined ? undefined : "--text");
  if (stray) throw new NdError("argument", `similar: ${stray} is not for an index`);
  const own = new Set([...keys, ...negative]);
  const filter = (key: string): boolean => !own.has(key) && (options.filter?.(key) ?? true);
  return scope(() => {
    const terms = [...keys.map((key) => index.get(key)), ...negative.map((key) => multiply(index.get(key), -1))];
    const query = terms.reduce((sum, term) => add(sum, term));
    return index.search(query, { k: options.k, filter, effort });
  });
}

async function similarInTable(
  path: string,
  keys: string[],
  flags: SimilarFlags,
  options: NearestOptions,
): Promise<Neighbour[]> {
  const { negative = [], text, tokenizer, effort } = flags;
  if (effort !== undefined)
    throw new NdError("argument", "similar: --effort is for an index; other files are searched exactly");
  const { vectors, model } = await openVectors(path, flags);
  if (model && tokenizer) throw new NdError("argument", "similar: a model of documents keeps its own --tokenizer");
  const fromText = text === undefined ? [] : [model ? model.infer(text) : vectors.mean(text, { tokenizer })];
  return vectors.similar({ positive: [...keys, ...fromText], negative }, options);
}

async function similar(path: string, keys: string[], flags: SimilarFlags): Promise<void> {
  const { negative = [], text, tokenizer, k, prefix } = flags;
  if (keys.length + negative.length === 0 && text === undefined)
    throw new NdError("argument", "similar: give a key, or --text");
  if (tokenizer && text === undefined) throw new NdError("argument", "similar: --tokenizer is for --text");
  const options = { k, filter: prefix === undefined ? undefined : (key: string): boolean => key.startsWith(prefix) };
  using index = await openIndex("similar", path);
  const found = index ? similarInIndex(index, keys, flags, options) : await similarInTable(path, keys, flags, options);
  const width = found.reduce((widest, { key }) => Math.max(widest, key.length), 0);
  const lines = found.map(({ key, score }) => `${key.padEnd(width)}  ${score.toFixed(4)}`);
  report(flags.json, found, lines);
}

export function similarCommand(): Command {
  return withVectorFlags(new Command("similar"))
    .description("list the keys nearest to a key, an analogy or a text, by cosine or by an index's metric")
    .argument("<vectors>", "a file of vectors, a model (.npz or fastText's), or an index")
    .argument("[keys...]", "keys to be near")
    .option("--negative <keys...>", "keys to be far from")
    .option("--text <text>", "text to be near: the mean of its words, or its inferred vector in a model of documents")
    .addOption(new Option("--tokenizer <name>", "how to split --text, as in training").choices(TOKENIZER_NAMES))
    .option("-k, --k <n>", "how many to list (default: 10)", parseNumber)
    .option("--effort <x>", "in an index, more takes longer and misses fewer (default: 1)", parseNumber)
    .option("--prefix <text>", "list only keys that start with this")
    .addOption(wordsOption())
    .addOption(threadsOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "ndwasm similar vectors.bin king",
        "ndwasm similar vectors.bin king woman --negative man",
        "ndwasm similar index.npz king --effort 4",
        'ndwasm similar notes.npz --text "renewing a passport" -k 3',
      ),
    )
    .action(similar);
}

export function similarityCommand(): Command {
  return withVectorFlags(new Command("similarity"))
    .description("print the cosine of two keys")
    .argument("<vectors>", "a file of vectors, or a model (.npz)")
    .argument("<first>", "a key")
    .argument("<second>", "another key")
    .addOption(wordsOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("ndwasm similarity vectors.bin cat dog"))
    .action(async (path: string, first: string, second: string, flags: SimilarFlags) => {
      const score = (await openVectors(path, flags)).vectors.similarity(first, second);
      report(flags.json, { score }, [score.toFixed(4)]);
    });
}
