// A table as an .npz, which holds any keys and the counts too. docs/formats.md has the layout.
import { checkInteger } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { messageOf, NdError, show } from "../../errors.js";
import { utf8Bytes, utf8Text } from "../../io/bytes.js";
import { visitZip } from "../../io/contents.js";
import { checkJsonSize } from "../../io/json.js";
import { gather, type Members } from "../../io/named.js";
import { npyPieces } from "../../io/npy.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex } from "../../io/steps.js";
import type { Zip } from "../../io/zip/read.js";
import { zipPieces } from "../../io/zip/write.js";
import { packedLayout } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { bytesOf } from "../../ndarray/proxy.js";
import { parseKeys, stringifyKeys } from "../../search/key-lists.js";
import { Keys } from "../keys.js";
import type { Snapshot } from "../snapshot.js";
import type { WordVectors } from "../vectors.js";
import { cleanReport, LoadedVectors } from "./table.js";

const HEADER = "ndwasm_vectors";
const VERSION = 1;
const MEMBERS: ReadonlySet<string> = new Set([HEADER, "keys", "vectors", "counts"]);

/** Whether `saveVectors` wrote it. */
export function isSavedTable({ members }: Zip): boolean {
  return members.has(`${HEADER}.npy`);
}

/** NumPy's own `savez(path, keys=…, vectors=…)` is read too. */
export function holdsTable(zip: Zip): boolean {
  const names = [...zip.members.keys()].map((name) => name.replace(/\.npy$/, ""));
  return (
    isSavedTable(zip) ||
    (names.includes("keys") && names.includes("vectors") && !names.some((name) => name.startsWith("ndwasm_")))
  );
}

export function* npzPieces({ rows, wordCounts }: WordVectors, snapshot: Snapshot): Reading<Iterable<Uint8Array>> {
  const member = (name: string, elements: Uint8Array | Float64Array): [string, Iterable<Uint8Array>] => {
    const type = elements instanceof Float64Array ? TYPES.float64 : TYPES.uint8;
    return [
      `${name}.npy`,
      npyPieces({ type, shape: [elements.length], order: "c", pieces: [bytesOf(elements.slice())] }),
    ];
  };
  const members = [
    member(HEADER, utf8Bytes(JSON.stringify({ version: VERSION }))),
    member("keys", yield* stringifyKeys(rows)),
    ...(wordCounts ? [member("counts", wordCounts)] : []),
    ["vectors.npy", snapshot.npyPieces()] as const,
  ];
  return zipPieces("the vectors", members, false);
}

function checkVersion(subject: string, header: NDArray): void {
  const text = checkJsonSize(subject, utf8Text(bytesOf(header.toTypedArray())));
  const version = checkInteger("the version", JSON.parse(text)?.version, 1);
  if (version <= VERSION) return;
  throw new NdError(
    "unsupported",
    `${subject} has vectors of version ${version}, and this release reads up to ${VERSION}`,
  );
}

/** JSON under our header; otherwise NumPy's strings or integers. */
function* keysOf({ arrays, strings }: Members): Reading<Keys> {
  const stored = arrays.get("keys");
  if (arrays.has(HEADER) && stored?.dtype === "uint8") {
    return yield* parseKeys("keys", stored.toTypedArray() as Uint8Array, new Keys());
  }
  const isIntegers = stored?.ndim === 1 && stored.type.kind.endsWith("int");
  const listed = strings.get("keys") ?? (isIntegers ? stored.toTypedArray() : undefined);
  if (listed === undefined) throw new Error("its keys are not a list of strings or integers");
  const keys = new Keys();
  yield* forEachIndex(listed.length, (row) => {
    if (!keys.add(String(listed[row]))) throw new Error(`its key ${show(listed[row])} has more than one row`);
  });
  return keys;
}

function countsOf(stored: NDArray | undefined, size: number): Float64Array | undefined {
  if (stored === undefined) return undefined;
  const counts = stored.ndim === 1 && stored.size === size ? Float64Array.from(stored.toTypedArray(), Number) : [-1];
  if (counts.every((count) => count >= 0)) return counts as Float64Array;
  throw new Error("its counts are not a number for each key");
}

export function* readNpzTable(zip: Zip, limit = Infinity): Reading<LoadedVectors> {
  const members = yield* gather(
    (visit) => visitZip(zip, visit, MEMBERS),
    ["array", "strings"],
    (name) => MEMBERS.has(name),
  );
  using arrays = members.arrays;
  try {
    const [header, matrix] = [arrays.get(HEADER), arrays.get("vectors")];
    if (header) checkVersion(zip.subject, header);
    const all = yield* keysOf(members);
    if (matrix?.ndim !== 2 || matrix.shape[0] !== all.size || matrix.type.kind !== "float") {
      throw new Error(`its vectors are not a matrix of floats with a row for each of ${all.size} keys`);
    }
    const counts = countsOf(arrays.get("counts"), all.size)?.slice(0, limit);
    const keys = limit < all.size ? Keys.of(all.list.slice(0, limit)) : all;
    using wanted = matrix.slice(`:${keys.size}`);
    const isReady = keys === all && matrix.type === TYPES.float32 && matrix.layout.isPackedIn("c");
    const own = isReady ? matrix.view(packedLayout(matrix.layout.shape)) : wanted.copyAs(TYPES.float32, "c");
    return Object.assign(new LoadedVectors(keys, own, { counts }), { report: cleanReport("npz", all.size, keys.size) });
  } catch (cause) {
    if (cause instanceof NdError && cause.code !== "argument") throw cause;
    throw new NdError("format", `${zip.subject} is not a valid table of vectors: ${messageOf(cause)}`, { cause });
  }
}
