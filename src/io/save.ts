// Arrays and lists of strings into files.
import { checkBoolean, checkChoice, checkOptions, isRecord } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { unscoped } from "../ndarray/scope.js";
import { hasLoneSurrogate, joinBytes, utf8Bytes } from "./bytes.js";
import { nd4jPieces } from "./nd4j.js";
import { npyPieces } from "./npy.js";
import { isMetadata, type Metadata, safetensorsPieces } from "./safetensors.js";
import { checkPath, writeAtomically } from "./sink.js";
import { checkStrings } from "./strings.js";
import { zipPieces } from "./zip/write.js";

/** What a member of a file can be. Only NumPy's formats hold lists of strings. */
export type Storable = NDArray | readonly string[];

/** Members under their names. */
export type Named = ReadonlyMap<string, Storable> | Readonly<Record<string, Storable>>;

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
  format?: EncodeOptions["format"] | EncodeAllOptions["format"];
}

/** @internal */
export type ArrayFormat = NonNullable<SaveOptions["format"]>;

/** @internal */
export const ARRAY_FORMATS: readonly ArrayFormat[] = ["npy", "npz", "nd4j", "safetensors"];

/** What a zip allows, less ".npy". */
const MAX_NAME_BYTES = 0xffff - 4;

/** @internal The format that a path's extension stands for, if any. ND4J's files are by custom `.bin`. */
export function arrayFormatOf(path: string): ArrayFormat | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1].toLowerCase();
  return extension === "bin" ? "nd4j" : ARRAY_FORMATS.find((format) => format === extension);
}

function checkStorable(what: string, value: unknown, format: ArrayFormat): Storable {
  return Array.isArray(value) && (format === "npy" || format === "npz")
    ? checkStrings(what, value)
    : checkArray(what, value);
}

/** @internal */
export function isMemberName(name: unknown): name is string {
  if (typeof name !== "string" || name.includes("\0") || hasLoneSurrogate(name)) return false;
  return utf8Bytes(name).length <= MAX_NAME_BYTES;
}

function checkNamed(caller: string, named: unknown, format: ArrayFormat): Map<string, Storable> {
  if (!(named instanceof Map || isRecord(named)) || named instanceof NDArray) {
    const found = named instanceof NDArray ? "one array" : show(named);
    throw new NdError("argument", `${caller}: expected a Map or an object of arrays, got ${found}`);
  }
  const members = new Map<string, Storable>();
  for (const [name, value] of named instanceof Map ? named : Object.entries(named)) {
    if (!isMemberName(name)) {
      const rule = `a string of at most ${MAX_NAME_BYTES} bytes, with no U+0000 and no lone surrogate`;
      throw new NdError("argument", `${caller}: a name must be ${rule}, got ${show(name)}`);
    }
    members.set(name, checkStorable(`${caller}: ${show(name)}`, value, format));
  }
  return members;
}

/** A file about to be written. It holds on to its arrays, so that the caller may dispose them during a `save`. */
class Draft {
  private readonly members: Map<string, Storable>;
  private readonly compress: boolean;
  private readonly metadata: Metadata | undefined;

  /** `members` has one entry unless the format holds several. */
  constructor(
    private readonly caller: string,
    private readonly format: ArrayFormat,
    members: ReadonlyMap<string, Storable>,
    { compress = false, metadata }: SaveOptions,
  ) {
    this.compress = checkBoolean(`${caller}: compress`, compress);
    if (compress && format !== "npz") throw new NdError("argument", `${caller}: only npz is compressed, not ${format}`);
    if (metadata !== undefined && format !== "safetensors") {
      throw new NdError("argument", `${caller}: only safetensors holds metadata, not ${format}`);
    }
    if (metadata !== undefined && (!isMetadata(metadata) || Object.entries(metadata).flat().some(hasLoneSurrogate))) {
      throw new NdError(
        "argument",
        `${caller}: metadata must be an object of well-formed strings, got ${show(metadata)}`,
      );
    }
    this.metadata = metadata && { ...metadata };
    const hold = (value: Storable): Storable =>
      value instanceof NDArray ? unscoped(() => value.view(value.layout)) : value;
    this.members = new Map([...members].map(([name, value]) => [name, hold(value)]));
  }

  pieces(): Iterable<Uint8Array> {
    const { caller, members } = this;
    const [first] = members.values();
    switch (this.format) {
      case "npy":
        return npyPieces(first);
      case "nd4j":
        return nd4jPieces(first as NDArray);
      case "npz":
        return zipPieces(
          caller,
          [...members].map(([name, value]) => [`${name}.npy`, npyPieces(value)]),
          this.compress,
        );
      case "safetensors":
        return safetensorsPieces(caller, members as Map<string, NDArray>, this.metadata);
    }
  }

  [Symbol.dispose](): void {
    for (const value of this.members.values()) if (value instanceof NDArray) value.dispose();
  }
}

/** A lone member has the name that NumPy would give it. */
function alone(value: Storable): Map<string, Storable> {
  return new Map([["arr_0", value]]);
}

function bytesOfFile(...parts: ConstructorParameters<typeof Draft>): Uint8Array<ArrayBuffer> {
  using draft = new Draft(...parts);
  return joinBytes(parts[0], draft.pieces());
}

/** An array as the bytes of a .npy file, or of an ND4J stream. It keeps its order. */
export function encode(array: NDArray, options: EncodeOptions = {}): Uint8Array<ArrayBuffer> {
  const { format = "npy" } = checkOptions("encode", options, ["format"]);
  checkChoice("encode: format", format, ["npy", "nd4j"]);
  return bytesOfFile("encode", format, alone(checkArray("encode: the array", array)), {});
}

/** A list of strings as the bytes of a .npy file that NumPy reads without a pickle. */
export function encodeStrings(strings: readonly string[]): Uint8Array<ArrayBuffer> {
  return bytesOfFile("encodeStrings", "npy", alone(checkStrings("encodeStrings: the list", strings)), {});
}

/** Named arrays as the bytes of an .npz, which also holds lists of strings, or of a safetensors file. */
export function encodeAll(named: Named, options: EncodeAllOptions = {}): Uint8Array<ArrayBuffer> {
  const { format = "npz" } = checkOptions("encodeAll", options, ["format", "compress", "metadata"]);
  checkChoice("encodeAll: format", format, ["npz", "safetensors"]);
  return bytesOfFile("encodeAll", format, checkNamed("encodeAll", named, format), options);
}

/**
 * Writes a file, whole or not at all, in the format of its extension: .npy, .npz, .safetensors, or .bin or .nd4j for
 * ND4J. The arrays are read as the file is written, so leave their elements alone until the promise settles.
 */
export async function save(path: string, value: Storable | Named, options: SaveOptions = {}): Promise<void> {
  checkPath("save", path);
  const { format = arrayFormatOf(path) } = checkOptions("save", options, ["format", "compress", "metadata"]);
  if (format === undefined) {
    const advice = "end it in .npy, .npz, .safetensors or .bin (ND4J), or give a format";
    throw new NdError("argument", `save: cannot tell a format from the name ${JSON.stringify(path)}; ${advice}`);
  }
  checkChoice("save: format", format, ARRAY_FORMATS);
  const isNamed = !(value instanceof NDArray) && (value instanceof Map || isRecord(value));
  if (isNamed && (format === "npy" || format === "nd4j")) {
    throw new NdError("argument", `save: ${format} holds one array; for named ones, use npz or safetensors`);
  }
  const members = isNamed ? checkNamed("save", value, format) : alone(checkStorable("save: the value", value, format));
  using draft = new Draft("save", format, members, options);
  await writeAtomically(path, draft.pieces());
}
