// Bytes as printable ASCII, which needs no escapes and which gzip packs nearly as well as the bytes themselves.
// `bytesOfString` in src/runtime/binary.ts reads it, and says how it is written.
const FIRST_DIGIT = 35;
const BASE = 90;

/** All 256 bytes, the commonest in `binaries` first. */
export function alphabetOf(binaries) {
  const counts = new Array(256).fill(0);
  for (const bytes of binaries) for (const byte of bytes) counts[byte]++;
  return Buffer.from([...counts.keys()].sort((a, b) => counts[b] - counts[a]));
}

export function spell(bytes, alphabet) {
  const digitsOf = (rank) => (rank < BASE ? [rank] : [BASE - 1 + Math.floor(rank / BASE), rank % BASE]);
  const digits = Array.from(bytes).flatMap((byte) => digitsOf(alphabet.indexOf(byte)));
  return Buffer.from(digits.map((digit) => FIRST_DIGIT + digit)).toString("latin1");
}
