// Keys that a caller may have meant.

const SUGGESTIONS = 3;
const LONGEST_COMPARED = 64;

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

/** Each character of `b` that `a` lacks takes an edit, which rules most keys out at little cost. */
function isClearlyFar(a: string, b: string, limit: number): boolean {
  if (Math.abs(a.length - b.length) > limit) return true;
  let lacking = 0;
  for (let index = 0; index < b.length && lacking <= limit; index++) if (!a.includes(b[index])) lacking++;
  return lacking > limit;
}

/** Insertions, deletions, replacements and swaps of neighbours, or anything above `limit` once it is past that. */
function editDistance(a: string, b: string, limit: number): number {
  if (isClearlyFar(a, b, limit)) return Infinity;
  let earlier: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const replaced = previous[column - 1] + Number(a[row - 1] !== b[column - 1]);
      const isSwap = row > 1 && column > 1 && a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1];
      current.push(
        Math.min(replaced, previous[column] + 1, current[column - 1] + 1, isSwap ? earlier[column - 2] + 1 : Infinity),
      );
    }
    if (Math.min(...current) > limit) return Infinity;
    [earlier, previous] = [previous, current];
  }
  return previous[b.length];
}

/** The keys spelt most like `wanted`, ignoring case. Earlier keys, which are the commoner words, win ties. */
export function nearSpellings(wanted: string, keys: readonly string[]): string[] {
  if (wanted.length > LONGEST_COMPARED) return [];
  const folded = fold(wanted);
  const limit = folded.length > 4 ? 2 : 1;
  const near: { key: string; distance: number }[] = [];
  for (const key of keys) {
    const distance = editDistance(folded, fold(key), limit);
    if (distance <= limit) near.push({ key, distance });
  }
  near.sort((a, b) => a.distance - b.distance);
  return near.slice(0, SUGGESTIONS).map(({ key }) => key);
}
