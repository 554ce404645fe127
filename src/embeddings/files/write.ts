// Word vectors into word2vec's two formats.
import { checkChoice, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { joinBytes } from "../../io/bytes.js";
import { writeAtomically } from "../../io/sink.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { bytesOf } from "../../ndarray/proxy.js";
import { unscoped } from "../../ndarray/scope.js";
import { WordVectors } from "../vectors.js";
import { MAX_DECIMAL_BYTES, writeDecimal } from "./decimal.js";

/** word2vec's binary and text formats. fastText's `.vec` is the text one. */
export type VectorFormat = "binary" | "text";

export interface SaveVectorsOptions {
  format?: VectorFormat;
}

const PIECE_BYTES = 1 << 20;
const SPACE = 0x20;
const NEWLINE = 0x0a;
/** What ends a key for other readers, and a lone surrogate, which UTF-8 cannot hold. */
const UNWRITABLE = /[ \n]|\p{Surrogate}/u;

/** @internal The format that a path's extension stands for. */
export function vectorFormatOf(path: string): VectorFormat {
  if (/\.bin$/i.test(path)) return "binary";
  if (/\.(txt|vec)$/i.test(path)) return "text";
  const known = "use .bin for word2vec binary, or .txt or .vec for text";
  throw new NdError("argument", `cannot tell a word-vector format from the name ${JSON.stringify(path)}: ${known}`);
}

function checkWritableVectors(caller: string, vectors: unknown): WordVectors {
  if (!(vectors instanceof WordVectors)) {
    throw new NdError("argument", `${caller}: expected word vectors, got ${show(vectors)}`);
  }
  checkArray(`${caller}: the word vectors`, vectors.matrix);
  const row = vectors.keys.findIndex((key) => key === "" || UNWRITABLE.test(key));
  if (row >= 0) {
    const rule = "a word2vec file cannot hold a key that is empty or has a space, a line feed or a lone surrogate";
    throw new NdError("format", `${caller}: row ${row} has the key ${show(vectors.keys[row])}, and ${rule}`);
  }
  return vectors;
}

function writeText(piece: Uint8Array, start: number, values: Float32Array): number {
  let end = start;
  for (let index = 0; index < values.length; index++) {
    piece[end] = SPACE;
    end = writeDecimal(piece, end + 1, values[index]);
  }
  return end;
}

function writeBinary(piece: Uint8Array, start: number, values: Float32Array): number {
  piece[start] = SPACE;
  piece.set(bytesOf(values), start + 1);
  return start + 1 + values.byteLength;
}

function* piecesOf(keys: readonly string[], matrix: NDArray, format: VectorFormat): Iterable<Uint8Array> {
  const [count, dim] = matrix.shape;
  const encoder = new TextEncoder();
  const writeValues = format === "text" ? writeText : writeBinary;
  const mostBytesOf = (row: number): number => keys[row].length * 3 + dim * (MAX_DECIMAL_BYTES + 1) + 2;
  yield encoder.encode(`${count} ${dim}\n`);
  for (let row = 0; row < count; ) {
    const values = matrix.data as Float32Array;
    const piece = new Uint8Array(Math.max(PIECE_BYTES, mostBytesOf(row)));
    let end = 0;
    for (; row < count && end + mostBytesOf(row) <= piece.length; row++) {
      end += encoder.encodeInto(keys[row], piece.subarray(end)).written;
      end = writeValues(piece, end, values.subarray(row * dim, (row + 1) * dim));
      piece[end++] = NEWLINE;
    }
    yield piece.subarray(0, end);
  }
}

/** The bytes of a word2vec file, binary by default. */
export function encodeVectors(vectors: WordVectors, options: SaveVectorsOptions = {}): Uint8Array {
  const { format = "binary" } = checkOptions("encodeVectors", options, ["format"]);
  checkChoice("encodeVectors: format", format, ["binary", "text"]);
  const { keys, matrix } = checkWritableVectors("encodeVectors", vectors);
  return joinBytes([...piecesOf(keys, matrix, format)]);
}

/** Writes a word2vec file, whole or not at all. Unless `format` says otherwise, .bin is binary, .txt and .vec text. */
export async function saveVectors(path: string, vectors: WordVectors, options: SaveVectorsOptions = {}): Promise<void> {
  if (typeof path !== "string")
    throw new NdError("argument", `saveVectors: the path must be a string, got ${show(path)}`);
  const { format = vectorFormatOf(path) } = checkOptions("saveVectors", options, ["format"]);
  checkChoice("saveVectors: format", format, ["binary", "text"]);
  const { keys, matrix } = checkWritableVectors("saveVectors", vectors);
  using held = unscoped(() => matrix.view(matrix.layout));
  await writeAtomically(path, piecesOf(keys, held, format));
}
