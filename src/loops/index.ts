// Generated loops: a program of elementwise terms and folds becomes a small SIMD module over the one memory.
//
//   lower      folds into reductions, and shapes into the fewest axes        (map.ts, for a program without folds)
//   stages     long folds into parts, their join, and what follows
//   schedule   the form of each axis, the axis of the vectors, and the chunks
//   generate   the loops; `passes` runs along a reduced axis, and `evaluate` makes one step
//   kernel     writes the parameters, and runs the chunks of the cached module
import { NdError } from "../errors.js";
import type { Layout } from "../layout/layout.js";
import { lower } from "./lower.js";
import { prepareMap } from "./map.js";
import { costOf } from "./problem.js";
import type { Loop, Program } from "./program.js";
import { prepareProblem } from "./stages.js";

export type { Formula } from "./formula.js";
export { type PackedLoop, prepareMap, preparePacked } from "./map.js";
export type { FoldName, Loop, Program, Store, Term } from "./program.js";

/** A longer program takes the host longer to compile than its pieces would, and runs no faster. */
export const MOST_TERMS = 256;
/** The same in instructions. Each is a local, of which a function may have 50,000. */
const MOST_COST = 16384;

function hasFolds({ terms }: Program): boolean {
  return terms.some(({ kind }) => kind === "fold");
}

/** Whether `prepareLoop` covers a program, and it is worth doing in one loop. `lower` says what folds it covers. */
export function canLoop(program: Program, layouts: readonly Layout[]): boolean {
  const { terms } = program;
  if (terms.length > MOST_TERMS || terms.reduce((sum, term) => sum + costOf(term, terms), 0) > MOST_COST) return false;
  return !hasFolds(program) || lower(program, layouts) !== undefined;
}

/**
 * The loop for a program. There is a layout for each operand, all of one rank, with any strides and none empty. An
 * extent of 1 broadcasts. A stored operand is apart from the loaded ones or, without folds, the very same elements.
 */
export function prepareLoop(program: Program, layouts: readonly Layout[]): Loop {
  if (!hasFolds(program)) return prepareMap(program, layouts);
  const problem = lower(program, layouts);
  if (problem === undefined) throw new NdError("internal", "these folds do not fit in one loop");
  return prepareProblem(problem, Math.max(layouts.length, ...problem.axes.map(({ strides }) => strides.length)));
}
