// A corpus's files as pieces of UTF-8 that can each be counted alone.
import { isUtf8 } from "node:buffer";
import { type File, passagesOf } from "../embeddings/corpus/files.js";
import type { Decoding, LineEnds } from "../embeddings/corpus/text.js";

/** Long enough that a piece's distinct words, which the coordinator must look up, are few beside all its words. */
const PIECE_BYTES = 1 << 22;
const [LINE_FEED, RETURN, SPACE] = [0x0a, 0x0d, 0x20];

function countOf(bytes: Buffer, byte: number): number {
  let count = 0;
  for (let at = bytes.indexOf(byte); at >= 0; at = bytes.indexOf(byte, at + 1)) count++;
  return count;
}

/** After a line, or else between words. `text` starts with a line feed, and ends between words. */
function endOfPiece(text: Buffer): number {
  const lastOf = (byte: number): number => Math.max(text.lastIndexOf(byte, PIECE_BYTES), 0);
  return 1 + (Math.max(lastOf(LINE_FEED), lastOf(RETURN)) || lastOf(SPACE) || text.length - 1);
}

/** Each piece starts with a line feed. Where they are cut depends on the text, and not on how it arrives. */
export async function* piecesOf(files: readonly File[], decoding: Decoding): AsyncGenerator<Uint8Array, undefined> {
  let parts = [Buffer.of(LINE_FEED)];
  let length = 1;
  const add = (part: Buffer<ArrayBuffer>): void => {
    parts.push(part);
    length += part.length;
  };
  // Most text is sound UTF-8 already, and need not be decoded only to be encoded again.
  const takeBytes = (bytes: Uint8Array): LineEnds | undefined => {
    const part = Buffer.from(bytes);
    if (!isUtf8(part) || part.includes(0) || (decoding.skipInvalid && part.includes("\ufffd"))) return undefined;
    add(part);
    return { lineFeeds: countOf(part, LINE_FEED), returns: countOf(part, RETURN) };
  };
  for (const file of files) {
    for await (const passage of passagesOf(file, { ...decoding, takeBytes })) {
      add(Buffer.from(passage));
      while (length > PIECE_BYTES) {
        const text = Buffer.concat(parts);
        const end = endOfPiece(text);
        [parts, length] = [[Buffer.of(LINE_FEED)], 1];
        add(text.subarray(end));
        yield text.subarray(0, end);
      }
    }
    add(Buffer.of(LINE_FEED));
  }
  yield Buffer.concat(parts);
}
