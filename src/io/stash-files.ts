// A stash as an .npz: its arrays, and one more member that gives each one's key. docs/formats.md has the layout.
import { checkBoolean, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { elementBytesOf, footprintOf } from "../stash/entry.js";
import type { HeldEntries } from "../stash/held.js";
import { excessOf } from "../stash/limits.js";
import { type SavedEntry, Stash } from "../stash/stash.js";
import { joinBytes } from "./bytes.js";
import { visitContents } from "./contents.js";
import type { Cursor } from "./cursor.js";
import { readFrom, readFromBytes } from "./input.js";
import { checkJsonSize } from "./json.js";
import { gather } from "./named.js";
import { npyPieces } from "./npy.js";
import { streamed } from "./outgoing.js";
import type { Reading } from "./reading.js";
import { checkPath, writeAtomically } from "./sink.js";
import type { Source } from "./source.js";
import { whyUnfitName } from "./storable.js";
import { LongString } from "./strings.js";
import { zipPieces } from "./zip/write.js";

/** Options of `saveStash` and `encodeStash`. */
export interface SaveStashOptions {
  /** Deflates the arrays. */
  compress?: boolean;
}

const INDEX = "__ndwasm_stash__";
const VERSION = 1;
const ENTRIES_IN_A_PART = 1024;
/** What an unzipper or a terminal might obey: a path from a root or a drive, a Windows device, a control character. */
const HARMFUL_NAME = /^[\\/]|^[a-z]:|(^|[\\/])(con|prn|aux|nul|com\d|lpt\d)($|[.\\/])|\p{Cc}/iu;

function checkStash(caller: string, stash: unknown): Stash {
  if (!(stash instanceof Stash)) throw new NdError("argument", `${caller}: expected a stash, got ${show(stash)}`);
  if (stash.isDisposed) throw new NdError("disposed", `${caller}: the stash ${show(stash.name)} can no longer be used`);
  return stash;
}

/** Adds a name for each entry to `names`, and then gives the index. Until then its pieces are empty, to allow pauses. */
function* indexPieces(caller: string, held: HeldEntries, names: Set<string>): Iterable<Uint8Array> {
  const index = new LongString(`${caller}: the list of keys`);
  const isFree = (name: string): boolean => name !== INDEX && !names.has(name);
  let part = [`{"version":${VERSION},"entries":[`];
  for (const [key, expiresAt] of held.keys()) {
    let name = String(key);
    for (let number = names.size; !isFree(name) || HARMFUL_NAME.test(name) || whyUnfitName(name, "npz"); number++) {
      name = `arr_${number}`;
    }
    // JSON writes the Infinity of an entry that never expires as null.
    const item = expiresAt === undefined ? [name, key] : [name, key, expiresAt];
    part.push(`${names.size > 0 ? "," : ""}${JSON.stringify(item)}`);
    names.add(name);
    if (part.length < ENTRIES_IN_A_PART) continue;
    index.append(part.join(""));
    part = [];
    yield new Uint8Array(0);
  }
  index.append(`${part.join("")}]}`);
  yield* npyPieces(index);
}

/** The files of the zip, made one at a time. */
function* filesOf(caller: string, held: HeldEntries): Iterable<[string, Iterable<Uint8Array>]> {
  const names = new Set<string>();
  yield [`${INDEX}.npy`, indexPieces(caller, held, names)];
  const unused = names.values();
  for (const array of held.values()) yield [`${unused.next().value}.npy`, npyPieces(streamed(array, array.order))];
}

function isCompressed(caller: string, options: SaveStashOptions): boolean {
  const { compress = false } = checkOptions(caller, options, ["compress"]);
  return checkBoolean(`${caller}: compress`, compress);
}

function parseIndex(cursor: Cursor, text: string | undefined): unknown[] {
  if (text === undefined) throw cursor.refused("format", `is not a saved stash: it has no ${INDEX}; use loadAll()`);
  checkJsonSize(cursor.subject, text);
  let index: { version?: unknown; entries?: unknown };
  try {
    index = Object(JSON.parse(text));
  } catch {
    index = {};
  }
  if (typeof index.version === "number" && index.version !== VERSION) {
    throw cursor.refused(
      "unsupported",
      `is a stash of version ${index.version}, and this release reads version ${VERSION}`,
    );
  }
  if (index.version === VERSION && Array.isArray(index.entries)) return index.entries;
  throw cursor.damaged(`expected JSON with a version and entries, got ${show(text)}`, INDEX);
}

function* restore(cursor: Cursor, stash: Stash): Reading<Stash> {
  const members = yield* gather(
    (visit) => visitContents(cursor, visit),
    ["array", "strings"],
    (name, kind) => kind === "array" || name === INDEX,
  );
  using arrays = members.arrays;
  cursor.format = "saved stash";
  const used = new Set<string>();
  const entries: SavedEntry[] = [];
  const usage = { count: 0, bytes: 0, footprint: 0 };
  for (const entry of parseIndex(cursor, members.strings.get(INDEX)?.[0])) {
    const [name, key, time] = Array.isArray(entry) ? entry : [];
    const expiresAt = time === null ? Infinity : time;
    const array = arrays.get(name);
    if (!array || used.has(name) || !(typeof key === "string" || Number.isSafeInteger(key))) {
      throw cursor.damaged(`expected the name of a further array in the file and a key, got ${show(entry)}`, INDEX);
    }
    if (expiresAt !== undefined && typeof expiresAt !== "number") {
      throw cursor.damaged(`expected a time after the key, got ${show(entry)}`, INDEX);
    }
    used.add(name);
    yield;
    if (expiresAt <= Date.now()) continue;
    entries.push({ key, array, expiresAt });
    usage.count++;
    usage.bytes += elementBytesOf(array);
    usage.footprint += footprintOf(key, array);
  }
  const excess = excessOf(usage, stash);
  if (excess)
    throw cursor.refused("limit", `has ${excess.amount}, and the stash ${show(stash.name)} has ${excess.limit}`);
  yield* stash.moveIn("loading a stash", entries);
  return stash;
}

/** A stash's entries as the bytes of an .npz. Each key keeps its type. */
export function encodeStash(stash: Stash, options: SaveStashOptions = {}, ...extra: []): Uint8Array<ArrayBuffer> {
  checkNoMore("encodeStash", extra);
  const compress = isCompressed("encodeStash", options);
  using held = checkStash("encodeStash", stash).hold("encodeStash");
  return joinBytes("encodeStash", zipPieces("encodeStash", filesOf("encodeStash", held), compress));
}

/** Writes the entries that a stash has now to an .npz, whole or not at all. The stash may change in the meantime. */
export async function saveStash(
  path: string,
  stash: Stash,
  options: SaveStashOptions = {},
  ...extra: []
): Promise<void> {
  checkNoMore("saveStash", extra);
  checkPath("saveStash", path);
  const compress = isCompressed("saveStash", options);
  using held = checkStash("saveStash", stash).hold("saveStash");
  await writeAtomically(path, zipPieces("saveStash", filesOf("saveStash", held), compress));
}

/** Puts the entries that `encodeStash` wrote into `stash`, and returns it. A bad file leaves the stash unchanged. */
export function decodeStash(bytes: Uint8Array | ArrayBuffer, stash: Stash, ...extra: []): Stash {
  checkNoMore("decodeStash", extra);
  checkStash("decodeStash", stash);
  return readFromBytes("decodeStash", bytes, (cursor) => restore(cursor, stash));
}

/** Puts the entries that `saveStash` wrote into `stash`, and returns it. A bad file leaves the stash unchanged. */
export async function loadStash(source: Source, stash: Stash, ...extra: []): Promise<Stash> {
  checkNoMore("loadStash", extra);
  checkStash("loadStash", stash);
  return readFrom("loadStash", source, (cursor) => restore(cursor, stash));
}
