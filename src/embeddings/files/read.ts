// Word vectors from word2vec's two formats.
import { checkInteger, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import { joinBytes } from "../../io/bytes.js";
import { nameOf, readInflated, type Source } from "../../io/source.js";
import { array } from "../../ndarray/create.js";
import { WordVectors } from "../vectors.js";

export interface LoadVectorsOptions {
  /** Stop after this many keys. */
  limit?: number;
}

/** Reads a word2vec file, binary or text. */
export async function loadVectors(source: Source, options: LoadVectorsOptions = {}): Promise<WordVectors> {
  const { limit = Number.MAX_SAFE_INTEGER } = checkOptions("loadVectors", options, ["limit"]);
  checkInteger("loadVectors: limit", limit, 0);
  const pieces: Uint8Array[] = [];
  for await (const piece of readInflated(source)) pieces.push(piece);
  const bytes = joinBytes(pieces);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let at = 0;
  const until = (byte: number): string => {
    const end = bytes.indexOf(byte, at);
    if (end < 0) throw new NdError("format", `loadVectors: ${nameOf(source)} ends within a row, at byte ${at}`);
    const text = decoder.decode(bytes.subarray(at, end));
    at = end + 1;
    return text;
  };
  const [count, dim] = until(0x0a).split(" ").map(Number);
  if (!(dim > 0 && count * dim <= bytes.length)) {
    throw new NdError("format", `loadVectors: ${nameOf(source)} does not start with a word2vec header`);
  }
  const isText = /^[^ ]+( [-+.\de]+)+ ?\n/.test(decoder.decode(bytes.subarray(at, at + 1000 + dim * 32)));
  const rows = new Map<string, number>();
  const values = new Float32Array(Math.min(count, limit) * dim);
  for (let row = 0; row * dim < values.length; row++) {
    rows.set(until(0x20).replace(/^\n/, ""), row);
    if (isText) {
      values.set(until(0x0a).split(" ", dim).map(Number), row * dim);
    } else {
      values.set(new Float32Array(bytes.slice(at, at + dim * 4).buffer), row * dim);
      at += dim * 4;
    }
  }
  return new WordVectors(rows, array(values, { shape: [rows.size, dim] }));
}
