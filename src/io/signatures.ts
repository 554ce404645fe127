// What a file is, by its first bytes. A name proves nothing: `.bin` means at least four things.
import type { Cursor } from "./cursor.js";
import type { Reading } from "./reading.js";

export type Kind = "npy" | "zip" | "nd4j" | "nd4j-dataset" | "safetensors" | "gzip";

const HEAD_BYTES = 48;

// Each pattern is matched against the first bytes read as Latin-1, and is a string because it has control characters.
const ND4J_MODE = "\0(\x04HEAP|\x06DIRECT|\x07JAVACPP|\nLONG_SHAPE|\x10MIXED_DATA_TYPES)";

type Signatures<T> = readonly (readonly [RegExp, T])[];

function signatures<T>(rows: readonly (readonly [pattern: string, T])[]): Signatures<T> {
  return rows.map(([pattern, meaning]) => [new RegExp(`^(${pattern})`, "s"), meaning]);
}

const KINDS = signatures<Kind>([
  ["\x93NUMPY", "npy"],
  ["PK(\x03\x04|\x05\x06)", "zip"],
  [ND4J_MODE, "nd4j"],
  [`[\x01-\x3f]${ND4J_MODE}`, "nd4j-dataset"],
  // It starts with a length, which may look like any other signature.
  [".{5}\0\0\0\\{", "safetensors"],
  ["\x1f\x8b", "gzip"],
]);

export const PICKLE_ADVICE =
  "a pickle can run code, so it is never read. In Python, save the data again with numpy.save, " +
  "safetensors' save_file or gensim's save_word2vec_format";

/** Files that people bring by mistake. */
const FOREIGN = signatures<string>([
  ["\x80[\x02-\x05]", `a Python pickle; ${PICKLE_ADVICE}`],
  ["\xba\x16\x4f\x2f", "a fastText model; open it with loadFastText(), or load the .vec file that comes with it"],
  ["\xac\xed\0", "a Java object stream; in Java, save the array again with Nd4j.write"],
  [".\0\0\0ORTM", "a model in ONNX Runtime's own format; load the .onnx file that it was made from"],
  ["\x89HDF", "an HDF5 file; read it with h5py and save its arrays with numpy.savez"],
  ["BZh[1-9]1AY|\xfd7zXZ|\\(\xb5\x2f\xfd|7z\xbc\xaf", "compressed with neither gzip nor zip; unpack it first"],
  ["\xff\xfe|\xfe\xff", "UTF-16 or UTF-32 text; save it again as UTF-8"],
  ["version https://git-lfs", "a Git LFS pointer, not the file that it stands for; run `git lfs pull`"],
  ["\\s*<(!DOCTYPE|!doctype|html[ >][^-\\d])", "a web page, not the file that it may link to; check the address"],
]);

function* lookUp<T>(cursor: Cursor, table: Signatures<T>): Reading<T | undefined> {
  const head = Reflect.apply(String.fromCharCode, undefined, (yield* cursor.peek(HEAD_BYTES)).subarray(0, HEAD_BYTES));
  return table.find(([pattern]) => pattern.test(head))?.[1];
}

/** The kind of what comes next, which is left unread. Word vectors have no signature. */
export function identify(cursor: Cursor): Reading<Kind | undefined> {
  return lookUp(cursor, KINDS);
}

/** Names a known file that is not read here, and says what to do instead. */
export function* refuseForeign(cursor: Cursor): Reading<void> {
  const description = yield* lookUp(cursor, FOREIGN);
  if (description) throw cursor.refused("unsupported", `is ${description}`);
}
