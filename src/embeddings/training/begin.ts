// The start of a run: afresh, from an earlier model, or from where a checkpoint stopped.

import { isRecord, unwrapBigInt } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import type { TextOptions, TextSettings } from "../corpus/tokenize.js";
import { checkSettings, defaultsFor, isSameOption, type Settings } from "./settings.js";
import { extendTables, type State, startOfEpoch } from "./state.js";
import { SubwordRows } from "./subword-rows.js";
import { extendTree, isSoundTree } from "./tree.js";
import { type CorpusCounts, extendVocabulary, isVocabularyOf, type Sharding } from "./vocabulary.js";

/** What an earlier model's tables and keys were made for. */
const BINDING = ["model", "loss", "dim", "trainWords", "subwords", "phrases", "tokenizer", "keepCase"];

function showOption(value: unknown): string {
  return isRecord(value) ? JSON.stringify(value) : show(value);
}

/** The options with their defaults, which are those of the earlier model if there is one. */
export function resolveOptions(
  caller: string,
  models: readonly Settings["model"][],
  options: Partial<Settings> & TextOptions,
  earlier: State | undefined,
  isResumed: boolean,
): { settings: Settings; text: Partial<TextSettings> } {
  const defaults = earlier
    ? { ...earlier.text, ...earlier.settings }
    : { ...defaultsFor(options.model ?? models[0], options.loss), tokenizer: undefined, keepCase: undefined };
  const chosen = Object.entries(defaults).map(([name, fallback]) => {
    const value = unwrapBigInt(options[name as keyof typeof options]);
    const differs = value !== undefined && !isSameOption(value, fallback);
    if (earlier && differs && (isResumed || BINDING.includes(name))) {
      throw new NdError(
        "argument",
        `${caller}: ${name} is ${showOption(value)}, but the model to go on from has ${showOption(fallback)}`,
      );
    }
    return [name, value === undefined ? fallback : value];
  });
  const { tokenizer, keepCase, rules, ...settings } = Object.fromEntries(chosen);
  return { settings: checkSettings(caller, settings, models), text: { tokenizer, keepCase, rules } };
}

function showBackend(sharding: Sharding | undefined): string {
  return sharding
    ? `on a queue, with ${show(sharding.shards)} shards and ${show(sharding.rounds)} rounds`
    : "on one machine";
}

/** A state with tables of its own. `earlier` is left as it is. */
export function* beginRun(
  caller: string,
  settings: Settings,
  text: State["text"],
  counted: CorpusCounts,
  earlier: State | undefined,
  isResumed: boolean,
): Reading<State> {
  const corpus = { words: counted.words, checksum: counted.checksum, sharding: counted.sharding };
  const losses = [...(earlier?.losses ?? [])];
  if (earlier && isResumed) {
    const { vocabulary, position } = earlier;
    const [was, is] = [earlier.corpus.sharding, corpus.sharding].map(showBackend);
    if (was !== is) throw new NdError("argument", `${caller}: the checkpoint's run is ${was}, and this one is ${is}`);
    const isSame = corpus.words === earlier.corpus.words && corpus.checksum === earlier.corpus.checksum;
    if (!isSame || !(yield* isVocabularyOf(vocabulary, counted, settings.minCount))) {
      const sizes = `it had ${earlier.corpus.words} words and this has ${corpus.words}`;
      throw new NdError(
        "argument",
        `${caller}: the checkpoint is of another corpus: ${sizes}; to train on new text, use from`,
      );
    }
    const tables = yield* extendTables(caller, earlier.tables, earlier);
    return { ...earlier, text, tables, losses, position: { ...position } };
  }
  const vocabulary = yield* extendVocabulary(caller, earlier?.vocabulary, counted, settings.minCount);
  const tree = settings.loss === "hierarchical" ? extendTree(earlier?.tree, vocabulary.counts) : undefined;
  if (tree && !isSoundTree(tree)) {
    throw new NdError(
      "limit",
      `${caller}: the vocabulary has grown too many times for hierarchical softmax; train afresh`,
    );
  }
  const subwords = settings.subwords ? yield* SubwordRows.of(vocabulary.words, settings.subwords) : undefined;
  const tables = yield* extendTables(caller, earlier?.tables, { settings, vocabulary, subwords });
  return { settings, text, vocabulary, tree, subwords, tables, losses, corpus, position: startOfEpoch(0) };
}
