// Operators that combine elements along axes.
import { checkAxis, sizeOf } from "../../layout/layout.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { abs, add, floorDivide, less, log, logicalAnd, mod, square, subtract } from "../../ops/elementwise/index.js";
import * as eager from "../../ops/reduce/index.js";
import { flip, pad } from "../../ops/shape/index.js";
import { sliceView } from "./movement.js";
import { castLike, listOf, type Operator, type Operators, operator, widened } from "./operator.js";

type Reduce = (a: NDArray, options: { axis: number[] | undefined; keepDims: boolean }) => NDArray;

function reduction(reduce: Reduce): Operator {
  return operator(1, [1, 2], (node) => {
    const axesOf = listOf(node, "axes", 1);
    const keepDims = node.attributes.flag("keepdims", true);
    const withoutAxes = node.attributes.flag("noop_with_empty_axes") ? [] : undefined;
    return (inputs) => {
      const axes = axesOf(inputs);
      return castLike(inputs[0], reduce(inputs[0], { axis: axes?.length ? axes : withoutAxes, keepDims }));
    };
  });
}

function composite(reduce: Reduce): Operator {
  return reduction((a, options) => scope(() => reduce(a, options)));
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

/**
 * The mean of integers, rounded toward zero, where float64 would lose digits. Of n elements, it is the sum of their
 * quotients by n, and the quotient of the sum of their remainders. Neither sum is out of range.
 */
const exactMean: Reduce = (a, options) => {
  if (a.type.kind === "float" || a.size === 0) return eager.mean(a, options);
  const { shape } = a.layout;
  const count = BigInt(sizeOf(options.axis?.map((axis) => shape[checkAxis("axes", axis, a.ndim)]) ?? shape));
  const wide = a.astype(a.type.kind === "int" ? "int64" : "uint64");
  const remainders = eager.sum(mod(wide, count), options);
  const floored = add(eager.sum(floorDivide(wide, count), options), floorDivide(remainders, count));
  return add(floored, logicalAnd(less(floored, 0), mod(remainders, count)));
};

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

/** Before opset 13, all axes from the given one on count as one. */
function normalization(normalize: (a: NDArray, options: { axis: number }) => NDArray): Operator {
  return operator(1, 1, ({ attributes, opset }) => {
    const options = { axis: attributes.integer("axis", opset < 13 ? 1 : -1) };
    return ([a]) => {
      const axis = checkAxis("axis", options.axis, a.ndim);
      if (opset >= 13 || axis === a.ndim - 1) return normalize(a, options);
      const rows = [sizeOf(a.shape.slice(0, axis)), sizeOf(a.shape.slice(axis))];
      return scope(() => normalize(a.reshape(rows), { axis: 1 }).reshape(a.shape));
    };
  });
}

/** An `exclusive` total leaves out the element at its own place, so it is that of the elements moved on by one. */
function running(since: number, scan: typeof eager.cumsum, identity: number): Operator {
  return operator(since, 2, ({ attributes }) => {
    const [isExclusive, isReversed] = [attributes.flag("exclusive"), attributes.flag("reverse")];
    return ([a, given]) =>
      scope(() => {
        const axis = checkAxis("axis", Number(given.item()), a.ndim);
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
    LogSoftmax: normalization(eager.logSoftmax),
    ReduceL1: composite((a, options) => eager.sum(abs(a), options)),
    ReduceL2: reduction(eager.norm),
    ReduceLogSum: composite((a, options) => log(eager.sum(a, { ...options, dtype: "float64" }))),
    ReduceLogSumExp: reduction(eager.logsumexp),
    ReduceMax: extreme(eager.max, true),
    ReduceMean: composite(exactMean),
    ReduceMin: extreme(eager.min, false),
    ReduceProd: reduction(eager.prod),
    ReduceSum: reduction(eager.sum),
    ReduceSumSquare: composite((a, options) => eager.sum(square(a.type.kind === "float" ? widened(a) : a), options)),
    Softmax: normalization(eager.softmax),
  };
}
