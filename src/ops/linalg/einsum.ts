// Einstein summation, as a series of matrix products.

import type { DType } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, Layout, showShape, sizeOf } from "../../layout/layout.js";
import { withEach } from "../../ndarray/arguments.js";
import { type ArrayData, isList } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { contract, deliver, sumAlone, type Term } from "./contract.js";
import { parseSubscripts, showLabel } from "./subscripts.js";

/** Choosing the order takes time that grows with the cube of this. */
const MAX_OPERANDS = 64;

type Extents = ReadonlyMap<number, number>;

/** An extent of one broadcasts against other operands, but not along a diagonal. */
function measureLabels(arrays: readonly NDArray[], inputs: readonly (readonly number[])[]): Extents {
  const extents = new Map<number, number>();
  for (const [operand, labels] of inputs.entries()) {
    const { shape } = arrays[operand];
    for (const [axis, label] of labels.entries()) {
      const first = labels.indexOf(label);
      const known = first < axis ? shape[first] : (extents.get(label) ?? 1);
      if (known !== shape[axis] && (first < axis || (known !== 1 && shape[axis] !== 1))) {
        const shapes = arrays.map((array) => showShape(array.shape)).join(" and ");
        const message = `einsum: ${showLabel(label)} is both ${known} and ${shape[axis]} long in ${shapes}`;
        throw conflictError(message, known, shape[axis]);
      }
      if ((extents.get(label) ?? 1) === 1) extents.set(label, shape[axis]);
    }
  }
  return extents;
}

/** A view with one axis for each label, along the diagonal where it repeats, and none for those that broadcast. */
function termOf(array: NDArray, given: readonly number[], extents: Extents): Term {
  const { shape } = array.layout;
  const axes = [...given.keys()].filter((axis) => shape[axis] === extents.get(given[axis]));
  const labels = [...new Set(axes.map((axis) => given[axis]))];
  const own = labels.map((label) => shape[given.indexOf(label)]);
  const view = array.viewBy(({ strides, order }) => {
    const steps = labels.map((label) =>
      axes.reduce((step, axis) => (given[axis] === label ? step + strides[axis] : step), 0),
    );
    return new Layout(own, steps, order);
  });
  return { array: view, labels };
}

/** The labels that the output and the terms other than `excluded` have. */
function neededBeyond(excluded: readonly Term[], terms: readonly Term[], output: readonly number[]): number[] {
  return [...output, ...terms.flatMap((term) => (excluded.includes(term) ? [] : term.labels))];
}

/** Greedily, the pair whose product frees the most elements, and of those the one that takes the least work. */
function choosePair(terms: readonly Term[], output: readonly number[], extents: Extents): Term[] {
  const uses = new Map<number, number>();
  for (const label of neededBeyond([], terms, output)) uses.set(label, (uses.get(label) ?? 0) + 1);
  const volumeOf = (labels: number[]): number => sizeOf(labels.map((label) => extents.get(label) as number));
  const choices = terms.flatMap((a, place) =>
    terms.slice(place + 1).map((b) => {
      const all = [...new Set([...a.labels, ...b.labels])];
      const isSummed = (label: number): boolean =>
        uses.get(label) === 2 && a.labels.includes(label) && b.labels.includes(label);
      const growth = volumeOf(all.filter((label) => !isSummed(label))) - a.array.size - b.array.size;
      return { pair: [a, b], growth, work: volumeOf(all) };
    }),
  );
  return choices.reduce((best, next) => ((next.growth - best.growth || next.work - best.work) < 0 ? next : best)).pair;
}

function evaluate(subscripts: string, arrays: readonly NDArray[], out: unknown): NDArray {
  const { inputs, output } = parseSubscripts(
    subscripts,
    arrays.map((array) => array.shape),
  );
  const extents = measureLabels(arrays, inputs);
  const type = resultType(arrays);
  const views = arrays.map((array, operand) => termOf(array, inputs[operand], extents));
  let terms = views.map((term) => sumAlone("einsum", type, term, neededBeyond([term], views, output)));
  while (terms.length > 1) {
    const pair = choosePair(terms, output, extents);
    const product = scope(() => contract("einsum", type, pair[0], pair[1], neededBeyond(pair, terms, output)));
    terms = terms.flatMap((term) => (term === pair[0] ? product : term === pair[1] ? [] : term));
    for (const { array } of pair) array.dispose();
  }
  return deliver("einsum", terms[0], output, out);
}

/**
 * Einstein summation, in NumPy's notation: `einsum("ij,jk->ik", a, b)`. An options object may follow the operands. It
 * multiplies them two at a time, in an order that keeps the intermediates small, and always gives a new array.
 */
export function einsum<Operands extends ArrayData[]>(
  subscripts: string,
  ...operands: Operands
): NDArray<CommonOf<Operands[number]>>;
export function einsum<Operands extends ArrayData[], D extends DType = CommonOf<Operands[number]>>(
  subscripts: string,
  ...operands: [...Operands, OutOptions<D>]
): NDArray<NoInfer<D>>;
export function einsum(subscripts: string, ...operands: unknown[]): NDArray {
  const last = operands.at(-1);
  const isOptions = last === undefined || (typeof last === "object" && !(last instanceof NDArray) && !isList(last));
  const hasOptions = operands.length > 1 && isOptions;
  const out = outOf("einsum", hasOptions ? (last as OutOptions | undefined) : undefined);
  const given = hasOptions ? operands.slice(0, -1) : operands;
  if (given.length > MAX_OPERANDS) {
    throw new NdError("limit", `einsum: there are at most ${MAX_OPERANDS} operands, got ${given.length}`);
  }
  const nameOf = (place: number): string => `einsum: operand ${place}`;
  return withEach(nameOf, given, (arrays) => scope(() => evaluate(subscripts, arrays, out)));
}
