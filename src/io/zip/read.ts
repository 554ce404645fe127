// A zip's members, found through its directory: local headers may lack their sizes.
import { Inflate } from "fflate";
import { messageOf, NdError, show } from "../../errors.js";
import { validUtf8Text, viewOf } from "../bytes.js";
import { Cursor, type Supply, supplyOfPieces } from "../cursor.js";
import { INFLATE_BYTES } from "../gzip.js";
import { madeSeekable, type SeekableSupply } from "../input.js";
import { MAX_INFLATED_BYTES, MAX_ZIP_DIRECTORY_BYTES, overLimit } from "../limits.js";
import type { Reading } from "../reading.js";
import { crc32 } from "./crc32.js";
import { CLUTTER, FixedBytes, Flag, type Member, Method, SEE_ZIP64, Signature, ZIP64_EXTRA_ID } from "./records.js";

export interface Zip {
  readonly subject: string;
  readonly supply: SeekableSupply;
  /** By name. As in Python, the later of two members with one name is the one that counts. */
  readonly members: ReadonlyMap<string, Member>;
}

const MAX_COMMENT_BYTES = 0xffff;
const FETCH_BYTES = 1 << 18;

function cursorAt({ subject, supply }: Omit<Zip, "members">, position: number): Cursor {
  const cursor = new Cursor(subject, supply, position);
  cursor.format = "zip archive";
  return cursor;
}

function getUint64(view: DataView, at: number): number {
  return Number(view.getBigUint64(at, true));
}

function* takeRecord(cursor: Cursor, signature: Signature, length: FixedBytes, what: string): Reading<DataView> {
  const record = viewOf((yield* cursor.take(length, what)).slice());
  if (record.getUint32(0, true) !== signature) throw cursor.damaged(`expected ${what}`, cursor.position - length);
  return record;
}

function* locateDirectory(zip: Omit<Zip, "members">): Reading<{ count: number; length: number; offset: number }> {
  const tailBytes = Math.min(zip.supply.size, FixedBytes.End64Locator + FixedBytes.End + MAX_COMMENT_BYTES);
  const cursor = cursorAt(zip, zip.supply.size - tailBytes);
  const tail = viewOf(yield* cursor.take(tailBytes, "the end record"));
  const isEnd = (at: number): boolean =>
    tail.getUint32(at, true) === Signature.End && at + FixedBytes.End + tail.getUint16(at + 20, true) <= tailBytes;
  let end = tailBytes - FixedBytes.End;
  while (end >= 0 && !isEnd(end)) end--;
  if (end < 0) throw cursor.damaged("expected an end record before the end; the file may have been cut short");

  const locator = end - FixedBytes.End64Locator;
  if (locator < 0 || tail.getUint32(locator, true) !== Signature.End64Locator) {
    const count = tail.getUint16(end + 10, true);
    return { count, length: tail.getUint32(end + 12, true), offset: tail.getUint32(end + 16, true) };
  }
  const end64 = cursorAt(zip, getUint64(tail, locator + 8));
  const record = yield* takeRecord(end64, Signature.End64, FixedBytes.End64, "the zip64 end record");
  return { count: getUint64(record, 32), length: getUint64(record, 40), offset: getUint64(record, 48) };
}

/** The 64-bit values among a directory entry's extra fields. */
function zip64Values(extras: DataView): number[] {
  for (let at = 0; at + 4 <= extras.byteLength; at += 4 + extras.getUint16(at + 2, true)) {
    if (extras.getUint16(at, true) !== ZIP64_EXTRA_ID) continue;
    const length = Math.min(extras.getUint16(at + 2, true), extras.byteLength - at - 4) >> 3;
    return Array.from({ length }, (_, index) => getUint64(extras, at + 4 + index * 8));
  }
  return [];
}

/** Windows writes names in a code page that the zip does not name. A character for each byte keeps them distinct. */
function* readName(cursor: Cursor, length: number): Reading<string> {
  const bytes = yield* cursor.take(length, "a member's name");
  return validUtf8Text(bytes) ?? String.fromCharCode(...bytes);
}

function* readEntry(cursor: Cursor): Reading<Member> {
  const entry = yield* takeRecord(cursor, Signature.DirectoryEntry, FixedBytes.DirectoryEntry, "a directory entry");
  const name = yield* readName(cursor, entry.getUint16(28, true));
  const wide = zip64Values(viewOf(yield* cursor.take(entry.getUint16(30, true), "a member's extra fields")));
  yield* cursor.take(entry.getUint16(32, true), "a member's comment");
  const [size, packedSize, offset] = [24, 20, 42]
    .map((at) => entry.getUint32(at, true))
    .map((value) => (value === SEE_ZIP64 ? (wide.shift() ?? value) : value));
  const [flags, method] = [entry.getUint16(8, true), entry.getUint16(10, true)];
  return { name, flags, method, crc: entry.getUint32(16, true), packedSize, size, offset };
}

/** `cursor` is at the zip's first byte. */
export function* openZip(cursor: Cursor): Reading<Zip> {
  const zip = { subject: cursor.subject, supply: yield* madeSeekable(cursor), members: new Map<string, Member>() };
  const { count, length, offset } = yield* locateDirectory(zip);
  const directory = cursorAt(zip, offset);
  directory.checkHolds(length, "the directory");
  if (length > MAX_ZIP_DIRECTORY_BYTES) {
    throw cursor.refused("limit", `has a zip directory of ${overLimit(length, MAX_ZIP_DIRECTORY_BYTES)}`);
  }
  let found = 0;
  for (; directory.position < offset + length; found++) {
    const member = yield* readEntry(directory);
    if (!CLUTTER.test(member.name)) zip.members.set(member.name, member);
  }
  // macOS lets the count wrap around, where it should write zip64.
  if (found !== count && found % 2 ** 16 !== count)
    throw directory.damaged(`expected ${count} members in the directory, but it has ${found}`, offset);
  return zip;
}

/** Why a member cannot be opened, as words that follow "it"; or undefined if it can. */
export function whyUnreadable({ flags, method }: Member): string | undefined {
  if (flags & Flag.Encrypted) return "is encrypted; unpack the archive first";
  if (method === Method.Stored || method === Method.Deflated) return undefined;
  return `is compressed with zip method ${method}, which is not deflate; unpack the archive first`;
}

function inflating(packed: Cursor, member: Member): Supply {
  const end = packed.position + member.packedSize;
  let piece: Uint8Array | undefined;
  let total = 0;
  const inflater = new Inflate((output) => {
    piece = output;
    total += output.length;
  });
  return supplyOfPieces(function* () {
    if (packed.position === end) return undefined;
    if ((yield* packed.peek(1)).length < INFLATE_BYTES)
      yield* packed.peek(Math.min(end - packed.position, FETCH_BYTES));
    const input = yield* packed.take(Math.min(end - packed.position, INFLATE_BYTES), "deflated data");
    try {
      inflater.push(input, packed.position === end);
    } catch (error) {
      throw packed.damaged(
        `expected the deflated data of ${show(member.name)}: ${messageOf(error)}`,
        packed.position - input.length,
      );
    }
    if (total > member.size)
      throw packed.damaged(`expected ${show(member.name)} to inflate to ${member.size} bytes, not more`);
    return piece;
  });
}

/** A cursor over a member's plain bytes. Their checksum is verified as the last of them is read. */
export function* openMember(zip: Zip, member: Member): Reading<Cursor> {
  const { name, size, packedSize, offset } = member;
  const subject = `${zip.subject}, member ${show(name)},`;
  const reason = whyUnreadable(member);
  if (reason) throw new NdError("unsupported", `${subject} ${reason}`);
  if (size > MAX_INFLATED_BYTES)
    throw new NdError("limit", `${subject} unpacks to ${overLimit(size, MAX_INFLATED_BYTES)}`);

  const packed = cursorAt(zip, offset);
  const header = yield* takeRecord(
    packed,
    Signature.LocalHeader,
    FixedBytes.LocalHeader,
    `the header of ${show(name)}`,
  );
  const localName = yield* readName(packed, header.getUint16(26, true));
  if (localName !== name)
    throw packed.damaged(`expected the header of ${show(name)}, not of ${show(localName)}`, offset);
  yield* packed.take(header.getUint16(28, true), "a member's extra fields");
  packed.checkHolds(packedSize, `the data of ${show(name)}`);

  const isStored = member.method === Method.Stored;
  if (isStored && size !== packedSize)
    throw packed.damaged(`expected ${size} stored bytes of ${show(name)}, not ${packedSize}`);
  const inflated = isStored ? undefined : inflating(packed, member);
  let crc = 0;
  return new Cursor(subject, {
    size: isStored ? size : undefined,
    isSeekable: false,
    *read(position, wholeRoom) {
      if (position === size) return 0;
      const room = (): Uint8Array => wholeRoom().subarray(0, size - position);
      const count = yield* inflated ? inflated.read(position, room) : packed.read(room);
      if (count === 0) throw packed.damaged(`expected ${size} bytes of ${show(name)}, but they end after ${position}`);
      crc = crc32(room().subarray(0, count), crc);
      if (position + count === size && crc !== member.crc) {
        throw packed.damaged(
          `expected ${show(name)} to have the CRC-32 ${member.crc.toString(16)}, not ${crc.toString(16)}`,
          offset,
        );
      }
      return count;
    },
  });
}
