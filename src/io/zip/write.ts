// A zip written in one pass and in little memory. The same members always give the same bytes.
import { Deflate } from "fflate";
import { NdError } from "../../errors.js";
import { ByteQueue, type Field, pack, utf8Bytes } from "../bytes.js";
import { MAX_ZIP_DIRECTORY_BYTES, overLimit } from "../limits.js";
import { crc32 } from "./crc32.js";
import { FixedBytes, Flag, type Member, Method, SEE_ZIP64, Signature, ZIP64_EXTRA_ID } from "./records.js";

/** A member up to this size is held back until its header can state its checksum, which the simplest readers need. */
const HELD_BYTES = 1 << 25;
/** Few enough that deflating them does not hold up the event loop. */
const DEFLATE_BYTES = 1 << 15;
const DIRECTORY_PIECE_BYTES = 1 << 16;
const NOTHING = new Uint8Array(0);
const PLAIN_VERSION = 20;
const ZIP64_VERSION = 45;
/** 1 January 1980, the earliest that a zip can state. */
const DATE = 0x21;
const MIDNIGHT = 0;
const SEE_ZIP64_COUNT = 0xffff;

/** The fields that a local header and a directory entry share. */
function sharedFields(
  member: Member,
  wide: readonly number[],
): { fields: Field[]; name: Uint8Array; extra: Uint8Array } {
  const name = utf8Bytes(member.name);
  const isWide = wide.length > 0;
  const extra = pack(
    "little",
    isWide ? [[2, ZIP64_EXTRA_ID], [2, wide.length * 8], ...wide.map((value): Field => [8, value])] : [],
  );
  const fields: Field[] = [
    [2, isWide ? ZIP64_VERSION : PLAIN_VERSION],
    [2, member.flags],
    [2, member.method],
    [2, MIDNIGHT],
    [2, DATE],
    [4, member.crc],
    [4, isWide ? SEE_ZIP64 : member.packedSize],
    [4, isWide ? SEE_ZIP64 : member.size],
    [2, name.length],
    [2, extra.length],
  ];
  return { fields, name, extra };
}

function localHeader(member: Member, wide: readonly number[]): Uint8Array {
  const { fields, name, extra } = sharedFields(member, wide);
  return pack("little", [[4, Signature.LocalHeader], ...fields, name, extra]);
}

function directoryEntry(member: Member): Uint8Array {
  const values = [member.size, member.packedSize, member.offset];
  const isWide = values.some((value) => value >= SEE_ZIP64);
  const { fields, name, extra } = sharedFields(member, isWide ? values : []);
  // The comment's length, the disk's number and the file's attributes.
  const unused = new Uint8Array(10);
  const offset = isWide ? SEE_ZIP64 : member.offset;
  return pack("little", [
    [4, Signature.DirectoryEntry],
    [2, ZIP64_VERSION],
    ...fields,
    unused,
    [4, offset],
    name,
    extra,
  ]);
}

function* endRecords(count: number, length: number, offset: number): Iterable<Uint8Array> {
  if (count >= SEE_ZIP64_COUNT || offset >= SEE_ZIP64) {
    const versions: Field[] = [
      [2, ZIP64_VERSION],
      [2, ZIP64_VERSION],
    ];
    const totals = [0, count, count, length, offset].map((value): Field => [8, value]);
    yield pack("little", [[4, Signature.End64], [8, FixedBytes.End64 - 12], ...versions, ...totals]);
    yield pack("little", [
      [4, Signature.End64Locator],
      [4, 0],
      [8, offset + length],
      [4, 1],
    ]);
  }
  const short: Field = [2, Math.min(count, SEE_ZIP64_COUNT)];
  yield pack("little", [
    [4, Signature.End],
    [4, 0],
    short,
    short,
    [4, length],
    [4, Math.min(offset, SEE_ZIP64)],
    [2, 0],
  ]);
}

/** A member's packed bytes, with a piece for each short stretch of work. Its checksum and sizes are filled in. */
function* packedPieces(member: Member, plain: Iterable<Uint8Array>): Iterable<Uint8Array> {
  const packed = new ByteQueue();
  const deflater = member.method === Method.Deflated ? new Deflate((piece) => packed.add(piece)) : undefined;
  const take = (): Uint8Array => {
    member.packedSize += packed.length;
    return packed.take();
  };
  for (const piece of plain) {
    if (piece.length === 0) yield NOTHING;
    const step = deflater ? DEFLATE_BYTES : piece.length;
    for (let at = 0; at < piece.length; at += step) {
      const part = piece.subarray(at, at + step);
      member.crc = crc32(part, member.crc);
      member.size += part.length;
      if (deflater) deflater.push(part);
      else packed.add(part);
      yield take();
    }
  }
  if (!deflater) return;
  deflater.push(NOTHING, true);
  yield take();
}

function* memberPieces(member: Member, plain: Iterable<Uint8Array>): Iterable<Uint8Array> {
  const held: Uint8Array[] = [];
  for (const piece of packedPieces(member, plain)) {
    held.push(piece);
    if (member.size <= HELD_BYTES) {
      yield NOTHING;
      continue;
    }
    if (!(member.flags & Flag.Descriptor)) {
      member.flags |= Flag.Descriptor;
      yield localHeader({ ...member, crc: 0 }, [0, 0]);
    }
    yield* held.splice(0);
  }
  if (member.flags & Flag.Descriptor) {
    yield pack("little", [
      [4, Signature.Descriptor],
      [4, member.crc],
      [8, member.packedSize],
      [8, member.size],
    ]);
  } else {
    yield localHeader(member, []);
    yield* held;
  }
}

/** Each file is a name, of at most 65,535 bytes, and its contents in pieces. */
export function* zipPieces(
  caller: string,
  files: Iterable<readonly [string, Iterable<Uint8Array>]>,
  compress: boolean,
): Iterable<Uint8Array> {
  const method = compress ? Method.Deflated : Method.Stored;
  const directory: Uint8Array[] = [];
  const latest = new ByteQueue();
  let count = 0;
  let offset = 0;
  let length = 0;
  for (const [name, plain] of files) {
    const member = { name, flags: Flag.Utf8, method, crc: 0, packedSize: 0, size: 0, offset };
    for (const piece of memberPieces(member, plain)) {
      offset += piece.length;
      yield piece;
    }
    const entry = directoryEntry(member);
    latest.add(entry);
    if (latest.length >= DIRECTORY_PIECE_BYTES) directory.push(latest.take());
    count++;
    length += entry.length;
    if (length > MAX_ZIP_DIRECTORY_BYTES) {
      throw new NdError(
        "limit",
        `${caller}: the zip directory would take ${overLimit(length, MAX_ZIP_DIRECTORY_BYTES)}`,
      );
    }
  }
  yield* directory;
  yield latest.take();
  yield* endRecords(count, length, offset);
}
