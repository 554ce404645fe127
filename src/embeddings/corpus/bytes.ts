// The bytes of a text file, out of gzip or zip.
import { NdError, show } from "../../errors.js";
import { openPlainZip } from "../../io/contents.js";
import type { Cursor } from "../../io/cursor.js";
import { readFrom } from "../../io/input.js";
import { finish, type Reading, wait } from "../../io/reading.js";
import { fileOf, isRereadable, nameOf, peek, readInflated, type Source } from "../../io/source.js";
import { openMember, type Zip } from "../../io/zip/read.js";
import type { SeekableFile } from "../../platform/host.js";

const FILE_PIECE_BYTES = 1 << 20;
const GZIP = "\x1f\x8b";
const PIECE_BYTES = 1 << 16;
const HEAD_BYTES = 24;
const ZIP = ["PK\x03\x04", "PK\x05\x06"];
/** What is brought in a text's place, by its first bytes. A web page or UTF-16, which no array is, can be a corpus. */
const NOT_TEXT: readonly (readonly [RegExp, string])[] = [
  [/^BZh[1-9]1AY&SY/, "compressed with bzip2; unpack it first"],
  [/^\xfd7zXZ/, "compressed with xz; unpack it first"],
  [/^\(\xb5\/\xfd/, "compressed with zstd; unpack it first"],
  [/^7z\xbc\xaf/, "a 7z archive; unpack it first"],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer, not the file that it stands for; run `git lfs pull`"],
];
/** Files such as a README, which are zipped beside a corpus or a table of vectors. */
export const SIDE_FILES: RegExp = /(^|\/)(readme|licen[cs]e|copying|notice)[^/]*$|\.(json|md)$/i;

function* openOnlyText(zip: Zip): Reading<Cursor> {
  const members = [...zip.members.values()];
  const texts = members.length === 1 ? members : members.filter(({ name }) => !SIDE_FILES.test(name));
  if (texts.length === 1) return yield* openMember(zip, texts[0]);
  const names = show([...zip.members.keys()]);
  throw new NdError("format", `${zip.subject} is a zip of ${names}, not of one text; unpack it first`);
}

async function* readZipped(source: Source): AsyncIterable<Uint8Array> {
  // `readFrom` keeps the source open until its reader returns, so the reader lends its cursor out and waits.
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  let closed: Promise<void> | undefined;
  const text = await new Promise<Cursor>((lend, reject) => {
    closed = readFrom("reading text", source, function* (cursor) {
      lend(yield* openOnlyText(yield* openPlainZip(cursor)));
      yield* wait(released);
    }).catch(reject);
  });
  try {
    yield* piecesOf(text);
  } finally {
    release();
    await closed;
  }
}

async function* piecesOf(cursor: Cursor): AsyncIterable<Uint8Array> {
  while (!(await finish(cursor.isAtEnd()))) {
    const piece = (await finish(cursor.peek(PIECE_BYTES))).slice(0, PIECE_BYTES);
    cursor.advance(piece.length);
    yield piece;
  }
}

function lengthOf(chunks: readonly Uint8Array[]): number {
  return chunks.reduce((total, { length }) => total + length, 0);
}

function startOf(head: readonly Uint8Array[]): string {
  return String.fromCharCode(...head.flatMap((chunk) => [...chunk.subarray(0, HEAD_BYTES)]));
}

function mistakeAt(start: string): string | undefined {
  return NOT_TEXT.find(([signature]) => signature.test(start))?.[1];
}

function isZipAt(start: string): boolean {
  return ZIP.some((signature) => start.startsWith(signature));
}

/**
 * Reads ahead into two buffers in turn, since a stream's new buffer for each piece costs more than the reading does.
 * It gives nothing and returns false if the file does not start as plain text.
 */
async function* readIfPlain(file: SeekableFile): AsyncGenerator<Uint8Array, boolean> {
  let [piece, ahead] = [0, 1].map(() => new Uint8Array(Math.min(file.size, FILE_PIECE_BYTES)));
  let reading = file.read(piece, 0);
  try {
    let length = await reading;
    const start = startOf([piece.subarray(0, length)]);
    if (start.startsWith(GZIP) || isZipAt(start) || mistakeAt(start)) return false;
    for (let position = length; length > 0; position += length) {
      reading = file.read(ahead, position);
      // It is awaited below, or else the reader has stopped.
      reading.catch(() => {});
      yield piece.subarray(0, length);
      length = await reading;
      [piece, ahead] = [ahead, piece];
    }
    return true;
  } finally {
    await Promise.allSettled([reading]);
    await file.close();
  }
}

/** The bytes of a source that is plain, gzip, or a zip of one text. A piece lasts until the next is asked for. */
export async function* readTextBytes(source: Source): AsyncIterable<Uint8Array> {
  const file = await fileOf(source)?.openSeekable();
  if (file && (yield* readIfPlain(file))) return;
  const { head, all } = await peek(readInflated(source), (chunks) => lengthOf(chunks) >= HEAD_BYTES);
  const [mistake, isZip] = [mistakeAt(startOf(head)), isZipAt(startOf(head))];
  if (mistake === undefined && !isZip) return yield* all;
  // A zip's directory is at its end, so a stream has to be held whole. A file is opened again instead.
  if (isZip && !(await isRereadable(source))) return yield* readZipped(all);
  for await (const _ of all) break;
  if (mistake) throw new NdError("unsupported", `${nameOf(source)} is ${mistake}`);
  yield* readZipped(source);
}
