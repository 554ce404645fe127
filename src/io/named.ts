// Many members of a file, gathered in one pass.
import { checkNoMore } from "../checks.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { FileInfo } from "./contents.js";
import { readArray } from "./elements.js";
import { type Entry, namesOf, type Visit } from "./entry.js";
import type { Reading } from "./reading.js";
import type { Metadata } from "./safetensors.js";
import { readStrings } from "./strings.js";

/** A file's arrays by name, in the file's order. Disposing it disposes them all. */
export class NamedArrays extends Map<string, NDArray> {
  /** The members that are not numeric arrays, each with the reason. */
  readonly skipped: Map<string, string> = new Map();
  /** A safetensors file's metadata; empty for other formats. */
  metadata: Metadata = {};

  /** Disposes every array in it. */
  dispose(...extra: []): void {
    checkNoMore("dispose", extra);
    for (const array of this.values()) array.dispose();
  }

  /** `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** @internal */
export interface Members {
  format: FileInfo["format"];
  arrays: NamedArrays;
  strings: Map<string, string[]>;
  /** The names of all entries, read or not. */
  names: string[];
}

/** @internal Calls `visit` for each entry of a file, as the functions of contents.ts do. */
export type Walk = (visit: Visit) => Reading<FileInfo>;

/** Why an entry is skipped when another kind is wanted. The words follow "it". */
function reasonFor(entry: Entry): string {
  if (entry.kind === "other") return entry.reason;
  if (entry.kind === "array") return `holds ${entry.stored.type.name} numbers, not strings; use load() or decode()`;
  return "holds strings, not numbers; use loadStrings() or decodeStrings()";
}

/**
 * @internal Reads the entries of the given kinds that `isSought` accepts, and reports those of other kinds.
 * If it fails, nothing is left allocated.
 */
export function* gather(
  walk: Walk,
  kinds: readonly Entry["kind"][],
  isSought: (name: string, kind: Entry["kind"]) => boolean = () => true,
): Reading<Members> {
  const read: { name: string; place: number; array: NDArray }[] = [];
  const members = { arrays: new NamedArrays(), strings: new Map<string, string[]>(), names: [] as string[] };
  function* visit(entry: Entry): Reading<void> {
    const names = namesOf(entry);
    const place = entry.place ?? members.names.length;
    members.names.push(...names);
    let array: NDArray | undefined;
    for (const name of names.filter((one) => isSought(one, entry.kind))) {
      if (entry.kind === "other" || !kinds.includes(entry.kind)) {
        members.arrays.skipped.set(name, reasonFor(entry));
      } else if (entry.kind === "strings") {
        members.strings.set(name, yield* readStrings(entry.stored));
      } else {
        array = array?.copyAs(array.type, array.order) ?? (yield* readArray(entry.stored));
        read.push({ name, place, array });
      }
    }
  }
  try {
    const { format, metadata = {} } = yield* walk(visit);
    for (const { name, array } of read.sort((a, b) => a.place - b.place)) {
      // A zip can have both "a" and "a.npy".
      members.arrays.get(name)?.dispose();
      members.arrays.set(name, array);
      yield;
    }
    members.arrays.metadata = metadata;
    return { format, ...members };
  } catch (error) {
    for (const { array } of read) array.dispose();
    throw error;
  }
}
