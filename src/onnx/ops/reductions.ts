// Operators that combine elements along axes.
import { checkAxes, checkAxis, sizeOf } from "../../layout/layout.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { abs, log, square, subtract } from "../../ops/elementwise/index.js";
import * as eager from "../../ops/reduce/index.js";
import { flip, pad } from "../../ops/shape/index.js";
import { integerMean, integerNorm } from "./integer-reductions.js";
import { distinctAxes, sliceView } from "./movement.js";
import { castLike, listOf, numberIn, type Operator, type Operators, operator, widened } from "./operator.js";

type Reduce = (a: NDArray, options: { axis: number[] | undefined; keepDims: boolean }) => NDArray;

function reduction(reduce: Reduce): Operator {
  return operator(1, [1, 2], (node) => {
    const axesOf = listOf(node, "axes", 1);
    const keepDims = node.attributes.flag("keepdims", true);
    const withoutAxes = node.attributes.flag("noop_with_empty_axes") ? [] : undefined;
    return (inputs) => {
      const [a] = inputs;
      // PyTorch reduces an array without axes along axis 0 or -1.
      const axes = a.ndim === 0 ? axesOf(inputs)?.filter((axis) => axis !== 0 && axis !== -1) : axesOf(inputs);
      return castLike(a, reduce(a, { axis: distinctAxes(a, axes) ?? withoutAxes, keepDims }));
    };
  });
}

function composite(reduce: Reduce): Operator {
  return reduction((a, options) => scope(() => reduce(a, options)));
}

/** ONNX gives integers for integers, of which a float64 result would hold only the first digits. */
function exactForIntegers(inFloats: Reduce, exactly: (rows: NDArray) => NDArray): Operator {
  return composite((a, options) => {
    if (a.type.kind === "float" || a.size === 0) return inFloats(a, options);
    const { shape } = a.layout;
    const axes = [...shape.keys()];
    const reduced = checkAxes("axes", options.axis ?? axes, a.ndim);
    const kept = axes.filter((axis) => !reduced.includes(axis));
    const rows = a.transpose([...kept, ...reduced]).reshape([sizeOf(kept.map((axis) => shape[axis])), -1]);
    const extents = shape.flatMap((extent, axis) => (kept.includes(axis) ? extent : options.keepDims ? 1 : []));
    return exactly(rows.astype(a.type.kind === "int" ? "int64" : "uint64")).reshape(extents);
  });
}

/** Of no elements, where NumPy refuses, ONNX gives the dtype's value at the other end. */
function extreme(reduce: Reduce, isMaximum: boolean): Operator {
  return reduction((a, options) => {
    if (a.size > 0) return reduce(a, options);
    const { kind, bytes, name } = a.type;
    const count = 1n << BigInt(kind === "bool" ? 1 : bytes * 8);
    const lowest = kind === "int" ? -count / 2n : 0n;
    const [low, high] = kind === "float" ? [-Infinity, Infinity] : [lowest, lowest + count - 1n];
    using sums = eager.sum(a, options);
    return full(sums.shape, isMaximum ? low : high, { dtype: name });
  });
}

/** Of no elements it is zero, as in ONNX Runtime. */
const meanOrZero: Reduce = (a, options) => (a.size > 0 ? eager.mean : eager.sum)(a, options);

function position(find: typeof eager.argmax): Operator {
  return operator(1, 1, ({ attributes }) => {
    const axis = attributes.integer("axis", 0);
    const options = { axis, keepDims: attributes.flag("keepdims", true) };
    if (!attributes.flag("select_last_index")) return (inputs) => find(inputs[0], options);
    return ([a]) =>
      scope(() => {
        const fromEnd = find(flip(a, { axis }), options);
        return subtract((a.shape.at(axis) as number) - 1, fromEnd);
      });
  });
}

type AlongAxis = (a: NDArray, options: { axis: number }) => NDArray;

/** Softmax and its kin, as `opset` defines them: before 13, all axes from the given one on count as one. */
export function alongAxisAt(opset: number, compute: AlongAxis, a: NDArray, given: number): NDArray {
  const axis = checkAxis("axis", given, a.ndim);
  if (opset >= 13 || axis === a.ndim - 1) return compute(a, { axis });
  const rows = [sizeOf(a.shape.slice(0, axis)), sizeOf(a.shape.slice(axis))];
  return scope(() => compute(a.reshape(rows), { axis: 1 }).reshape(a.shape));
}

export function softmaxLike(compute: AlongAxis): Operator {
  return operator(1, 1, ({ attributes, opset }) => {
    const axis = attributes.integer("axis", opset < 13 ? 1 : -1);
    return ([a]) => alongAxisAt(opset, compute, a, axis);
  });
}

/** An `exclusive` total leaves out the element at its own place, so it is that of the elements moved on by one. */
function running(since: number, scan: typeof eager.cumsum, identity: number): Operator {
  return operator(since, 2, ({ attributes }) => {
    const [isExclusive, isReversed] = [attributes.flag("exclusive"), attributes.flag("reverse")];
    return ([a, given]) =>
      scope(() => {
        const axis = checkAxis("axis", numberIn("the axis", given), a.ndim);
        const inOrder = (terms: NDArray): NDArray => (isReversed ? flip(terms, { axis }) : terms);
        let terms = inOrder(a);
        if (isExclusive) {
          const widths = a.layout.shape.map((_, each): [number, number] => [Number(each === axis), 0]);
          terms = sliceView(pad(terms, widths, { constantValues: identity }), [0], [-1], [axis]);
        }
        return inOrder(castLike(a, scan(terms, { axis })));
      });
  });
}

function globalPool(reduce: Reduce): Operator {
  return operator(1, 1, () => ([a]) => {
    const axis = a.layout.shape.slice(2).map((_, index) => index + 2);
    return reduce(a, { axis, keepDims: true });
  });
}

export function reductionOperators(): Operators {
  return {
    ArgMax: position(eager.argmax),
    ArgMin: position(eager.argmin),
    CumProd: running(26, eager.cumprod, 1),
    CumSum: running(11, eager.cumsum, 0),
    GlobalAveragePool: globalPool(eager.mean),
    GlobalMaxPool: globalPool(eager.max),
    LogSoftmax: softmaxLike(eager.logSoftmax),
    ReduceL1: composite((a, options) => eager.sum(abs(a), options)),
    ReduceL2: exactForIntegers(eager.norm, integerNorm),
    ReduceLogSum: composite((a, options) => log(eager.sum(a, { ...options, dtype: "float64" }))),
    ReduceLogSumExp: reduction(eager.logsumexp),
    ReduceMax: extreme(eager.max, true),
    ReduceMean: exactForIntegers(meanOrZero, integerMean),
    ReduceMin: extreme(eager.min, false),
    ReduceProd: reduction(eager.prod),
    ReduceSum: reduction(eager.sum),
    ReduceSumSquare: composite((a, options) => eager.sum(square(a.type.kind === "float" ? widened(a) : a), options)),
    Softmax: softmaxLike(eager.softmax),
  };
}
