// The value of a parsed expression.
import { checkInteger, isRecord } from "../checks.js";
import { TYPES } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { checkIndex } from "../layout/layout.js";
import { type ArrayData, array } from "../ndarray/create.js";
import { NDArray, unwrapIndex } from "../ndarray/ndarray.js";
import { callFunction, functionNamed, unwrapped } from "./functions.js";
import type { Arguments, Expression, Suffix } from "./parser.js";
import { arithmetic, checkSize, Float, isPlainNumber, negated } from "./scalars.js";
import { Literal, onSequences, sliceOf, Tuple } from "./sequences.js";
import type { Source } from "./source.js";
import { ELLIPSIS, Range, subscript } from "./subscript.js";

// biome-ignore format: a table
const OPERATORS: Readonly<Record<string, string>> = {
  "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floorDivide", "%": "mod", "**": "power", "@": "matmul",
  "&": "bitwiseAnd", "|": "bitwiseOr", "^": "bitwiseXor", "<<": "leftShift", ">>": "rightShift",
  "<": "less", "<=": "lessEqual", ">": "greater", ">=": "greaterEqual", "==": "equal", "!=": "notEqual",
};

/** What `np` and its modules stand for, so that a line can be pasted from Python. */
const NUMPY = Symbol("np");
const MODULES = ["np", "numpy", "linalg"];

/** As methods, these take the array after their condition: `a.compress(c)` is `compress(c, a)`. */
const CONDITION_FIRST = ["compress", "where"];

/** A function that is yet to be called. A method has the array that it was taken from. */
class Callee {
  constructor(
    readonly name: string,
    readonly array?: NDArray,
  ) {}
}

function constantNamed(name: string): unknown {
  // biome-ignore format: a table
  switch (name) {
    case "True": return true;
    case "False": return false;
    case "None": case "newaxis": return null;
    case "...": return ELLIPSIS;
    case "pi": return new Float(Math.PI);
    case "e": return new Float(Math.E);
    case "inf": return new Float(Infinity);
    case "nan": return new Float(NaN);
    default: return Object.hasOwn(TYPES, name) ? name : undefined;
  }
}

function lookUp(name: string): unknown {
  const constant = constantNamed(name);
  if (constant !== undefined) return constant;
  if (MODULES.includes(name)) return NUMPY;
  if (functionNamed(name)) return new Callee(name);
  throw new NdError("argument", `${show(name)} is not known; a variable of yours goes in as $\{${name}}`);
}

function literalOf(text: string): unknown {
  const digits = text.replaceAll("_", "");
  if (/j$/i.test(digits)) return { re: 0, im: Number(digits.slice(0, -1)) };
  return /^\d+$/.test(digits) ? checkSize(BigInt(digits)) : new Float(Number(digits));
}

function arrayOf(value: unknown): NDArray {
  return value instanceof NDArray ? value : array(unwrapped(value, true) as ArrayData);
}

function attributeOf(owner: unknown, name: string): unknown {
  // `np.fft` is a module, and here `fft` is also the function in it.
  if (owner === NUMPY || (owner instanceof Callee && owner.name === "fft")) return lookUp(name);
  if (!(owner instanceof NDArray) && isRecord(owner) && !(owner instanceof Float) && !("re" in owner)) {
    if (Object.hasOwn(owner, name)) return owner[name];
    throw new NdError("argument", `${show(owner)} has no ${show(name)}`);
  }
  const a = arrayOf(owner);
  if (name === "T") return a.transpose();
  if (name === "shape") return Tuple.from(a.shape, BigInt);
  if (name === "size" || name === "ndim") return BigInt(a[name]);
  if (name === "dtype") return a.dtype;
  if (name === "real" || name === "imag") return callFunction(name, [a]);
  if (functionNamed(name)) return new Callee(name, a);
  throw new NdError("argument", `an array has no ${show(name)}`);
}

/** A function such as `nonzero` gives its tuple of arrays as a JavaScript list. */
function isTuple(value: unknown): value is unknown[] {
  return value instanceof Literal ? value instanceof Tuple : Array.isArray(value) && value[0] instanceof NDArray;
}

/** A list is indexed as Python's is, and anything else as an array. */
function itemOf(owner: unknown, index: unknown): unknown {
  if (Array.isArray(owner) && typeof index !== "object") return owner[checkIndex("a list", index, [owner.length], 0)];
  if (owner instanceof Literal && index instanceof Range && index !== ELLIPSIS) return sliceOf(owner, index.spec);
  const itemFor = (item: unknown): unknown => (item instanceof Float ? String(item.value) : unwrapped(item, true));
  return subscript(arrayOf(owner), Array.from(isTuple(index) ? index : [index], itemFor));
}

function operate(symbol: string, a: unknown, b: unknown): unknown {
  const plain = isPlainNumber(a) && isPlainNumber(b) ? arithmetic(symbol, a, b) : onSequences(symbol, a, b);
  return plain ?? callFunction(OPERATORS[symbol], [a, b]);
}

function applyUnary(symbol: string, operand: unknown): unknown {
  if (symbol === "+") return isPlainNumber(operand) ? operand : callFunction("copy", [operand]);
  if (symbol === "~") return typeof operand === "bigint" ? ~operand : callFunction("invert", [operand]);
  return isPlainNumber(operand) ? negated(operand) : callFunction("negative", [operand]);
}

class Evaluator {
  constructor(
    private readonly source: Source,
    private readonly values: readonly unknown[],
  ) {}

  /** Runs `step`. Any error of its own is made to point at `at` in the source. */
  locating<T>(at: number, step: () => T): T {
    try {
      return step();
    } catch (cause) {
      throw cause instanceof NdError ? this.source.errorAt(at, cause.code, cause.message, cause) : cause;
    }
  }

  valueOf(node: Expression): unknown {
    const value = this.termOf(node);
    if (value !== NUMPY && !(value instanceof Callee)) return value;
    throw this.source.errorAt(node.at, "argument", "a function or a module is no value; call it, as in sum(…)");
  }

  private termOf(node: Expression): unknown {
    switch (node.kind) {
      case "value":
        return this.values[node.index];
      case "number":
        return this.locating(node.at, () => literalOf(node.text));
      case "string":
        return node.text;
      case "name":
        return this.locating(node.at, () => lookUp(node.text));
      case "list":
        return Literal.from(node.items, (item) => this.valueOf(item));
      case "tuple":
        return Tuple.from(node.items, (item) => this.valueOf(item));
      case "slice":
        return new Range(node.bounds.map((bound) => (bound ? this.boundOf(bound) : "")).join(":"));
      case "unary": {
        const operand = this.valueOf(node.operand);
        return this.locating(node.at, () => applyUnary(node.symbol, operand));
      }
      case "operators":
        return node.rest.reduce((left, { at, symbol, operand }) => {
          const right = this.valueOf(operand);
          return this.locating(at, () => operate(symbol, left, right));
        }, this.valueOf(node.first));
      case "comparisons": {
        // As in Python, a < b < c compares each neighbouring pair.
        const sides = [node.first, ...node.rest.map(({ operand }) => operand)].map((side) => this.valueOf(side));
        return node.rest.reduce<unknown>(
          (all, { at, symbol }, place) =>
            this.locating(at, () => {
              const holds = operate(symbol, sides[place], sides[place + 1]);
              return place === 0 ? holds : operate("&", all, holds);
            }),
          undefined,
        );
      }
      case "suffixes":
        return node.rest.reduce((owner, suffix) => this.withSuffix(owner, suffix), this.termOf(node.first));
    }
  }

  private boundOf(node: Expression): string {
    const bound = unwrapIndex(this.valueOf(node));
    if (bound === null) return "";
    const given = bound instanceof Float ? `the float ${bound.value}` : bound;
    return String(this.locating(node.at, () => checkInteger("a slice's bound", given, -Number.MAX_SAFE_INTEGER)));
  }

  private withSuffix(owner: unknown, suffix: Suffix): unknown {
    if (suffix.kind === "attribute") return this.locating(suffix.at, () => attributeOf(owner, suffix.name));
    if (suffix.kind === "call") return this.call(owner, suffix);
    const index = this.valueOf(suffix.index);
    return this.locating(suffix.at, () => itemOf(owner, index));
  }

  private call(callee: unknown, { at, positional, keywords }: Arguments & { at: number }): unknown {
    if (!(callee instanceof Callee)) throw this.source.errorAt(at, "argument", "only a function's name can be called");
    const values = positional.map((argument) => this.valueOf(argument));
    if (callee.array) values.splice(Number(CONDITION_FIRST.includes(callee.name)), 0, callee.array);
    const options = new Map(Array.from(keywords, ([name, argument]) => [name, this.valueOf(argument)]));
    return this.locating(at, () => callFunction(callee.name, values, options));
  }
}

/** An array that is the caller's own, or a tuple of them, or whatever else a function gave. */
function resultOf(value: unknown, values: readonly unknown[]): unknown {
  if (value instanceof Literal && value.some((item) => item instanceof NDArray)) {
    return Array.from(value, (item) => resultOf(item, values));
  }
  if (value instanceof NDArray) return values.includes(value) ? value.view(value.layout) : value;
  const parts = typeof value === "object" && value !== null && !ArrayBuffer.isView(value) ? Object.values(value) : [];
  return parts.some((part) => part instanceof NDArray) ? value : arrayOf(value);
}

export function evaluate(source: Source, root: Expression, values: readonly unknown[]): unknown {
  const evaluator = new Evaluator(source, values);
  const value = evaluator.valueOf(root);
  return evaluator.locating(root.at, () => resultOf(value, values));
}
