// Word vectors from the files of word2vec, gensim, GloVe, fastText and DL4J.
import { checkChoice, checkInteger, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { openPlainZip } from "../../io/contents.js";
import type { Cursor } from "../../io/cursor.js";
import { readFrom } from "../../io/input.js";
import type { Reading } from "../../io/reading.js";
import { identify, refuseForeign } from "../../io/signatures.js";
import type { Source } from "../../io/source.js";
import { openMember, type Zip } from "../../io/zip/read.js";
import type { Member } from "../../io/zip/records.js";
import { readBinaryRows } from "./binary-rows.js";
import { readSequenceVectors } from "./dl4j.js";
import { readOutline } from "./outline.js";
import { type LoadedVectors, Table } from "./table.js";
import { readTextRows } from "./text-rows.js";
import type { VectorFormat } from "./write.js";

/** Options of `loadVectors`. */
export interface LoadVectorsOptions {
  /** Stop after this many keys. Published tables have their commonest words first. */
  limit?: number;
  /** Whether the rows are text or binary. By default their contents tell. */
  format?: VectorFormat;
  /** The file to read from a zip that has several. */
  member?: string;
}

const VECTOR_FILE = "word-vector file";
const NO_LIMIT = Number.MAX_SAFE_INTEGER;
/** What is zipped beside a table and is never one. */
const COMPANIONS = /(^|\/)(readme|licen[cs]e|copying|notice)[^/]*$|\.(json|md)$/i;

/** @internal Reads a plain file of vectors. */
export function* readVectorFile(
  cursor: Cursor,
  { limit = NO_LIMIT, format }: LoadVectorsOptions,
): Reading<LoadedVectors> {
  const kind = yield* identify(cursor);
  if (kind === "gzip" || kind === "zip")
    throw cursor.refused("unsupported", `is a further ${kind} file; unpack it first`);
  if (kind) throw cursor.refused("format", `holds arrays (${kind}), not word vectors; use load() or loadAll()`);
  yield* refuseForeign(cursor);
  const { outline, line } = yield* readOutline(cursor, format);
  using table = new Table(cursor, outline, limit);
  yield* outline.format === "text" ? readTextRows(cursor, table, line) : readBinaryRows(cursor, table);
  if (table.rowsRead === 0 && outline.headerCount && limit > 0) {
    throw cursor.damaged(
      `expected the ${outline.headerCount} rows that the header announces, but it ends`,
      `line ${line}`,
    );
  }
  return table.finish();
}

/** @internal Whether a zip is one of DL4J's word-vector models. */
export function isVectorModel({ members }: Zip): boolean {
  return members.has("syn0.txt") || (members.has("syn0.bin") && members.has("vocabulary.json"));
}

function chooseMember({ subject, members }: Zip, name: string | undefined): Member {
  const names = [...members.keys()];
  const tables = names.filter((one) => !COMPANIONS.test(one));
  const chosen = name ?? (members.has("syn0.txt") ? "syn0.txt" : tables.length === 1 ? tables[0] : undefined);
  const member = chosen === undefined ? undefined : members.get(chosen);
  if (member) return member;
  if (name !== undefined)
    throw new NdError("argument", `${subject} has no member ${show(name)}; it has ${show(names)}`);
  if (names.some((one) => one.endsWith(".npy"))) {
    throw new NdError("format", `${subject} holds arrays (npz), not word vectors; use loadAll()`);
  }
  if (tables.length === 0) throw new NdError("format", `${subject} is a zip with no word-vector file in it`);
  throw new NdError("argument", `${subject} is a zip of ${show(tables)}; say which member to read`);
}

/** @internal */
export function* readZippedVectors(zip: Zip, options: LoadVectorsOptions): Reading<LoadedVectors> {
  const vocabulary = zip.members.get("vocabulary.json");
  const matrix = zip.members.get(options.member ?? "syn0.bin");
  if (vocabulary && matrix?.name === "syn0.bin")
    return yield* readSequenceVectors(zip, vocabulary, matrix, options.limit ?? NO_LIMIT);
  const cursor = yield* openMember(zip, chooseMember(zip, options.member));
  cursor.format = VECTOR_FILE;
  return yield* readVectorFile(cursor, options);
}

/**
 * Reads word2vec text or binary, GloVe, fastText's `.vec` or DL4J's forms, plain or in gzip or zip, as a stream.
 * The result's `report` says what was dropped or repaired.
 */
export async function loadVectors(source: Source, options: LoadVectorsOptions = {}): Promise<LoadedVectors> {
  const { limit, format, member } = checkOptions("loadVectors", options, ["limit", "format", "member"]);
  if (limit !== undefined) checkInteger("loadVectors: limit", limit, 0);
  if (format !== undefined) checkChoice("loadVectors: format", format, ["binary", "text"]);
  return readFrom("loadVectors", source, function* (cursor) {
    if ((yield* identify(cursor)) === "zip")
      return yield* readZippedVectors(yield* openPlainZip(cursor), { limit, format, member });
    if (member !== undefined) throw cursor.refused("argument", `is not a zip, so it has no member ${show(member)}`);
    cursor.format = VECTOR_FILE;
    return yield* readVectorFile(cursor, { limit, format });
  });
}
