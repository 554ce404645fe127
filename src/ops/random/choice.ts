// Samples and permutations of a population.
import { random } from "../../../build/modules/random.js";
import { checkBoolean, checkFinite, checkInteger, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, checkShape, type Integer, showShape, sizeOf } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import { checkWritable, type NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";
import type { ShapeLike } from "../arguments.js";
import { composite } from "../composite.js";
import { gather } from "../shape/gather.js";
import { SLICES } from "../shape/selection.js";
import { fillBy } from "./basic.js";
import type { Draw, Source } from "./parameters.js";

/** The dtype that a generator's `choice` and `permutation` give: int64 for a count, and otherwise that of the items. */
export type ChoiceOf<Items> = Items extends Integer ? "int64" : DTypeOf<Items>;

/** Options of a generator's `choice`. */
export interface ChoiceOptions {
  /** The shape of the draws. By default there is one draw, with no axes. */
  shape?: ShapeLike;
  /** Whether an item can be drawn again; true by default. */
  replace?: boolean;
  /** A weight for each item. They need not sum to one. */
  p?: ArrayData;
}

const MAX_POPULATION = 2 ** 32 - 1;

/**
 * The items at the indices that `pick` draws from a population of their number. A number stands for the integers below
 * it.
 */
function pickFrom(caller: string, items: unknown, pick: (population: number) => NDArray): NDArray {
  const what = `${caller}: the population`;
  if (typeof items === "number" || typeof items === "bigint") return pick(checkInteger(what, items, 0, MAX_POPULATION));
  return withArray(what, items, (a) => {
    if (a.ndim === 0) throw new NdError("shape", `${what} must have an axis, got shape []`);
    using indices = pick(a.layout.shape[0]);
    return gather(caller, a, indices, { selector: SLICES, axis: 0 });
  });
}

function distinctIndices(source: Source, caller: string, shape: readonly number[], population: number): NDArray {
  return source(caller, TYPES.int64, shape, (key, { layout, address }) =>
    kernelsOf(random).randomDistinct(key, layout.size, address, population),
  );
}

/** A packed float64 copy. It carries no gradient, since a small change in the weights changes no draw. */
function readWeights(p: ArrayData): NDArray {
  return withoutGradient(() => composite("choice", { p }, (given) => given.astype("float64")));
}

/** How many of the weights are positive. */
function checkWeights(weights: NDArray, population: number): number {
  if (weights.ndim !== 1 || weights.size !== population) {
    throw new NdError("shape", `choice: p must have shape [${population}], got ${showShape(weights.shape)}`);
  }
  let total = 0;
  let positive = 0;
  for (const weight of weights.elements as Float64Array) {
    if (!(weight >= 0)) throw new NdError("argument", `choice: a weight in p must be 0 or more, got ${weight}`);
    total += weight;
    positive += Number(weight > 0);
  }
  checkFinite("choice: the sum of p", total);
  return positive;
}

function chooseIndices(source: Source, population: number, { shape = [], replace = true, p }: ChoiceOptions): NDArray {
  const extents = checkShape("choice", shape);
  using weights = p === undefined ? undefined : readWeights(p);
  const available = weights ? checkWeights(weights, population) : population;
  const count = sizeOf(extents);
  if (available < (checkBoolean("choice: replace", replace) ? Math.min(count, 1) : count)) {
    const manner = replace ? "" : " without replacement";
    throw new NdError("argument", `choice: cannot draw ${count}${manner} from ${available} possible items`);
  }
  if (weights) {
    const fill: Draw = (key, { address }, [given]) =>
      kernelsOf(random).randomWeighted(key, count, address, population, given.address, replace);
    return source("choice", TYPES.int64, extents, fill, [weights]);
  }
  if (!replace) return distinctIndices(source, "choice", extents, population);
  return source("choice", TYPES.int64, extents, fillBy("randomIntegers", BigUint64Array.of(0n, BigInt(population))));
}

/** @internal */
export function drawChoice(source: Source, items: unknown, options: ChoiceOptions): NDArray {
  checkOptions("choice", options, ["shape", "replace", "p"]);
  return pickFrom("choice", items, (population) => chooseIndices(source, population, options));
}

/** @internal */
export function drawPermutation(source: Source, items: unknown): NDArray {
  return pickFrom("permutation", items, (population) =>
    distinctIndices(source, "permutation", [population], population),
  );
}

/** @internal */
export function shuffleInPlace(source: Source, a: NDArray, options: { axis?: Integer }): void {
  const { shape } = checkWritable("shuffle: the array", a).layout;
  const { axis: given = 0 } = checkOptions("shuffle", options, ["axis"]);
  const axis = checkAxis("shuffle", given, shape.length);
  using order = distinctIndices(source, "shuffle", [shape[axis]], shape[axis]);
  gather("shuffle", a, order, { selector: SLICES, axis }, a);
}
