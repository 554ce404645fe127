/** What kind of failure an {@link NdError} is. Codes are stable; messages may be reworded. */
export type ErrorCode =
  | "aborted"
  | "argument"
  | "disposed"
  | "diverged"
  | "dtype"
  | "format"
  | "index"
  | "internal"
  | "io"
  | "limit"
  | "out_of_memory"
  | "shape"
  | "singular"
  | "thread"
  | "unsupported";

/** The one error that ndwasm throws. */
export class NdError extends Error {
  /** Always `"NdError"`. */
  override readonly name: string = "NdError";
  /** The kind of failure, for a program to test. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

const SHOWN_ITEMS = 8;
const SHOWN_CHARACTERS = 60;

/** An object with a method under this key is shown as the text that the method returns. */
export const DESCRIBE: unique symbol = Symbol.for("ndwasm.describe");

/** The built-in kind of a value, such as "Map". Unlike `instanceof`, it knows one from another realm, as Jest makes. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function shortened(text: string): string {
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function showList<T>(items: readonly T[], showItem: (item: T) => string): string {
  return `${items.slice(0, SHOWN_ITEMS).map(showItem).join(", ")}${items.length > SHOWN_ITEMS ? ", …" : ""}`;
}

function showKey(key: string): string {
  return /^[a-z_$][\w$]*$/i.test(key) && key.length <= SHOWN_CHARACTERS ? key : show(key);
}

function showObject(value: object): string {
  if (DESCRIBE in value && typeof value[DESCRIBE] === "function") return value[DESCRIBE]();
  const tag = tagOf(value);
  const kind: string = (tag === "Object" && Object.getPrototypeOf(value)?.constructor?.name) || tag;
  if (kind === "Object") {
    const keys = Object.keys(value);
    return keys.length === 0 ? "{}" : `{ ${showList(keys, (key) => `${showKey(key)}: …`)} }`;
  }
  const length = ArrayBuffer.isView(value) && "length" in value ? ` of ${value.length}` : "";
  // No "U": it is "a Uint8Array" and "a URL".
  return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}${length}`;
}

/** A caller's value as a message shows it: short, on one line, and with its type evident. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(shortened(value));
  if (typeof value === "bigint") return shortened(`${value}n`);
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return `[${showList(value, (item) => (Array.isArray(item) ? "[…]" : show(item)))}]`;
  if (typeof value === "object" && value !== null) return showObject(value);
  return String(value);
}

/** A byte count as a message shows it. */
export function showBytes(bytes: number): string {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
