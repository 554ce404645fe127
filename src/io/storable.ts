// What can be saved, and under which names.
import { isRecord } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { hasLoneSurrogate, utf8Bytes } from "./bytes.js";
import { checkTextColumn } from "./csv/write.js";
import { isMetadata, type Metadata } from "./safetensors.js";
import { checkStrings } from "./strings.js";
import { CLUTTER } from "./zip/records.js";

/** What a member of a file can be. Only NumPy's formats and CSV hold lists of strings. */
export type Storable = NDArray | readonly string[];

/** What goes into a file of several members: a `Map` or an object of arrays and lists of strings, by name. */
export type Named = ReadonlyMap<string, Storable> | Readonly<Record<string, Storable>>;

/** @internal */
export type ArrayFormat = "npy" | "npz" | "nd4j" | "safetensors" | "csv";

/** What a zip allows, less ".npy". */
const MAX_NAME_BYTES = 0xffff - 4;

/** @internal */
export function checkStorable(what: string, value: unknown, format: ArrayFormat): Storable {
  if (Array.isArray(value) && format === "csv") return checkTextColumn(what, value);
  return Array.isArray(value) && (format === "npy" || format === "npz")
    ? checkStrings(what, value)
    : checkArray(what, value);
}

/** @internal Why a format cannot have a member of this name, in words that follow "a name must"; or undefined. */
export function whyUnfitName(name: unknown, format: ArrayFormat): string | undefined {
  if (typeof name !== "string" || name.includes("\0") || hasLoneSurrogate(name)) {
    return "be a string with no U+0000 and no lone surrogate";
  }
  if (name.length * 3 > MAX_NAME_BYTES && utf8Bytes(name).length > MAX_NAME_BYTES) {
    return `take at most ${MAX_NAME_BYTES} bytes`;
  }
  if (format !== "npz") return undefined;
  if (/(^|[\\/])\.\.[\\/]/.test(name)) return 'not lead out of the folder that a zip is unpacked in, as "../" does';
  return CLUTTER.test(`${name}.npy`) ? "not be one that macOS keeps for itself in a zip" : undefined;
}

/** @internal A Map of any realm, since test runners make their own. */
export function isMap(value: unknown): value is ReadonlyMap<unknown, unknown> {
  return Object.prototype.toString.call(value) === "[object Map]";
}

/** The properties of an object, unless it has more to it that `Object.entries` would leave out. */
function entriesOf(what: string, object: object): [string, unknown][] {
  const refuse = (fault: string): never => {
    throw new NdError("argument", `${what} ${fault}; put what is to be saved in a Map or a plain object`);
  };
  const isBase = (holder: object | null): boolean => holder === null || Object.hasOwn(holder, "isPrototypeOf");
  const entries = Object.entries(object);
  for (let holder = object; holder === object || !isBase(holder); holder = Object.getPrototypeOf(holder)) {
    for (const key of Reflect.ownKeys(holder)) {
      const { enumerable, get, value } = Object.getOwnPropertyDescriptor(holder, key) as PropertyDescriptor;
      if (holder === object && enumerable && typeof key === "string") continue;
      const isData = value instanceof NDArray || Array.isArray(value) || (enumerable && typeof value === "string");
      if (get || isData) refuse(`has ${show(key)} behind a getter, or not among its own enumerable properties`);
    }
  }
  if (entries.length === 0 && !isBase(Object.getPrototypeOf(object))) refuse("is an instance with no public fields");
  return entries;
}

/** @internal */
export function checkNamed(caller: string, named: unknown, format: ArrayFormat): Map<string, Storable> {
  if (!(isMap(named) || isRecord(named)) || named instanceof NDArray) {
    const found = named instanceof NDArray ? "one array" : show(named);
    throw new NdError("argument", `${caller}: expected a Map or an object of arrays, got ${found}`);
  }
  const members = new Map<string, Storable>();
  for (const [name, value] of isMap(named) ? named : entriesOf(`${caller}: the object`, named)) {
    const rule = whyUnfitName(name, format);
    if (rule) throw new NdError("argument", `${caller}: a name must ${rule}, got ${show(name)}`);
    members.set(name as string, checkStorable(`${caller}: ${show(name)}`, value, format));
  }
  return members;
}

/** @internal */
export function checkMetadata(caller: string, metadata: unknown, format: ArrayFormat): Metadata | undefined {
  if (metadata === undefined) return undefined;
  if (format !== "safetensors") {
    throw new NdError("argument", `${caller}: only safetensors holds metadata, not ${format}`);
  }
  const own = isRecord(metadata) && Object.fromEntries(entriesOf(`${caller}: metadata`, metadata));
  if (isMetadata(own) && !Object.entries(own).flat().some(hasLoneSurrogate)) return own;
  throw new NdError("argument", `${caller}: metadata must be an object of well-formed strings, got ${show(metadata)}`);
}
