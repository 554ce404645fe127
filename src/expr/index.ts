// Array expressions in NumPy's notation.
import { NdError, show } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { compile } from "../transforms/compile.js";
import { evaluate } from "./evaluate.js";
import { type Expression, parse } from "./parser.js";
import { Source } from "./source.js";

/** JavaScript makes one list of pieces for each template in a program, so that is parsed once. */
const parsed = new WeakMap<TemplateStringsArray, readonly [Source, Expression]>();

const evaluateFused = compile(evaluate);

/**
 * The value of an expression in NumPy's notation, as in ``expr`(${x} - mean(${x}, axis=0)) @ ${w}.T` ``. It has Python's
 * operators, slices, and calls with keyword arguments, and runs through `compile`. A value that is put in is an operand,
 * and never text to parse. Name `Result` for an expression that gives a tuple or an object of arrays.
 */
export function expr<Result = NDArray>(pieces: TemplateStringsArray, ...values: unknown[]): NoInfer<Result> {
  if (!Array.isArray(pieces?.raw) || pieces.raw.length !== values.length + 1) {
    throw new NdError(
      "argument",
      `expr: it is the tag of a template, as in expr\`$\{a} + 1\`, but got ${show(pieces)}`,
    );
  }
  let known = parsed.get(pieces);
  if (known === undefined) {
    const source = new Source(pieces.raw);
    known = [source, parse(source)];
    parsed.set(pieces, known);
  }
  return evaluateFused(...known, values) as Result;
}
