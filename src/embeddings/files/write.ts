// Word vectors into word2vec's two formats, or into an .npz.

import { checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { hasLoneSurrogate, joinBytes } from "../../io/bytes.js";
import { finish, finishNow, type Reading } from "../../io/reading.js";
import { checkPath, writeAtomically } from "../../io/sink.js";
import { forEachIndex } from "../../io/steps.js";
import { checkArray } from "../../ndarray/ndarray.js";
import { bytesOf } from "../../ndarray/proxy.js";
import { Snapshot } from "../snapshot.js";
import { WordVectors } from "../vectors.js";
import { Byte } from "./byte.js";
import { MAX_DECIMAL_BYTES, writeDecimal } from "./decimal.js";
import type { VectorFormat, Word2VecFormat } from "./formats.js";
import { npzPieces } from "./npz.js";

/** Options of `saveVectors` and `encodeVectors`. */
export interface SaveVectorsOptions {
  /** For `saveVectors`, the path's extension decides by default. */
  format?: VectorFormat;
}

const PIECE_BYTES = 1 << 20;
/** What ends a key for every reader, what text loses from a key's ends, and what marks binary as damaged. */
const UNWRITABLE = { binary: /[ \n\0]|^$/, text: /[ \n\0]|^[\t\r]|[\t\r]$|^$/ };

/** @internal The format that a path's extension stands for. */
export function vectorFormatOf(path: string): VectorFormat {
  if (/\.bin$/i.test(path)) return "binary";
  if (/\.(txt|vec)$/i.test(path)) return "text";
  if (/\.npz$/i.test(path)) return "npz";
  const known = "use .bin for word2vec binary, .txt or .vec for text, or .npz";
  throw new NdError("argument", `cannot tell a word-vector format from the name ${JSON.stringify(path)}: ${known}`);
}

/** @internal */
export function canWriteKey(key: string, format: VectorFormat): boolean {
  return format === "npz" || (!UNWRITABLE[format].test(key) && !hasLoneSurrogate(key));
}

function checkVectors(caller: string, vectors: unknown): WordVectors {
  if (!(vectors instanceof WordVectors)) {
    throw new NdError("argument", `${caller}: expected word vectors, got ${show(vectors)}`);
  }
  checkArray(`${caller}: the word vectors`, vectors.table.array);
  return vectors;
}

function checkKeys(caller: string, keys: readonly string[], format: VectorFormat): Reading<void> {
  return forEachIndex(keys.length, (row) => {
    if (canWriteKey(keys[row], format)) return;
    const rule = `word2vec ${format} cannot hold a key that is empty, has white space or U+0000, or is not well-formed; an .npz can`;
    throw new NdError("format", `${caller}: row ${row} has the key ${show(keys[row])}, and ${rule}`);
  });
}

function writeText(piece: Uint8Array, start: number, values: Float32Array): number {
  let end = start;
  for (let index = 0; index < values.length; index++) {
    piece[end] = Byte.Space;
    end = writeDecimal(piece, end + 1, values[index]);
  }
  return end;
}

function writeBinary(piece: Uint8Array, start: number, values: Float32Array): number {
  piece[start] = Byte.Space;
  piece.set(bytesOf(values), start + 1);
  return start + 1 + values.byteLength;
}

function* piecesOf(keys: readonly string[], snapshot: Snapshot, format: Word2VecFormat): Iterable<Uint8Array> {
  const [count, dim] = snapshot.table.shape;
  const encoder = new TextEncoder();
  const writeValues = format === "text" ? writeText : writeBinary;
  const mostBytesOf = (row: number): number => keys[row].length * 3 + dim * (MAX_DECIMAL_BYTES + 1) + 2;
  yield encoder.encode(`${count} ${dim}\n`);
  for (let row = 0; row < count; ) {
    const values = snapshot.elements(0, count * dim);
    const piece = new Uint8Array(Math.max(PIECE_BYTES, mostBytesOf(row)));
    let end = 0;
    for (; row < count && end + mostBytesOf(row) <= piece.length; row++) {
      end += encoder.encodeInto(keys[row], piece.subarray(end)).written;
      end = writeValues(piece, end, values.subarray(row * dim, (row + 1) * dim));
      piece[end++] = Byte.LineFeed;
    }
    yield piece.subarray(0, end);
  }
}

function* prepare(
  caller: string,
  vectors: WordVectors,
  snapshot: Snapshot,
  format: VectorFormat,
): Reading<Iterable<Uint8Array>> {
  if (format === "npz") return yield* npzPieces(vectors, snapshot);
  yield* checkKeys(caller, vectors.keys, format);
  return piecesOf(vectors.keys, snapshot, format);
}

/** The bytes of a file of vectors, word2vec binary by default. */
export function encodeVectors(
  vectors: WordVectors,
  options: SaveVectorsOptions = {},
  ...extra: []
): Uint8Array<ArrayBuffer> {
  checkNoMore("encodeVectors", extra);
  const { format = "binary" } = checkOptions("encodeVectors", options, ["format"]);
  checkChoice("encodeVectors: format", format, ["binary", "text", "npz"]);
  using snapshot = new Snapshot(checkVectors("encodeVectors", vectors).table.array);
  return joinBytes("encodeVectors", finishNow(prepare("encodeVectors", vectors, snapshot, format)));
}

/**
 * Writes the vectors as they are at the call to a file, whole or not at all. Unless `format` says otherwise,
 * .bin is word2vec binary, .txt and .vec are text, and .npz is for any keys.
 */
export async function saveVectors(
  path: string,
  vectors: WordVectors,
  options: SaveVectorsOptions = {},
  ...extra: []
): Promise<void> {
  checkNoMore("saveVectors", extra);
  checkPath("saveVectors", path);
  const { format = vectorFormatOf(path) } = checkOptions("saveVectors", options, ["format"]);
  checkChoice("saveVectors: format", format, ["binary", "text", "npz"]);
  using snapshot = checkVectors("saveVectors", vectors).table.snapshot();
  async function* pieces(): AsyncIterable<Uint8Array> {
    yield* await finish(prepare("saveVectors", vectors, snapshot, format));
  }
  await writeAtomically(path, pieces());
}
