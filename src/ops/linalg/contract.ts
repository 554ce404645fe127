// Sums of products over labelled axes: what `dot`, `tensordot` and `einsum` all come to. Call these inside a scope.
import type { TypeInfo } from "../../dtype.js";
import { sameNumbers, sizeOf } from "../../layout/layout.js";
import { broadcastLayout } from "../../layout/views.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { multiply } from "../elementwise/index.js";
import { deliverTo } from "../output.js";
import { promoteTypes } from "../promote.js";
import { multiplyAs } from "./matmul.js";

/** An array with a different label on each axis. Axes that share a label, in any terms, have one extent. */
export interface Term {
  readonly array: NDArray;
  readonly labels: readonly number[];
}

/** The extents along `labels`: one where the term has no such axis. */
function extentsOf({ array, labels: own }: Term, labels: readonly number[]): number[] {
  return labels.map((label) => array.layout.shape[own.indexOf(label)] ?? 1);
}

/** The term's axes in the order of `labels`, reshaped. That copies only if the strides leave no other way. */
function arrange({ array, labels: own }: Term, labels: readonly number[], shape: readonly number[]): NDArray {
  const axes = labels.map((label) => own.indexOf(label)).filter((axis) => axis >= 0);
  return array.transpose(axes).reshape(shape);
}

/** The term's labels from its slowest axis in memory to its fastest, the order in which axes can be joined. */
function labelsInMemory({ array, labels }: Term): number[] {
  const stepOf = (label: number): number => Math.abs(array.layout.strides[labels.indexOf(label)]);
  return labels.toSorted((one, other) => stepOf(other) - stepOf(one));
}

/** A new result under another shape, still the owner of its memory. */
function reshapedResult(result: NDArray, shape: readonly number[]): NDArray {
  using view = result.reshape(shape);
  return view.asOwner();
}

/** The product of two terms, in a new array of `type`, summed over the labels that they share and are not `kept`. */
export function contract(caller: string, type: TypeInfo, a: Term, b: Term, kept: readonly number[]): Term {
  const isShared = (label: number): boolean => a.labels.includes(label) && b.labels.includes(label);
  const shared = labelsInMemory(a.array.size >= b.array.size ? a : b).filter(isShared);
  const stacked = shared.filter((label) => kept.includes(label));
  const summed = shared.filter((label) => !kept.includes(label));
  const [rows, columns] = [a, b].map((term) => labelsInMemory(term).filter((label) => !isShared(label)));
  const labels = [...stacked, ...rows, ...columns];

  if (summed.length === 0) {
    labels.sort((one, other) => kept.indexOf(one) - kept.indexOf(other));
    const [x, y] = [a, b].map((term) => arrange(term, labels, extentsOf(term, labels)));
    if (promoteTypes(x.type, y.type) === type) return { array: multiply(x, y), labels };
    // Only a third operand can have raised the type, and then the product must not wrap or round in a narrower one.
    using product = multiplyAs(caller, type, x.slice("...", null, null), y.slice("...", null, null));
    return { array: reshapedResult(product, product.shape.slice(0, -2)), labels };
  }

  const stack = extentsOf(a, stacked);
  const [m, k, n] = [extentsOf(a, rows), extentsOf(a, summed), extentsOf(b, columns)].map(sizeOf);
  using left = arrange(a, [...stacked, ...rows, ...summed], [...stack, m, k]);
  using right = arrange(b, [...stacked, ...summed, ...columns], [...stack, k, n]);
  using product = multiplyAs(caller, type, left, right);
  return { array: reshapedResult(product, [...stack, ...extentsOf(a, rows), ...extentsOf(b, columns)]), labels };
}

/** The term summed in `type` over the labels that are not `kept`, as a product with ones. */
export function sumAlone(caller: string, type: TypeInfo, term: Term, kept: readonly number[]): Term {
  const labels = term.labels.filter((label) => !kept.includes(label));
  if (labels.length === 0) return term;
  const one = full([], 1, { dtype: type.name });
  const ones = one.view(broadcastLayout(caller, one.layout, extentsOf(term, labels)));
  return contract(caller, type, term, { array: ones, labels }, kept);
}

/** The term as a result, with its axes in the order of `labels`. A term that is not a view is given up for it. */
export function deliver(caller: string, term: Term, labels: readonly number[], out: unknown): NDArray {
  const { array } = term;
  if (!array.isView && array.order === "c" && sameNumbers(term.labels, labels)) return deliverTo(caller, out, array);
  const arranged = arrange(term, labels, extentsOf(term, labels));
  return out === undefined ? arranged.copy() : deliverTo(caller, out, arranged);
}
