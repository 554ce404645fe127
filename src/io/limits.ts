// What a file may ask of a reader. Each limit is far above what real files need, and the manual states them.
import { showBytes } from "../errors.js";

export const MAX_NPY_HEADER_BYTES = 2 ** 20;
/** The reference implementation's own limit. */
export const MAX_SAFETENSORS_HEADER_BYTES = 100_000_000;
export const MAX_ZIP_DIRECTORY_BYTES = 2 ** 28;
/** Of one gzip file or one zip member. The largest published vector tables are under half of it. */
export const MAX_INFLATED_BYTES = 2 ** 34;
/** Of a zip that arrives as a stream, and so must be held whole; and of a CSV that does, and must be read twice. */
export const MAX_HELD_BYTES = 2 ** 32;
/** All that linear memory can hold. */
export const MAX_ARRAY_BYTES = 2 ** 32;
/** Of strings in a list, of keys in a table, and of values in JSON. It is all that V8 lets a Map hold. */
export const MAX_STRINGS = 2 ** 24;
/** Of the words of a corpus, the rare ones included. */
export const MAX_DISTINCT_WORDS = 2 ** 26;
/** Of all the strings in a list or a table together. The JavaScript heap cannot fail gently. */
export const MAX_CHARACTERS = 2 ** 28;
/** Of lists, objects and keys in one JSON text. A tensor takes 7, and V8 all but hangs on an object of 2^23 keys. */
export const MAX_JSON_STRUCTURES = 8e6;
export const MAX_CSV_COLUMNS = 2 ** 17;
/** A row is parsed in one go, while the event loop waits. */
export const MAX_CSV_ROW_CHARACTERS = 2 ** 22;

/** The end of a message, as in `the header is ${overLimit(size, limit)}`. */
export function overLimit(bytes: number, limit: number): string {
  return `${showBytes(bytes)}, over the limit of ${showBytes(limit)}`;
}
