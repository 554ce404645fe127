// Vector files are split as bytes: to JavaScript, U+00A0 and U+3000 are white space, and in these files they are words.

export const enum Byte {
  Tab = 0x09,
  LineFeed = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  Plus = 0x2b,
  Minus = 0x2d,
  Point = 0x2e,
  Zero = 0x30,
  UpperE = 0x45,
  LowerE = 0x65,
}

/** Whether a byte is padding within a line. */
export function isBlank(byte: number): boolean {
  return byte === Byte.Space || byte === Byte.Tab || byte === Byte.Return;
}
