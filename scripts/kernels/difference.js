// A binary as what sets it apart from a similar one.

/** A shorter match takes more text to refer to than to repeat. */
const LEAST_MATCH = 32;

/** Pieces that join up to `bytes`: a string of bytes, or a range [start, end] of `base`. */
export function piecesOf(bytes, base) {
  const pieces = [];
  let literalStart = 0;
  let expected = 0;
  const endLiteral = (end) => end > literalStart && pieces.push(bytes.toString("latin1", literalStart, end));
  for (let at = 0; at + LEAST_MATCH <= bytes.length; at++) {
    const sought = bytes.subarray(at, at + LEAST_MATCH);
    const ahead = base.indexOf(sought, expected);
    const start = ahead >= 0 ? ahead : base.indexOf(sought);
    if (start < 0) continue;
    let length = LEAST_MATCH;
    while (at + length < bytes.length && bytes[at + length] === base[start + length]) length++;
    endLiteral(at);
    pieces.push([start, start + length]);
    expected = start + length;
    literalStart = at + length;
    at = literalStart - 1;
  }
  endLiteral(bytes.length);
  return pieces;
}
