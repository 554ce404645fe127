// Python's lists and tuples. A JavaScript list that was put in is neither: it stands for an array.
import { NdError } from "../errors.js";
import { packedLayout } from "../layout/layout.js";
import { sliceLayout } from "../layout/views.js";

/** A list or tuple that the expression itself wrote. */
export class Literal extends Array<unknown> {}

/** As an index, a tuple has an item for each axis, where a list picks along one. */
export class Tuple extends Literal {}

const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];

/** `sequence[range]`, where `range` is `"start:stop:step"`. */
export function sliceOf(sequence: Literal, range: string): Literal {
  const { layout, offset } = sliceLayout(packedLayout([sequence.length]), [range]);
  const Kind = sequence instanceof Tuple ? Tuple : Literal;
  return Kind.from({ length: layout.size }, (_, index) => sequence[offset + index * layout.strides[0]]);
}

/**
 * Python joins, repeats and compares whole sequences, so to treat them as arrays would silently give another result.
 * Undefined where an operator has no such meaning.
 */
export function onSequences(symbol: string, a: unknown, b: unknown): Literal | undefined {
  const areBoth = a instanceof Literal && b instanceof Literal;
  if (areBoth && symbol === "+") return a.concat(b);
  const isCount = (value: unknown): boolean => typeof value !== "object";
  const repeats = symbol === "*" && (a instanceof Literal ? isCount(b) : b instanceof Literal && isCount(a));
  if (!repeats && !(areBoth && COMPARISONS.includes(symbol))) return undefined;
  const meaning = repeats ? "repeats a list" : "compares lists as wholes";
  throw new NdError("argument", `in Python ${symbol} ${meaning}; for the elements, write array([…])`);
}
