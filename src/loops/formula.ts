// Formulas as the build leaves them in build/formulas.ts, from the lists in assembly/elementwise/.
import type { DType, TypeInfo } from "../dtype.js";

/** A function that bodies call, for rare cases or for work on single lanes. It has the same index, its `slot`, in every module. */
export interface Helper {
  readonly slot: number;
  readonly parameters: readonly number[];
  readonly results: readonly number[];
  /** Its entry in the code section, with a character for each byte. */
  readonly code: string;
}

/**
 * A formula for one lane type, as a straight line of steps that each give a vector. Its values are its inputs, then its
 * `constants`, with a character for each byte, and then its steps; the last is the result. `steps` is JSON, since a string costs
 * nothing until it is used. Each step is a list of bytes of code, in which `~n` stands for value `n`. `cost` is about
 * how many instructions it all takes.
 */
export type Body = readonly [cost: number, steps: string, constants?: readonly string[], helpers?: readonly Helper[]];

export interface Formula {
  readonly name: string;
  readonly arity: number;
  /** It gives `bool`, as a mask of lanes as wide as its inputs'. */
  readonly isPredicate?: boolean;
  /** Its last input is `bool` whatever the others are, and arrives as a mask. */
  readonly isConditional?: boolean;
  /** It asks only whether each byte is zero, so it serves masks of any width too. */
  readonly isLogical?: boolean;
  readonly bodies: Readonly<Partial<Record<DType, Body>>>;
}

/** float16 is computed in float32, and `bool` as uint8. The formula must be defined for `type`. */
export function bodyOf({ bodies }: Formula, { name }: TypeInfo): Body {
  return bodies[name === "float16" ? "float32" : name === "bool" ? "uint8" : name] as Body;
}
