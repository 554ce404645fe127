// The `descr` of a .npy header, which may be any string that `numpy.dtype` takes.
import type { TypeInfo } from "../dtype.js";

const KIND_LETTERS: Readonly<Record<TypeInfo["kind"], string>> = {
  float: "f",
  int: "i",
  uint: "u",
  bool: "b",
  complex: "c",
};

/** Each code with NumPy's other spellings of it. C's `long` has 8 bytes, as it does everywhere but on Windows. */
const SPELLINGS = {
  b1: "? bool bool_ bool8",
  i1: "b int8 byte",
  i2: "h int16 short",
  i4: "i int32 intc",
  i8: "l q n p int64 int int_ intp long longlong",
  u1: "B uint8 ubyte",
  u2: "H uint16 ushort",
  u4: "I uint32 uintc",
  u8: "L Q N P uint64 uint uintp ulong ulonglong",
  f2: "e float16 half",
  f4: "f float32 single",
  f8: "d float64 float float_ double",
  f16: "g float96 float128 longdouble",
  c8: "F complex64 csingle",
  c16: "D complex128 complex complex_ cdouble",
  c32: "G complex192 complex256 clongdouble",
  O: "object object_",
  V0: "void",
  S0: "S a bytes bytes_",
  S1: "c",
  U0: "U str str_ unicode",
};

const CODES = new Map(
  Object.entries(SPELLINGS).flatMap(([code, others]) => others.split(" ").map((other) => [other, code] as const)),
);

/** The kind and size that NumPy itself writes, as in `f4`. */
export function codeOf(type: TypeInfo): string {
  return KIND_LETTERS[type.kind] + type.bytes;
}

/** `letter` is the kind, and `digits` whatever follows it. With no mark of byte order it is little-endian. */
export function parseDescr(descr: string): { isBigEndian: boolean; letter: string; digits: string } {
  const spelling = descr.replace(/^[<>|=]/, "");
  const code =
    CODES.get(spelling) ??
    spelling
      .replace(/^a(?=\d)/, "S")
      .replace(/^datetime64/, "M8")
      .replace(/^timedelta64/, "m8")
      .replace(/^(.)0+(?=\d)/, "$1");
  return { isBigEndian: descr.startsWith(">"), letter: code.slice(0, 1), digits: code.slice(1) };
}
