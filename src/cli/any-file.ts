// A file of any kind that the commands take, opened by what it holds.

import type { Command } from "commander";
import { checkInteger } from "../checks.js";
import { isVectorModel, readVectorFile, readZippedVectors } from "../embeddings/files/read.js";
import type { LoadedVectors } from "../embeddings/files/table.js";
import { blame } from "../graph/node.js";
import { holdsArrays, openPlainZip, visitContents, visitZip } from "../io/contents.js";
import type { Cursor } from "../io/cursor.js";
import { namesOf, noSuchMember } from "../io/entry.js";
import { readFrom } from "../io/input.js";
import type { Walk } from "../io/named.js";
import type { Reading } from "../io/reading.js";
import { identify } from "../io/signatures.js";
import { decodeModel, looksLikeModel, MAX_MODEL_BYTES, type ModelProto } from "../onnx/schema.js";
import { parseNumber, sourceOf } from "./arguments.js";

/** Which part of a file a command is to read. */
export interface Selection {
  member?: string;
  limit?: number;
}

/** What a command does with each family of file. A new family is a field here and a branch in `readAnyFile`. */
export interface Handlers<T> {
  /** `walk` visits only the selected member, if there is one. */
  arrays(walk: Walk): Reading<T>;
  /** Takes over `vectors`. */
  vectors(vectors: LoadedVectors): T;
  model?(model: ModelProto): T;
}

function selecting(cursor: Cursor, walk: Walk, { member, limit }: Selection): Walk {
  if (limit !== undefined) throw cursor.refused("argument", "holds arrays, and --limit is for word vectors");
  if (member === undefined) return walk;
  return function* (visit) {
    const names: string[] = [];
    const contents = yield* walk(function* (entry) {
      const own = namesOf(entry);
      names.push(...own);
      if (own.includes(member)) yield* visit({ ...entry, name: member, alias: undefined });
    });
    if (!names.includes(member)) throw noSuchMember(cursor, member, names);
    return contents;
  };
}

function* readModel<T>(cursor: Cursor, { model }: Handlers<T>, { limit }: Selection): Reading<T> {
  if (model === undefined) throw cursor.refused("unsupported", "is an ONNX model, which only inspect and run take");
  if (limit !== undefined) throw cursor.refused("argument", "is an ONNX model, and --limit is for word vectors");
  const bytes = yield* cursor.peek(MAX_MODEL_BYTES + 1);
  try {
    return model(decodeModel(bytes));
  } catch (cause) {
    throw blame(cursor.subject, cause);
  }
}

/** Word vectors have no signature, so they are what is left when no other family claims the file. */
export function readAnyFile<T>(command: string, file: string, selection: Selection, handlers: Handlers<T>): Promise<T> {
  const { member, limit } = selection;
  if (limit !== undefined) checkInteger(`${command}: --limit`, limit, 0);
  return readFrom(command, sourceOf(file), function* (cursor) {
    const kind = yield* identify(cursor);
    const zip = kind === "zip" ? yield* openPlainZip(cursor) : undefined;
    if (zip && (isVectorModel(zip) || !(yield* holdsArrays(zip)))) {
      return handlers.vectors(yield* readZippedVectors(zip, { member, limit }));
    }
    if (kind) {
      const sought = member === undefined ? undefined : new Set([member]);
      const walk: Walk = (visit) => (zip ? visitZip(zip, visit, sought) : visitContents(cursor, visit));
      return yield* handlers.arrays(selecting(cursor, walk, selection));
    }
    if (member !== undefined) throw noSuchMember(cursor, member, []);
    if (looksLikeModel(yield* cursor.peek(3))) return yield* readModel(cursor, handlers, selection);
    cursor.format = "file of arrays or of word vectors";
    return handlers.vectors(yield* readVectorFile(cursor, { limit }));
  });
}

/** Adds the options of a `Selection`. */
export function withSelection(command: Command): Command {
  return command
    .option("--member <name>", "read only this member of an archive")
    .option("--limit <n>", "read only the first n word vectors", parseNumber);
}
