// The table that a command works on: from a file of vectors, from a whole model, or from an index.
import { type Command, Option } from "commander";
import { isFastText } from "../embeddings/fasttext/header.js";
import { readFastText } from "../embeddings/fasttext/read.js";
import { holdsTable } from "../embeddings/files/npz.js";
import { checkTableOptions, readVectors } from "../embeddings/files/read.js";
import { loadModel, type Model } from "../embeddings/model.js";
import { hasDocuments } from "../embeddings/training/settings.js";
import type { WordVectors } from "../embeddings/vectors.js";
import { NdError } from "../errors.js";
import { openPlainZip } from "../io/contents.js";
import { readFrom } from "../io/input.js";
import { identify } from "../io/signatures.js";
import { isRereadable } from "../io/source.js";
import { isIndex, readIndex } from "../search/file/read.js";
import { VectorIndex } from "../search/vector-index.js";
import { parseNumber, sourceOf } from "./arguments.js";
import { warn } from "./output.js";

export function isModelPath(path: string): boolean {
  return /\.npz$/i.test(path);
}

/** An .npz is taken for a model unless it is a table, so that `loadModel` says what is wrong with any other. */
export async function holdsModel(path: string): Promise<boolean> {
  if (!isModelPath(path)) return false;
  return readFrom("loadModel", path, function* (cursor) {
    return (yield* identify(cursor)) !== "zip" || !holdsTable(yield* openPlainZip(cursor));
  });
}

export function wordsOption(): Option {
  return new Option("--words", "use the words of a model of documents");
}

/** How to read a file of word vectors. */
export interface VectorFlags {
  limit?: number;
  encoding?: string;
  skipInvalid?: boolean;
}

export function skipInvalidOption(): Option {
  return new Option("--skip-invalid", "drop word vectors whose key is not valid text, which are otherwise an error");
}

export function withVectorFlags(command: Command): Command {
  return command
    .option("--limit <n>", "read only the first n word vectors", parseNumber)
    .option("--encoding <name>", "the encoding of the file's text (default: utf-8)")
    .addOption(skipInvalidOption());
}

/** One of those flags that was given, for the message when the file turns out to be of another kind. */
export function givenVectorFlag({ limit, encoding, skipInvalid }: VectorFlags): string | undefined {
  if (limit !== undefined) return "--limit";
  if (encoding !== undefined) return "--encoding";
  return skipInvalid ? "--skip-invalid" : undefined;
}

/** The index at a path; undefined if something else is there, or if looking would use the source up. */
export async function openIndex(command: string, path: string): Promise<VectorIndex | undefined> {
  if (path === "-" || !(isModelPath(path) || (await isRereadable(path)))) return undefined;
  return readFrom(command, path, function* (cursor) {
    const zip = (yield* identify(cursor)) === "zip" ? yield* openPlainZip(cursor) : undefined;
    return zip && isIndex(zip) ? VectorIndex.holding(yield* readIndex(zip)) : undefined;
  });
}

/** A command ends with its process, so nothing here is disposed. */
export async function openVectors(
  path: string,
  flags: VectorFlags & { words?: boolean },
): Promise<{ vectors: WordVectors; model?: Model }> {
  if (await holdsModel(path)) {
    const stray = givenVectorFlag(flags);
    if (stray) throw new NdError("argument", `${stray} applies to a file of vectors, not to a model`);
    const model = await loadModel(path);
    return hasDocuments(model.settings) && !flags.words
      ? { vectors: model.documents, model }
      : { vectors: model.vectors };
  }
  const options = checkTableOptions("loadVectors", flags);
  const vectors = await readFrom("loadVectors", sourceOf(path), function* (cursor) {
    return (yield* isFastText(cursor))
      ? (yield* readFastText(cursor, options, false)).vectors
      : yield* readVectors(cursor, options);
  });
  vectors.report.warnings.forEach(warn);
  return { vectors };
}
