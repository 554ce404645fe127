// A file of any kind that the commands take, opened by what it holds.

import type { Command } from "commander";
import { checkInteger } from "../checks.js";
import { isFastText } from "../embeddings/fasttext/header.js";
import { readFastText } from "../embeddings/fasttext/read.js";
import { isSavedTable } from "../embeddings/files/npz.js";
import { isVectorModel, readVectorFile, readZippedVectors } from "../embeddings/files/read.js";
import type { LoadedVectors } from "../embeddings/files/table.js";
import { blame } from "../graph/node.js";
import { holdsArrays, openPlainZip, visitContents, visitZip } from "../io/contents.js";
import { readTable } from "../io/csv/load.js";
import { checkSettings } from "../io/csv/options.js";
import type { Table } from "../io/csv/table.js";
import type { Cursor } from "../io/cursor.js";
import { namesOf, noSuchMember } from "../io/entry.js";
import { readFrom } from "../io/input.js";
import type { Walk } from "../io/named.js";
import { type Reading, wait } from "../io/reading.js";
import { identify } from "../io/signatures.js";
import { decodeModel, looksLikeModel, MAX_MODEL_BYTES, type ModelProto } from "../onnx/schema.js";
import { isIndex, readIndex } from "../search/file/read.js";
import { VectorIndex } from "../search/vector-index.js";
import { sourceOf } from "./arguments.js";
import { givenVectorFlag, type VectorFlags, withVectorFlags } from "./open-vectors.js";
import { givenTableFlag, looksLikeTable, type TableFlags, tableOptionsOf, withTableFlags } from "./tables.js";

/** Which part of a file a command is to read. */
export interface Selection extends VectorFlags, TableFlags {
  member?: string;
}

/** What a command does with each family of file. A new family is a field here and a branch in `readAnyFile`. */
export interface Handlers<T> {
  /** `walk` visits only the selected member, if there is one. */
  arrays(walk: Walk): Reading<T>;
  /** Takes over `vectors`. */
  vectors(vectors: LoadedVectors): T;
  /** Takes over `index`. */
  index(index: VectorIndex): T;
  /** Takes over `table`. */
  table(table: Table): T;
  model?(model: ModelProto): Promise<T>;
}

/** `what` says what the file is instead of word vectors. */
function refuseVectorFlags(cursor: Cursor, what: string, selection: Selection): void {
  const stray = givenVectorFlag(selection);
  if (stray) throw cursor.refused("argument", `${what}, and ${stray} is for word vectors`);
}

function selecting(cursor: Cursor, walk: Walk, selection: Selection): Walk {
  const { member } = selection;
  refuseVectorFlags(cursor, "holds arrays", selection);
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

function* readModel<T>(cursor: Cursor, { model }: Handlers<T>, selection: Selection): Reading<T> {
  if (model === undefined) throw cursor.refused("unsupported", "is an ONNX model, which only inspect and run take");
  refuseVectorFlags(cursor, "is an ONNX model", selection);
  const bytes = yield* cursor.peek(MAX_MODEL_BYTES + 1);
  try {
    return yield* wait(model(decodeModel(bytes)));
  } catch (cause) {
    throw blame(cursor.subject, cause);
  }
}

function* readCsv(command: string, cursor: Cursor, selection: Selection): Reading<Table> {
  const { member, encoding } = selection;
  refuseVectorFlags(cursor, "is read as a table", { ...selection, encoding: undefined });
  if (member !== undefined) throw cursor.refused("argument", "is read as a table; choose from it with --columns");
  return yield* readTable(cursor, checkSettings(command, { ...tableOptionsOf(selection), encoding }));
}

/** Word vectors have no signature, so they are what is left when no other family claims the file. */
export function readAnyFile<T>(command: string, file: string, selection: Selection, handlers: Handlers<T>): Promise<T> {
  const { member, limit, encoding, skipInvalid } = selection;
  if (limit !== undefined) checkInteger(`${command}: --limit`, limit, 0);
  return readFrom(command, sourceOf(file), function* (cursor) {
    const kind = yield* identify(cursor);
    const tableFlag = givenTableFlag(selection);
    if (kind && tableFlag) throw cursor.refused("argument", `is not CSV, which ${tableFlag} is for`);
    if (!kind && !tableFlag && member === undefined && (yield* isFastText(cursor))) {
      return handlers.vectors((yield* readFastText(cursor, { limit, encoding, skipInvalid }, false)).vectors);
    }
    const mayBeTable = !kind && limit === undefined && !skipInvalid && !looksLikeModel(yield* cursor.peek(3));
    if (tableFlag || (mayBeTable && (yield* looksLikeTable(cursor, file)))) {
      return handlers.table(yield* readCsv(command, cursor, selection));
    }
    const zip = kind === "zip" ? yield* openPlainZip(cursor) : undefined;
    if (zip && isIndex(zip) && member === undefined) {
      refuseVectorFlags(cursor, "is an index", selection);
      return handlers.index(VectorIndex.holding(yield* readIndex(zip)));
    }
    if (zip && (isVectorModel(zip) || (isSavedTable(zip) && member === undefined) || !(yield* holdsArrays(zip)))) {
      return handlers.vectors(yield* readZippedVectors(zip, { member, limit, encoding, skipInvalid }));
    }
    if (kind) {
      const sought = member === undefined ? undefined : new Set([member]);
      const walk: Walk = (visit) => (zip ? visitZip(zip, visit, sought) : visitContents(cursor, visit));
      return yield* handlers.arrays(selecting(cursor, walk, selection));
    }
    if (member !== undefined) throw noSuchMember(cursor, member, []);
    if (looksLikeModel(yield* cursor.peek(3))) return yield* readModel(cursor, handlers, selection);
    cursor.format = "file of arrays or of word vectors";
    return handlers.vectors(yield* readVectorFile(cursor, { limit, encoding, skipInvalid }));
  });
}

/** Adds the options of a `Selection`. */
export function withSelection(command: Command): Command {
  return withTableFlags(withVectorFlags(command.option("--member <name>", "read only this member of an archive")));
}
