// Arrays and lists of strings into files.
import { checkBoolean, checkChoice, checkNoMore, checkOptions, isRecord } from "../checks.js";
import { NdError } from "../errors.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { joinBytes } from "./bytes.js";
import { csvPieces } from "./csv/write.js";
import { nd4jPieces } from "./nd4j.js";
import { npyPieces } from "./npy.js";
import { type Outgoing, snapshot, streamed } from "./outgoing.js";
import { type Metadata, safetensorsPieces } from "./safetensors.js";
import { checkPath, writeAtomically } from "./sink.js";
import {
  type ArrayFormat,
  checkMetadata,
  checkNamed,
  checkStorable,
  isMap,
  type Named,
  type Storable,
} from "./storable.js";
import { checkStrings, type OutgoingStrings, outgoingStrings } from "./strings.js";
import { zipPieces } from "./zip/write.js";

/** Options of `encode`. */
export interface EncodeOptions {
  /** `"npy"` by default. */
  format?: "npy" | "nd4j";
}

/** Options of `encodeAll`. */
export interface EncodeAllOptions {
  /** `"npz"` by default. */
  format?: "npz" | "safetensors";
  /** Deflates the members of an .npz, as `numpy.savez_compressed` does. */
  compress?: boolean;
  /** Text to keep in a safetensors file. */
  metadata?: Readonly<Metadata>;
}

/** Options of `save`. */
export interface SaveOptions extends Omit<EncodeAllOptions, "format"> {
  /** By default, the one that the path's extension stands for. */
  format?: "npy" | "npz" | "nd4j" | "safetensors" | "csv";
}

/** @internal */
export const ARRAY_FORMATS: readonly ArrayFormat[] = ["npy", "npz", "nd4j", "safetensors", "csv"];

/** @internal The format that a path's extension stands for, if any. ND4J's files are by custom `.bin`. */
export function arrayFormatOf(path: string): ArrayFormat | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1].toLowerCase();
  return extension === "bin" ? "nd4j" : ARRAY_FORMATS.find((format) => format === extension);
}

/** @internal */
export function holdsOneArray(format: ArrayFormat | undefined): boolean {
  return format === "npy" || format === "nd4j";
}

/** `contents` is a Map only if the format holds several members. `take` decides when their elements are read. */
function piecesOfFile(
  caller: string,
  format: ArrayFormat,
  contents: Storable | ReadonlyMap<string, Storable>,
  options: SaveOptions,
  take: typeof streamed = streamed,
): Iterable<Uint8Array> {
  const { compress = false } = options;
  checkBoolean(`${caller}: compress`, compress);
  if (compress && format !== "npz") throw new NdError("argument", `${caller}: only npz is compressed, not ${format}`);
  const metadata = checkMetadata(caller, options.metadata, format);
  if (format === "csv") return csvPieces(caller, contents);
  // A lone member has the name that NumPy would give it.
  const members = isMap(contents) ? contents : new Map([["arr_0", contents]]);
  const outgoing = (value: Storable): Outgoing | OutgoingStrings =>
    value instanceof NDArray ? take(value, format === "safetensors" ? "c" : value.order) : outgoingStrings(value);
  const taken = [...members].map(([name, value]) => [name, outgoing(value)] as const);
  switch (format) {
    case "npy":
      return npyPieces(taken[0][1]);
    case "nd4j":
      return nd4jPieces(taken[0][1] as Outgoing);
    case "npz":
      return zipPieces(
        caller,
        taken.map(([name, value]) => [`${name}.npy`, npyPieces(value)]),
        compress,
      );
    case "safetensors":
      return safetensorsPieces(caller, new Map(taken) as Map<string, Outgoing>, metadata);
  }
}

function bytesOfFile(...parts: Parameters<typeof piecesOfFile>): Uint8Array<ArrayBuffer> {
  return joinBytes(parts[0], piecesOfFile(...parts));
}

/** An array as the bytes of a .npy file, or of an ND4J stream. The file keeps its C or Fortran order. */
export function encode(array: NDArray, options: EncodeOptions = {}, ...extra: []): Uint8Array<ArrayBuffer> {
  checkNoMore("encode", extra);
  const { format = "npy" } = checkOptions("encode", options, ["format"]);
  checkChoice("encode: format", format, ["npy", "nd4j"]);
  return bytesOfFile("encode", format, checkArray("encode: the array", array), {});
}

/** A list of strings as the bytes of a .npy file that NumPy reads without a pickle. */
export function encodeStrings(strings: readonly string[], ...extra: []): Uint8Array<ArrayBuffer> {
  checkNoMore("encodeStrings", extra);
  return bytesOfFile("encodeStrings", "npy", checkStrings("encodeStrings: the list", strings), {});
}

/** Named arrays as the bytes of an .npz, which also holds lists of strings, or of a safetensors file. */
export function encodeAll(named: Named, options: EncodeAllOptions = {}, ...extra: []): Uint8Array<ArrayBuffer> {
  checkNoMore("encodeAll", extra);
  const { format = "npz" } = checkOptions("encodeAll", options, ["format", "compress", "metadata"]);
  checkChoice("encodeAll: format", format, ["npz", "safetensors"]);
  return bytesOfFile("encodeAll", format, checkNamed("encodeAll", named, format), options);
}

function piecesToSave(path: string, value: unknown, options: SaveOptions, take: typeof streamed): Iterable<Uint8Array> {
  checkPath("save", path);
  const { format = arrayFormatOf(path) } = checkOptions("save", options, ["format", "compress", "metadata"]);
  if (format === undefined) {
    const advice = "end it in .npy, .npz, .safetensors, .csv or .bin (ND4J), or give a format";
    throw new NdError("argument", `save: cannot tell a format from the name ${JSON.stringify(path)}; ${advice}`);
  }
  checkChoice("save: format", format, ARRAY_FORMATS);
  const isNamed = !(value instanceof NDArray) && (isMap(value) || isRecord(value));
  if (isNamed && holdsOneArray(format)) {
    throw new NdError("argument", `save: ${format} holds one array; for named ones, use npz or safetensors`);
  }
  const contents = isNamed ? checkNamed("save", value, format) : checkStorable("save: the value", value, format);
  return piecesOfFile("save", format, contents, options, take);
}

/**
 * Writes a file, whole or not at all, in the format of its extension: .npy, .npz, .safetensors, .csv, or .bin or .nd4j
 * for ND4J. It holds the values that the arrays have at the call, and of two saves to one path the later wins.
 */
export async function save(
  path: string,
  value: Storable | Named,
  options: SaveOptions = {},
  ...extra: []
): Promise<void> {
  checkNoMore("save", extra);
  await writeAtomically(path, piecesToSave(path, value, options, snapshot));
}

/** @internal `save` with no copy, for arrays that are neither changed nor disposed until the promise settles. */
export async function saveUnchanging(path: string, value: Storable | Named, options: SaveOptions = {}): Promise<void> {
  await writeAtomically(path, piecesToSave(path, value, options, streamed));
}
