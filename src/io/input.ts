// A cursor over any source, by the most direct route that the source allows.
import { NdError, show, showBytes } from "../errors.js";
import { outlastingGrowth } from "../ndarray/transfer.js";
import type { SeekableFile } from "../platform/host.js";
import { Cursor, type Supply, supplyOfStream } from "./cursor.js";
import { gunzip } from "./gzip.js";
import { MAX_HELD_BYTES, MAX_INFLATED_BYTES } from "./limits.js";
import { finish, finishNow, type Reading, wait } from "./reading.js";
import { identify } from "./signatures.js";
import { bytesIn, fileOf, nameOf, pinned, readError, readSource, type Source } from "./source.js";

/** A supply that can be read at any position. */
export type SeekableSupply = Supply & { readonly size: number };

const PIECE_BYTES = 1 << 20;
const WINDOW_BYTES = 1 << 18;

/** Every piece but the last is as long as the first. */
function supplyOfBytes(pieces: readonly Uint8Array[]): SeekableSupply {
  const size = pieces.reduce((total, piece) => total + piece.length, 0);
  const stride = pieces[0].length;
  return {
    size,
    isSeekable: true,
    // biome-ignore lint/correctness/useYield: memory never makes a reader wait
    *read(position, room) {
      if (position >= size) return 0;
      const start = position % stride;
      const bytes = pieces[Math.floor(position / stride)].subarray(start, start + room().length);
      room().set(bytes);
      return bytes.length;
    },
  };
}

function supplyOfBlob(blob: Blob): SeekableSupply {
  const refuse = (cause: unknown): never => {
    throw readError(blob, cause);
  };
  return {
    size: blob.size,
    isSeekable: true,
    *read(position, room) {
      const buffer = yield* wait(
        blob
          .slice(position, position + room().length)
          .arrayBuffer()
          .catch(refuse),
      );
      room().set(new Uint8Array(buffer));
      return buffer.byteLength;
    },
  };
}

/** A host with files has shared memory, which stays in place while the file is read into it. */
function supplyOfFile(file: SeekableFile): SeekableSupply {
  return { size: file.size, isSeekable: true, read: (position, room) => wait(file.read(room(), position)) };
}

/** Each read of `supply` takes a turn of the event loop, so small ones are served from a window of it. */
function buffered(supply: SeekableSupply): SeekableSupply {
  const window = new Uint8Array(Math.min(supply.size, WINDOW_BYTES));
  let [start, end] = [0, 0];
  return {
    size: supply.size,
    isSeekable: true,
    *read(position, room) {
      if (position >= supply.size) return 0;
      if (position < start || position >= end) {
        if (room().length >= WINDOW_BYTES) return yield* supply.read(position, room);
        const count = yield* supply.read(position, () => window);
        [start, end] = [position, position + count];
      }
      const bytes = window.subarray(position - start, Math.min(end, position + room().length) - start);
      room().set(bytes);
      return bytes.length;
    },
  };
}

/** The bytes of an unused cursor at any position. What can be read only in turn is first gathered in memory. */
export function* madeSeekable(cursor: Cursor): Reading<SeekableSupply> {
  if (cursor.supply.isSeekable) return cursor.supply as SeekableSupply;
  const pieces: Uint8Array[] = [];
  do {
    if (cursor.position >= MAX_HELD_BYTES) {
      const limit = showBytes(MAX_HELD_BYTES);
      throw cursor.refused("limit", `is a zip of over ${limit}, which can be read only from a file or a Blob`);
    }
    const piece = (yield* cursor.peek(PIECE_BYTES)).slice(0, PIECE_BYTES);
    pieces.push(piece);
    cursor.advance(piece.length);
  } while (!(yield* cursor.isAtEnd()));
  return supplyOfBytes(pieces);
}

async function* restOf(cursor: Cursor): AsyncIterable<Uint8Array> {
  while (!(await finish(cursor.isAtEnd()))) {
    const piece = await finish(cursor.peek(1 << 16));
    cursor.advance(piece.length);
    yield piece;
  }
}

async function* inflate(cursor: Cursor): AsyncIterable<Uint8Array> {
  let total = 0;
  for await (const piece of gunzip(restOf(cursor), cursor.subject)) {
    total += piece.length;
    if (total > MAX_INFLATED_BYTES) throw cursor.refused("limit", `inflates to over ${showBytes(MAX_INFLATED_BYTES)}`);
    yield piece;
  }
}

/** Runs `read` over a source, inflated if it is gzip, and then lets go of the source. */
export async function readFrom<T>(caller: string, given: Source, read: (cursor: Cursor) => Reading<T>): Promise<T> {
  const source = pinned(given);
  const closers: (() => Promise<unknown> | undefined)[] = [];
  const streamed = (chunks: AsyncIterable<Uint8Array>): Supply => {
    const iterator = chunks[Symbol.asyncIterator]();
    closers.unshift(() => iterator.return?.());
    return supplyOfStream(iterator);
  };
  const open = async (): Promise<Supply> => {
    const bytes = bytesIn(source);
    if (bytes) return supplyOfBytes([outlastingGrowth(bytes)]);
    if (source instanceof Blob) return buffered(supplyOfBlob(source));
    const file = await fileOf(source)?.openSeekable();
    if (!file) return streamed(readSource(source));
    closers.unshift(file.close);
    return buffered(supplyOfFile(file));
  };
  try {
    const cursor = new Cursor(`${caller}: ${nameOf(source)}`, await open());
    const isGzip = (await finish(identify(cursor))) === "gzip";
    return await finish(read(isGzip ? new Cursor(cursor.subject, streamed(inflate(cursor))) : cursor));
  } finally {
    // The result stands, and is not lost, even if the source objects to being closed.
    for (const close of closers) await Promise.allSettled([close()]);
  }
}

/** Runs `read` over bytes, without waiting. */
export function readFromBytes<T>(caller: string, source: unknown, read: (cursor: Cursor) => Reading<T>): T {
  const alternative = caller.replace("decode", "load");
  const bytes = bytesIn(source);
  if (!bytes) {
    const expected = `expected a Uint8Array or an ArrayBuffer, got ${show(source)}`;
    throw new NdError("argument", `${caller}: ${expected}; ${alternative}() takes other sources`);
  }
  const cursor = new Cursor(`${caller}: the input`, supplyOfBytes([outlastingGrowth(bytes)]));
  if (finishNow(identify(cursor)) === "gzip") {
    throw cursor.refused("unsupported", `is gzip; use ${alternative}()`);
  }
  return finishNow(read(cursor));
}
