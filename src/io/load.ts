// Arrays and lists of strings from files.
import { checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { visitContents } from "./contents.js";
import type { Cursor } from "./cursor.js";
import { type Entry, noSuchMember } from "./entry.js";
import { readFrom, readFromBytes } from "./input.js";
import { gather, type Members, type NamedArrays } from "./named.js";
import type { Reading } from "./reading.js";
import type { Source } from "./source.js";

/** Options of `load`, `decode` and their forms for strings. */
export interface LoadOptions {
  /** Which member to read, from a file that has several. */
  name?: string;
}

/** Options of `loadAll` and `decodeAll`. */
export interface LoadAllOptions {
  /** Which members to read. The others are skipped. */
  names?: readonly string[];
}

type Reader<T> = (cursor: Cursor) => Reading<T>;

function* gatherNamed(cursor: Cursor, kind: Entry["kind"], names: readonly string[]): Reading<Members> {
  const sought = new Set(names);
  const members = yield* gather(
    (visit) => visitContents(cursor, visit, sought),
    [kind],
    (name) => sought.has(name),
  );
  const { arrays, strings } = members;
  const missing = names.find((name) => !arrays.has(name) && !strings.has(name));
  if (missing === undefined) return members;
  arrays.dispose();
  const reason = arrays.skipped.get(missing);
  if (reason) throw cursor.refused("unsupported", `has a member ${show(missing)}, but it ${reason}`);
  throw noSuchMember(cursor, missing, members.names);
}

function* gatherOnly(cursor: Cursor, kind: Entry["kind"]): Reading<Members> {
  let count = 0;
  const members = yield* gather(
    (visit) => visitContents(cursor, visit),
    [kind],
    () => ++count === 1,
  );
  if (count !== 1) {
    members.arrays.dispose();
    const advice = count > 1 ? `, ${show(members.names)}; give a name, or use loadAll() or decodeAll()` : "";
    throw cursor.refused("argument", `has ${count} members${advice}`);
  }
  for (const reason of members.arrays.skipped.values()) throw cursor.refused("unsupported", reason);
  return members;
}

function readerOfOne(caller: string, kind: Entry["kind"], options: LoadOptions): Reader<Members> {
  const { name } = checkOptions(caller, options, ["name"]);
  if (name === undefined) return (cursor) => gatherOnly(cursor, kind);
  if (typeof name !== "string") throw new NdError("argument", `${caller}: name must be a string, got ${show(name)}`);
  return (cursor) => gatherNamed(cursor, kind, [name]);
}

function readerOfAll(caller: string, options: LoadAllOptions): Reader<Members> {
  const { names } = checkOptions(caller, options, ["names"]);
  if (names === undefined) return (cursor) => gather((visit) => visitContents(cursor, visit), ["array"]);
  if (!Array.isArray(names) || [...names].some((name) => typeof name !== "string")) {
    throw new NdError("argument", `${caller}: names must be a list of strings, got ${show(names)}`);
  }
  const own = [...names];
  return (cursor) => gatherNamed(cursor, "array", own);
}

function only<T>(map: Map<string, T>): T {
  return map.values().next().value as T;
}

/** The array in the bytes of a .npy file or an ND4J stream, or one member of a file that `decodeAll` reads. */
export function decode(bytes: Uint8Array | ArrayBuffer, options: LoadOptions = {}, ...extra: []): NDArray {
  checkNoMore("decode", extra);
  return only(readFromBytes("decode", bytes, readerOfOne("decode", "array", options)).arrays);
}

/** Every numeric array in the bytes of an .npz, a safetensors file, an ND4J `DataSet` or a DL4J model. */
export function decodeAll(bytes: Uint8Array | ArrayBuffer, options: LoadAllOptions = {}, ...extra: []): NamedArrays {
  checkNoMore("decodeAll", extra);
  return readFromBytes("decodeAll", bytes, readerOfAll("decodeAll", options)).arrays;
}

/** A NumPy string array, from a .npy file or a member of an .npz, as a flat list in row-major order. */
export function decodeStrings(bytes: Uint8Array | ArrayBuffer, options: LoadOptions = {}, ...extra: []): string[] {
  checkNoMore("decodeStrings", extra);
  return only(readFromBytes("decodeStrings", bytes, readerOfOne("decodeStrings", "strings", options)).strings);
}

/**
 * Reads the array in a .npy file or an ND4J stream, or one member of a file that `loadAll` reads. The format is
 * recognized from the contents, which may be compressed with gzip.
 */
export async function load(source: Source, options: LoadOptions = {}, ...extra: []): Promise<NDArray> {
  checkNoMore("load", extra);
  return only((await readFrom("load", source, readerOfOne("load", "array", options))).arrays);
}

/** Reads every numeric array in an .npz, a safetensors file, an ND4J `DataSet` or a DL4J model, plain or gzip. */
export async function loadAll(source: Source, options: LoadAllOptions = {}, ...extra: []): Promise<NamedArrays> {
  checkNoMore("loadAll", extra);
  return (await readFrom("loadAll", source, readerOfAll("loadAll", options))).arrays;
}

/** Reads a NumPy string array, from a .npy file or a member of an .npz, as a flat list in row-major order. */
export async function loadStrings(source: Source, options: LoadOptions = {}, ...extra: []): Promise<string[]> {
  checkNoMore("loadStrings", extra);
  return only((await readFrom("loadStrings", source, readerOfOne("loadStrings", "strings", options))).strings);
}
