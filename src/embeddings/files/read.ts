// Word vectors from the files of word2vec, gensim, GloVe, fastText and DL4J.

import { checkBoolean, checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { utf8Bytes } from "../../io/bytes.js";
import { openPlainZip } from "../../io/contents.js";
import { Cursor, supplyOfPieces } from "../../io/cursor.js";
import { createDecoder } from "../../io/decoder.js";
import { readFrom } from "../../io/input.js";
import type { Reading } from "../../io/reading.js";
import { identify, refuseForeign } from "../../io/signatures.js";
import type { Source } from "../../io/source.js";
import { openMember, type Zip } from "../../io/zip/read.js";
import type { Member } from "../../io/zip/records.js";
import { SIDE_FILES } from "../corpus/bytes.js";
import { HEADER } from "../training/model-file.js";
import { readBinaryRows } from "./binary-rows.js";
import { readSequenceVectors } from "./dl4j.js";
import type { Word2VecFormat } from "./formats.js";
import { holdsTable, readNpzTable } from "./npz.js";
import { readOutline } from "./outline.js";
import { type LoadedVectors, TableBuilder, type TableOptions } from "./table.js";
import { readTextRows } from "./text-rows.js";

/** Options of `loadVectors`. */
export interface LoadVectorsOptions {
  /** Stop after this many keys. Published tables have their commonest words first. */
  limit?: number;
  /** Whether the rows are text or binary. By default their contents tell. */
  format?: Word2VecFormat;
  /** The file to read from a zip that has several. */
  member?: string;
  /** The encoding of the keys, as `TextDecoder` names it. Defaults to `"utf-8"`. */
  encoding?: string;
  /** Drops the rows whose key is not valid in the encoding, which are otherwise an error. */
  skipInvalid?: boolean;
}

const VECTOR_FILE = "word-vector file";

/** UTF-16 is converted first, since it is the one encoding in which rows cannot be split as bytes. */
function inUtf8(cursor: Cursor, decoder: TextDecoder): Cursor {
  const supply = supplyOfPieces(function* () {
    const bytes = yield* cursor.peek(1);
    cursor.advance(bytes.length);
    try {
      const text = decoder.decode(bytes, { stream: bytes.length > 0 });
      return bytes.length > 0 ? utf8Bytes(text) : undefined;
    } catch {
      throw cursor.damaged(`expected ${decoder.encoding.toUpperCase()} text to have come before`);
    }
  });
  return Object.assign(new Cursor(cursor.subject, supply), { format: cursor.format });
}

/** @internal Reads a plain file of vectors. */
export function* readVectorFile(cursor: Cursor, options: LoadVectorsOptions): Reading<LoadedVectors> {
  const decoder = createDecoder(options.encoding ?? "utf-8");
  if (decoder.encoding.startsWith("utf-16"))
    return yield* readVectorFile(inUtf8(cursor, decoder), { ...options, encoding: "utf-8" });
  const kind = yield* identify(cursor);
  if (kind === "gzip" || kind === "zip")
    throw cursor.refused("unsupported", `is a further ${kind} file; unpack it first`);
  if (kind) throw cursor.refused("format", `holds arrays (${kind}), not word vectors; use load() or loadAll()`);
  yield* refuseForeign(cursor);
  const { outline, line } = yield* readOutline(cursor, options.format);
  using table = new TableBuilder(cursor, outline, options);
  yield* outline.format === "text" ? readTextRows(cursor, table, line) : readBinaryRows(cursor, table);
  return yield* table.finish();
}

/** @internal Whether a zip is one of DL4J's word-vector models. */
export function isVectorModel({ members }: Zip): boolean {
  return members.has("syn0.txt") || (members.has("syn0.bin") && members.has("vocabulary.json"));
}

function chooseMember({ subject, members }: Zip, name: string | undefined): Member {
  const names = [...members.keys()];
  const tables = names.filter((one) => !SIDE_FILES.test(one));
  const chosen = name ?? (members.has("syn0.txt") ? "syn0.txt" : tables.length === 1 ? tables[0] : undefined);
  const member = chosen === undefined ? undefined : members.get(chosen);
  if (member) return member;
  if (name !== undefined)
    throw new NdError("argument", `${subject} has no member ${show(name)}; it has ${show(names)}`);
  if (members.has(`${HEADER}.npy`)) {
    throw new NdError(
      "format",
      `${subject} is a saved model; open it with loadModel(), and take its vectors or documents`,
    );
  }
  if (names.some((one) => one.endsWith(".npy"))) {
    throw new NdError("format", `${subject} holds arrays (npz), not word vectors; use loadAll()`);
  }
  if (tables.length === 0) throw new NdError("format", `${subject} is a zip with no word-vector file in it`);
  throw new NdError("argument", `${subject} is a zip of ${show(tables)}; say which member to read`);
}

/** @internal */
export function* readZippedVectors(zip: Zip, options: LoadVectorsOptions): Reading<LoadedVectors> {
  if (options.member === undefined && holdsTable(zip)) return yield* readNpzTable(zip, options.limit);
  const vocabulary = zip.members.get("vocabulary.json");
  const matrix = zip.members.get(options.member ?? "syn0.bin");
  if (vocabulary && matrix?.name === "syn0.bin")
    return yield* readSequenceVectors(zip, vocabulary, matrix, options.limit);
  const cursor = yield* openMember(zip, chooseMember(zip, options.member));
  cursor.format = VECTOR_FILE;
  return yield* readVectorFile(cursor, options);
}

/** @internal Reads a file of vectors, plain or in a zip. */
export function* readVectors(cursor: Cursor, options: LoadVectorsOptions): Reading<LoadedVectors> {
  const { member } = options;
  if ((yield* identify(cursor)) === "zip") return yield* readZippedVectors(yield* openPlainZip(cursor), options);
  if (member !== undefined) throw cursor.refused("argument", `is not a zip, so it has no member ${show(member)}`);
  cursor.format = VECTOR_FILE;
  return yield* readVectorFile(cursor, options);
}

/** @internal */
export function checkTableOptions(caller: string, options: TableOptions): TableOptions {
  const { limit, encoding = "utf-8", skipInvalid = false } = options;
  return {
    limit: limit === undefined ? limit : checkInteger(`${caller}: limit`, limit, 0),
    encoding: createDecoder(encoding).encoding,
    skipInvalid: checkBoolean(`${caller}: skipInvalid`, skipInvalid),
  };
}

/**
 * Reads word2vec text or binary, GloVe, fastText's `.vec`, DL4J's forms or an .npz of keys and vectors, plain or in gzip or zip, as a stream.
 * The result's `report` says what was dropped or repaired.
 */
export async function loadVectors(
  source: Source,
  options: LoadVectorsOptions = {},
  ...extra: []
): Promise<LoadedVectors> {
  checkNoMore("loadVectors", extra);
  const given = checkOptions("loadVectors", options, ["limit", "format", "member", "encoding", "skipInvalid"]);
  const { format, member } = given;
  if (member !== undefined && typeof member !== "string") {
    throw new NdError("argument", `loadVectors: member must be a string, got ${show(member)}`);
  }
  const checked = {
    ...checkTableOptions("loadVectors", given),
    format: format === undefined ? format : checkChoice("loadVectors: format", format, ["binary", "text"] as const),
    member,
  };
  return readFrom("loadVectors", source, (cursor) => readVectors(cursor, checked));
}
