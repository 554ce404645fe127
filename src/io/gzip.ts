// gzip (RFC 1952). `DecompressionStream` is not used, because its standard refuses a file of several members, such as
// `cat a.gz b.gz` and bgzip make; nor is fflate's `Gunzip`, which checks no CRC.
import { Inflate } from "fflate";
import { messageOf } from "../errors.js";
import { viewOf } from "./bytes.js";
import { Cursor, supplyOfStream } from "./cursor.js";
import { finish, type Reading } from "./reading.js";
import { crc32 } from "./zip/crc32.js";

type Chunks = AsyncIterable<Uint8Array>;

/** Small, because a piece may inflate a thousandfold; and fflate silently drops literals past 2^17 in a row. */
export const INFLATE_BYTES: number = 1 << 14;

const enum Flag {
  HeaderCrc = 2,
  Extra = 4,
  Name = 8,
  Comment = 16,
}

/** Passes over bytes up to the first that `isSought`. False if they end first. */
function* skipUntil(cursor: Cursor, isSought: (byte: number) => boolean): Reading<boolean> {
  for (let bytes = yield* cursor.peek(1); bytes.length > 0; bytes = yield* cursor.peek(1)) {
    const place = bytes.findIndex(isSought);
    cursor.advance(place < 0 ? bytes.length : place);
    if (place >= 0) return true;
  }
  return false;
}

function* skipHeader(cursor: Cursor): Reading<void> {
  const start = cursor.position;
  const [first, second, method, flags] = yield* cursor.take(10, "a member's header");
  if (first !== 0x1f || second !== 0x8b || method !== 8) throw cursor.damaged("expected a member, or the end", start);
  if (flags & Flag.Extra) {
    const length = viewOf(yield* cursor.take(2, "the extra field's length")).getUint16(0, true);
    yield* cursor.take(length, "the extra field");
  }
  for (const flag of [Flag.Name, Flag.Comment]) {
    if (!(flags & flag)) continue;
    yield* skipUntil(cursor, (byte) => byte === 0);
    yield* cursor.take(1, "the end of a name or a comment");
  }
  if (flags & Flag.HeaderCrc) yield* cursor.take(2, "the header's checksum");
}

/** How much of its input lies past the end of the deflated data; undefined before that end. fflate has no call for it. */
function unusedBytes(inflater: Inflate): number | undefined {
  const { s: state, p: pending } = inflater as unknown as { s: { f?: 0 | 1; l?: unknown; p: number }; p: Uint8Array };
  const { f: isLastBlock, l: openBlock, p: bitsUsed } = state;
  return isLastBlock && !openBlock ? pending.length - Math.ceil(bitsUsed / 8) : undefined;
}

async function* inflateMember(cursor: Cursor): Chunks {
  await finish(skipHeader(cursor));
  let output: Uint8Array = new Uint8Array(0);
  const inflater = new Inflate((piece) => {
    output = piece;
  });
  let [crc, size] = [0, 0];
  for (let unused: number | undefined; unused === undefined; ) {
    const input = (await finish(cursor.peek(INFLATE_BYTES))).subarray(0, INFLATE_BYTES);
    if (input.length === 0) throw cursor.damaged("expected more deflated data, but it ends");
    try {
      inflater.push(input);
    } catch (error) {
      throw cursor.damaged(`expected deflated data: ${messageOf(error)}`);
    }
    unused = unusedBytes(inflater);
    cursor.advance(input.length - (unused ?? 0));
    crc = crc32(output, crc);
    size += output.length;
    yield output;
  }
  const trailer = viewOf(await finish(cursor.take(8, "a member's checksum and length")));
  if (trailer.getUint32(0, true) !== crc || trailer.getUint32(4, true) !== size >>> 0) {
    throw cursor.damaged(`expected the CRC-32 ${crc.toString(16)} and the length ${size}`, cursor.position - 8);
  }
}

/** Takes input only as its output is used. */
export async function* gunzip(chunks: Chunks, name: string): Chunks {
  const iterator = chunks[Symbol.asyncIterator]();
  const cursor = new Cursor(name, supplyOfStream(iterator));
  cursor.format = "gzip file";
  try {
    // Zeros may follow a member, as they do on a tape.
    do yield* inflateMember(cursor);
    while (await finish(skipUntil(cursor, (byte) => byte !== 0)));
  } finally {
    await iterator.return?.();
  }
}
