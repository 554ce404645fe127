// Gradients of functions of arrays.
import { checkBoolean, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import type { DType, FloatDType } from "../dtype.js";
import { isInexact } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { type Integer, sameNumbers, showShape } from "../layout/layout.js";
import { full } from "../ndarray/create.js";
import { currentMode, inMode, withoutGradient } from "../ndarray/dispatch.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { Resource, scope } from "../ndarray/scope.js";
import { conj } from "../ops/complex/parts.js";
import type { Cotangents, Variable } from "./cotangents.js";
import { GradientTape } from "./tape.js";
import { type AnyArguments, type ArrayTree, leavesOf, mapTree } from "./tree.js";

/** Options of `grad`. */
export interface GradOptions<Which extends number | readonly number[] = number | readonly number[]> {
  /** The argument to differentiate by, counted from 0, which is the default. A list gives a list of gradients. */
  argnums?: Which;
}

/** Options of `valueAndGrad`. */
export interface ValueAndGradOptions<Which extends number | readonly number[] = number | readonly number[]>
  extends GradOptions<Which> {
  /** The function returns `[value, aux]`, of which `aux` is anything and is passed through. */
  hasAux?: boolean;
}

/** The gradient by the arguments `Which` of `Args`, which has their form. */
export type Gradient<Args extends unknown[], Which> = Which extends readonly number[]
  ? { -readonly [Place in keyof Which]: Args[Which[Place] & number] }
  : Args[Which & number];

/** What a function from `valueAndGrad` gives. */
export interface ValueAndGrad<Grad, Aux = undefined> {
  /** What the function gave. */
  value: NDArray<FloatDType>;
  /** The gradient of that. */
  grad: Grad;
  /** With `hasAux`, the second thing that the function gave. */
  aux: Aux;
}

type AnyFunction = (...args: unknown[]) => unknown;

function checkFunction(caller: string, f: unknown): AnyFunction {
  if (typeof f === "function") return f as AnyFunction;
  throw new NdError("argument", `${caller}: expected a function, got ${show(f)}`);
}

function checkFloats(what: string, array: NDArray): NDArray {
  if (isInexact(array.type)) return array;
  throw new NdError("dtype", `${what} must be floats to have a gradient, got ${array.dtype}; convert it with astype()`);
}

/** `tree` with each array replaced by a handle that carries a gradient. */
function watched<T>(what: string, tree: T, tape: GradientTape, hold: (leaf: NDArray) => NDArray): T {
  return mapTree(what, tree, (leaf, path) => {
    const handle = hold(checkFloats(path, leaf));
    tape.watch(handle);
    return handle;
  });
}

function recording<T>(tape: GradientTape, body: () => T): T {
  const { tracer, tapes } = currentMode();
  return inMode({ tracer, tapes: [...tapes, tape] }, () => scope(body));
}

/** The gradients of a watched tree, each in memory of its own. One that nothing depends on is zeros. */
function gradientsOf<T>(tree: T, tape: GradientTape, cotangents: Cotangents): T {
  const taken = new Set<unknown>();
  return mapTree("the gradient", tree, (leaf) => {
    const g = cotangents.take(tape.variableOf(leaf) as Variable);
    if (g === undefined) return full(leaf.layout.shape, 0, { dtype: leaf.dtype });
    const { allocation, layout, type } = g;
    // The tape's cotangents are the conjugates of the gradients.
    if (type.kind === "complex") return conj(g.copy());
    const isWhole = layout.isPackedIn("c") && layout.size * type.bytes === allocation.bytes;
    if (!isWhole || taken.has(allocation)) return g.copy();
    taken.add(allocation);
    return g.asOwner();
  });
}

function checkValue(caller: string, value: unknown): NDArray {
  if (!(value instanceof NDArray)) {
    throw new NdError("argument", `${caller}: the function must return an array of one element, got ${show(value)}`);
  }
  if (value.type.kind === "complex") {
    throw new NdError("dtype", `${caller}: the value must be real, got ${value.dtype}; take abs() or real() of it`);
  }
  if (checkArray(`${caller}: the function's result`, value).size === 1)
    return checkFloats(`${caller}: the value`, value);
  const found = `got shape ${showShape(value.shape)}; reduce it with sum() or mean(), or use vjp()`;
  throw new NdError("shape", `${caller}: the function must return an array of one element, ${found}`);
}

function splitAux(caller: string, result: unknown): readonly unknown[] {
  if (Array.isArray(result) && result.length === 2) return result;
  throw new NdError("argument", `${caller}: with hasAux the function must return [value, aux], got ${show(result)}`);
}

function checkArgnums(caller: string, argnums: unknown): number[] {
  const places = Array.from([argnums].flat(), (place) => checkInteger(`${caller}: argnums`, place, 0));
  if (places.length > 0 && new Set(places).size === places.length) return places;
  throw new NdError("argument", `${caller}: argnums must name one or more arguments once each, got ${show(argnums)}`);
}

function differentiate(
  caller: string,
  f: unknown,
  argnums: Integer | readonly Integer[],
  hasAux: boolean,
): (this: unknown, ...args: unknown[]) => ValueAndGrad<unknown, unknown> {
  const body = checkFunction(caller, f);
  const places = checkArgnums(caller, argnums);
  const isList = Array.isArray(argnums);
  return function (...args) {
    const tape = new GradientTape();
    return scope(() => {
      try {
        for (const place of places) {
          args[place] = watched(`${caller}: argument ${place}`, args[place], tape, (leaf) => leaf.view(leaf.layout));
        }
        // The function may dispose of its arguments, or change the lists and objects that hold them.
        const trees = places.map((place) =>
          recording(tape, () => mapTree("", args[place], (leaf) => leaf.view(leaf.layout))),
        );
        const result = recording(tape, () => body.apply(this, args));
        const [given, aux] = hasAux ? splitAux(caller, result) : [result];
        const value = checkValue(caller, given);
        const variable = tape.variableOf(value);
        const seeds = variable ? [[variable, full(value.layout.shape, 1, { dtype: value.dtype })] as const] : [];
        const gradients = gradientsOf(trees, tape, tape.backward(seeds, true));
        return { value, grad: isList ? gradients : gradients[0], aux };
      } finally {
        tape.release();
      }
    });
  };
}

/**
 * A function that takes the arguments of `f`, and gives the gradient of its one-element result by the first of them:
 * a float array, or lists and plain objects of them. The gradient has the same form. It may be differentiated in turn.
 */
export function grad<Args extends AnyArguments, const Which extends number | readonly number[] = 0>(
  f: (...args: Args) => NDArray,
  options: GradOptions<Which> = {},
  ...extra: []
): (...args: Args) => Gradient<Args, Which> {
  checkNoMore("grad", extra);
  const { argnums = 0 } = checkOptions("grad", options, ["argnums"]);
  const both = differentiate("grad", f, argnums, false);
  return function (this: unknown, ...args) {
    return scope(() => both.apply(this, args).grad as Gradient<Args, Which>);
  };
}

/** As `grad`, but the function gives `{ value, grad, aux }`, so that `f` need not run twice. */
export function valueAndGrad<Args extends AnyArguments, const Which extends number | readonly number[] = 0>(
  f: (...args: Args) => NDArray,
  options?: ValueAndGradOptions<Which> & { hasAux?: false },
): (...args: Args) => ValueAndGrad<Gradient<Args, Which>>;
export function valueAndGrad<Args extends AnyArguments, Aux, const Which extends number | readonly number[] = 0>(
  f: (...args: Args) => readonly [NDArray, Aux],
  options: ValueAndGradOptions<Which> & { hasAux: true },
): (...args: Args) => ValueAndGrad<Gradient<Args, Which>, Aux>;
export function valueAndGrad(f: unknown, options: ValueAndGradOptions = {}, ...extra: []): unknown {
  checkNoMore("valueAndGrad", extra);
  const { argnums = 0, hasAux = false } = checkOptions("valueAndGrad", options, ["argnums", "hasAux"]);
  return differentiate("valueAndGrad", f, argnums, checkBoolean("valueAndGrad: hasAux", hasAux));
}

/** What `vjp` gives: a function's value, and the way back from it. It keeps what that needs until it is disposed. */
export class Vjp<Args extends readonly ArrayTree[], Value extends ArrayTree> extends Resource {
  private readonly leaves: readonly NDArray[];

  /** @internal */
  constructor(
    /** What the function gave. It is the caller's, and outlives `dispose`. */
    readonly value: Value,
    private readonly tape: GradientTape,
    private readonly args: Args,
    /** By their paths in the value. */
    private readonly results: ReadonlyMap<string, NDArray>,
  ) {
    super();
    this.leaves = [...leavesOf("", args).values()];
  }

  /** The product of `cotangent`, which has the value's form, with the Jacobian: a list with an item for each argument. */
  readonly pullback = (cotangent: Value, ...extra: []): Args => {
    checkNoMore("pullback", extra);
    if (this.released) throw new NdError("disposed", "pullback: the result of vjp was disposed");
    const given = leavesOf("pullback: the cotangent", cotangent);
    const seeds = Array.from(this.results).flatMap(([path, result]) => {
      const seed = given.get(path);
      if (given.size !== this.results.size || !seed || !sameNumbers(seed.layout.shape, result.layout.shape)) {
        const expected = `the value's form, with shape ${showShape(result.shape)}${path && ` at ${path}`}`;
        throw new NdError("shape", `pullback: the cotangent must have ${expected}, got ${show(seed ?? cotangent)}`);
      }
      const variable = this.tape.variableOf(result);
      return variable ? [[variable, seed] as const] : [];
    });
    return scope(() => {
      const typed = seeds.map(([variable, seed]) => {
        const cast = seed.astype(variable.type.name);
        return [variable, cast.type.kind === "complex" ? conj(cast) : cast] as const;
      });
      return gradientsOf(this.args, this.tape, this.tape.backward(typed, false));
    });
  };

  /** @internal */
  override dependencies(): Iterable<unknown> {
    return [this.value, this.args];
  }

  /** @internal */
  protected override release(): void {
    this.tape.release();
    for (const leaf of this.leaves) leaf.dispose();
  }
}

/**
 * Calls `f` with `args`, and gives its value with a `pullback`, which multiplies a cotangent of the value by the
 * Jacobian, as often as it is asked to. The arguments and the value are float arrays, or lists and objects of them.
 */
export function vjp<Args extends ArrayTree[], Value extends ArrayTree>(
  f: (...args: Args) => Value,
  ...args: Args
): Vjp<Args, Value> {
  const body = checkFunction("vjp", f);
  const tape = new GradientTape();
  try {
    return scope(() => {
      // The pullback comes later, so it keeps copies of all that the caller could change meanwhile.
      const own = args.map((arg, place) => watched(`vjp: argument ${place}`, arg, tape, (leaf) => leaf.copy())) as Args;
      const result = recording(tape, () => body(...mapTree("", own, (leaf) => leaf.view(leaf.layout))) as Value);
      tape.snapshotAll();
      const results = leavesOf("vjp: the function's result", result);
      return new Vjp(
        mapTree("", result, (leaf) => leaf.copy()),
        tape,
        own,
        results,
      );
    });
  } catch (error) {
    tape.release();
    throw error;
  }
}

/** A copy of `a` through which no gradient flows, and whose elements may be read inside `grad`. */
export function stopGradient<D extends DType>(a: NDArray<D>, ...extra: []): NDArray<D> {
  checkNoMore("stopGradient", extra);
  checkArray("stopGradient: the array", a);
  return withoutGradient(() => a.copy({ order: a.order }));
}
