// NumPy's .npy: a signature, a header that is a Python literal, and raw elements.
import { TYPES } from "../dtype.js";
import { show } from "../errors.js";
import { type Layout, type Order, packedLayout } from "../layout/layout.js";
import { pack, utf8Bytes, utf8Text, viewOf } from "./bytes.js";
import type { Cursor } from "./cursor.js";
import { describeElements } from "./elements.js";
import { checkStoredShape, type Entry } from "./entry.js";
import { MAX_NPY_HEADER_BYTES, overLimit } from "./limits.js";
import { codeOf, parseDescr } from "./npy-descr.js";
import type { Outgoing } from "./outgoing.js";
import type { Reading } from "./reading.js";
import type { OutgoingStrings } from "./strings.js";

const SIGNATURE = Uint8Array.of(0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59);
const ALIGNMENT = 64;

const REFUSED_KINDS: Readonly<Record<string, string>> = {
  O: "Python objects, stored as a pickle, which can run code; in Python, convert them with astype(str) or astype(float)",
  c: 'complex long doubles; save a.astype("complex128") instead',
  M: 'dates; save a.astype("int64") instead',
  m: 'durations; save a.astype("int64") instead',
  V: "raw bytes; save a view with a numeric dtype instead",
  f: 'long doubles; save a.astype("float64") instead',
};

const LONG_DOUBLES = ["f12", "f16", "c24", "c32"];

const PYTHON_TOKEN = /u?'((?:[^'\\]|\\.)*)'|u?"((?:[^"\\]|\\.)*)"|(\d+)L?|,\s*[)\]}]|True|False|\s+|[^'"]/gsy;
const JSON_TOKENS: Readonly<Record<string, string>> = { "(": "[", ")": "]", True: "true", False: "false", "\0": "" };

/** Respells a Python literal as JSON, so that nothing is evaluated. Undefined if it is not a literal. */
function parseLiteral(text: string): unknown {
  const json = text.replace(PYTHON_TOKEN, (token, single, double, digits) => {
    if ((single ?? double) !== undefined) return JSON.stringify(single ?? double);
    const last = token.startsWith(",") ? token.slice(-1) : token;
    return digits ?? JSON_TOKENS[last] ?? last;
  });
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function* readHeader(cursor: Cursor): Reading<{ descr: string | unknown[]; layout: Layout }> {
  const [major, minor] = (yield* cursor.take(8, "the signature and version")).subarray(SIGNATURE.length);
  if (major < 1 || major > 3 || minor !== 0) {
    throw cursor.refused("unsupported", `is a .npy file of version ${major}.${minor}; versions 1.0 to 3.0 are read`);
  }
  const field = viewOf(yield* cursor.take(major === 1 ? 2 : 4, "the header's length"));
  const length = major === 1 ? field.getUint16(0, true) : field.getUint32(0, true);
  if (length > MAX_NPY_HEADER_BYTES) {
    throw cursor.refused("limit", `has a .npy header of ${overLimit(length, MAX_NPY_HEADER_BYTES)}`);
  }
  const start = cursor.position;
  // Before version 3 it is Latin-1, but only the field names of a structured dtype go beyond ASCII.
  const text = utf8Text(yield* cursor.take(length, "the header"));
  const { descr, fortran_order: isFortran, shape } = Object(parseLiteral(text));
  if (!(typeof descr === "string" || Array.isArray(descr)) || typeof isFortran !== "boolean" || shape === undefined) {
    throw cursor.damaged(`expected a dict of descr, fortran_order and shape, got ${show(text.trimEnd())}`, start);
  }
  return { descr, layout: packedLayout(checkStoredShape(cursor, shape, start), isFortran ? "f" : "c") };
}

/** Reads up to the elements. */
export function* openNpy(cursor: Cursor, name: string): Reading<Entry> {
  cursor.format = ".npy file";
  const { descr, layout } = yield* readHeader(cursor);
  if (Array.isArray(descr)) {
    return { name, kind: "other", reason: "has a structured dtype; save each field as an array of its own" };
  }
  const { isBigEndian, letter, digits } = parseDescr(descr);
  const type = Object.values(TYPES).find((candidate) => codeOf(candidate) === letter + digits);
  if (type) {
    const stored = { cursor, type, isBigEndian, count: layout.size, layout, order: layout.order };
    cursor.checkHolds(layout.size * type.bytes, describeElements(stored));
    return { name, kind: "array", stored };
  }
  if (/^[US]\d{1,10}$/.test(letter + digits)) {
    const width = Number(digits) * (letter === "U" ? 4 : 1);
    // They take no bytes, so nothing in the file would bear out their count.
    if (width === 0) return { name, kind: "other", reason: 'has strings of no width; save a.astype("U1") instead' };
    cursor.checkHolds(layout.size * width, `${layout.size} strings`);
    const encoding = letter === "S" ? "utf-8" : isBigEndian ? "utf-32be" : "utf-32le";
    return { name, kind: "strings", stored: { cursor, layout, width, encoding } };
  }
  const meaning = /^[fc]/.test(letter) && !LONG_DOUBLES.includes(letter + digits) ? undefined : REFUSED_KINDS[letter];
  return { name, kind: "other", reason: `has dtype ${show(descr)}, ${meaning ?? "which NumPy does not define"}` };
}

function headerOf(descr: string, order: Order, shape: readonly number[]): Uint8Array {
  const tuple = `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;
  const dict = `{'descr': '${descr}', 'fortran_order': ${order === "f" ? "True" : "False"}, 'shape': ${tuple}, }`;
  const before = SIGNATURE.length + 4;
  const length = Math.ceil((before + dict.length + 1) / ALIGNMENT) * ALIGNMENT - before;
  return pack("little", [SIGNATURE, [1, 1], [1, 0], [2, length], utf8Bytes(`${dict.padEnd(length - 1)}\n`)]);
}

/** A version 1.0 file, which every NumPy reads. */
export function* npyPieces(value: Outgoing | OutgoingStrings): Iterable<Uint8Array> {
  if ("type" in value)
    yield headerOf((value.type.bytes === 1 ? "|" : "<") + codeOf(value.type), value.order, value.shape);
  else yield headerOf(`<U${value.width}`, "c", [value.count]);
  yield* value.pieces;
}
