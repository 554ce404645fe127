// A binary as what sets it apart from a similar one.

/** A shorter match takes more text to refer to than to repeat. */
const LEAST_MATCH = 32;

/**
 * Pieces that join up to `bytes`: some of those bytes, or a range [gap, length] of `base`. A gap counts from the end of
 * the range before, so that the numbers are small.
 */
export function piecesOf(bytes, base) {
  const pieces = [];
  let literalStart = 0;
  let expected = 0;
  const endLiteral = (end) => end > literalStart && pieces.push(bytes.subarray(literalStart, end));
  for (let at = 0; at + LEAST_MATCH <= bytes.length; at++) {
    const sought = bytes.subarray(at, at + LEAST_MATCH);
    const ahead = base.indexOf(sought, expected);
    const start = ahead >= 0 ? ahead : base.indexOf(sought);
    if (start < 0) continue;
    let length = LEAST_MATCH;
    while (at + length < bytes.length && bytes[at + length] === base[start + length]) length++;
    endLiteral(at);
    pieces.push([start - expected, length]);
    expected = start + length;
    literalStart = at + length;
    at = literalStart - 1;
  }
  endLiteral(bytes.length);
  return pieces;
}
