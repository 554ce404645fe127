// Operators that pool, normalize or spread over the neighbours of each element.
import { Access } from "../../../assembly/abi/indexing.js";
import { Pooling } from "../../../assembly/abi/nn.js";
import { NdError } from "../../errors.js";
import { checkAxes, checkShape, sameNumbers, showShape, sizeOf } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkUpTo } from "../../nn/bounds.js";
import { foldBlocks } from "../../nn/fold.js";
import { castTo, checkExactly, checkFloats, checkRank, workable } from "../../nn/operands.js";
import { applyPool } from "../../nn/pool.js";
import { type Axis, checkList, spanOf, Window } from "../../nn/window.js";
import { abs, add, divide, multiply, power, sqrt, square, subtract } from "../../ops/elementwise/index.js";
import { mean, norm, std, sum } from "../../ops/reduce/index.js";
import { scatter } from "../../ops/shape/gather.js";
import { broadcastTo, pad, slidingWindowView } from "../../ops/shape/index.js";
import { SLICES } from "../../ops/shape/selection.js";
import { poolOf, windowOf } from "../ops/layers.js";
import { integersIn, type NodeContext, type Operators, operator, type Work, widened } from "../ops/operator.js";

const MAX_COUNT = 2 ** 30;

/** For a `compute` that takes packed floats of at least single precision, with at least `rank` axes. */
function ofFloats(rank: number, compute: (x: NDArray) => NDArray): Work["run"] {
  return ([x]) =>
    scope(() => {
      checkRank("x", x, rank, Infinity);
      return castTo(checkFloats("x", x), compute(workable(x)));
    });
}

/** x / (bias + alpha mean(x²))^beta, where the mean is over neighbouring channels. */
function localResponse({ attributes }: NodeContext): Work["run"] {
  const size = attributes.count("size", MAX_COUNT);
  const [alpha, beta] = [attributes.float("alpha", 1e-4), attributes.float("beta", 0.75)];
  const bias = attributes.float("bias", 1);
  return ofFloats(2, (x) => {
    if (x.size === 0) return x;
    const [before, after] = [Math.floor, Math.ceil].map((round) => Math.min(round((size - 1) / 2), x.shape[1] - 1));
    const widths = x.shape.map((_, axis): [number, number] => (axis === 1 ? [before, after] : [0, 0]));
    const windows = slidingWindowView(pad(square(x), widths), before + 1 + after, { axis: 1 });
    const base = add(multiply(sum(windows, { axis: -1 }), alpha / size), bias);
    // Nearly every model has this exponent, and two roots are far quicker than a power.
    return divide(x, beta === 0.75 ? multiply(sqrt(base), sqrt(sqrt(base))) : power(base, beta));
  });
}

function meanVarianceNormalization({ attributes }: NodeContext): Work["run"] {
  const axes = attributes.integers("axes") ?? [0, 2, 3];
  return ofFloats(0, (x) => {
    const options = { axis: checkAxes("axes", axes, x.ndim), keepDims: true };
    return divide(subtract(x, mean(x, options)), add(std(x, options), 1e-9));
  });
}

function lpPool({ attributes }: NodeContext): Work["run"] {
  const p = attributes.count("p", MAX_COUNT, 2);
  const options = poolOf(attributes);
  return ofFloats(0, (x) => {
    const axes = new Window("lpPool", options.kernelShape, options).over(x.shape, options);
    // With padding under every tap that overhangs, each mean has one divisor.
    const covered = axes.map((axis) => ({ ...axis, after: Math.max(axis.after, reachOf(axis) - axis.input) }));
    const means = applyPool("lpPool", Pooling.PaddedMean, covered, power(abs(x), p));
    return power(multiply(means, sizeOf(options.kernelShape)), 1 / p);
  });
}

/** How much of a padded axis its windows cover. */
function reachOf(axis: Axis): number {
  return (axis.output - 1) * axis.stride + spanOf(axis);
}

/** As in ONNX Runtime and PyTorch, the indices count the elements of the result, even if its shape is given. */
function maxUnpool({ attributes }: NodeContext): Work["run"] {
  const options = poolOf(attributes);
  const window = new Window("maxUnpool", options.kernelShape, options);
  const noExtra = options.kernelShape.map(() => 0);
  return ([x, indices, given]) =>
    scope(() => {
      const extents = window.transposedOver(x.shape, noExtra).map(({ input }) => input);
      const planes = x.shape.slice(0, 2);
      const shape = checkShape("output_shape", given ? integersIn("output_shape", given) : [...planes, ...extents]);
      if (shape.length !== x.ndim || !sameNumbers(shape.slice(0, 2), planes)) {
        throw new NdError("shape", `an output_shape of ${showShape(shape)} does not fit shape ${showShape(x.shape)}`);
      }
      checkUpTo("the indices", checkExactly("the indices", indices, indices.type, x.shape), sizeOf(shape) - 1);
      const nothing = broadcastTo(zeros([], { dtype: x.dtype }), [sizeOf(shape)]);
      return scatter("maxUnpool", Access.Put, nothing, indices, x, { selector: SLICES, axis: 0 }).reshape(shape);
    });
}

function columnsToImage({ attributes }: NodeContext): Work["run"] {
  const options = windowOf(attributes);
  return ([x, imageShape, blockShape]) =>
    scope(() => {
      const block = integersIn("block_shape", blockShape);
      const extents = checkList("image_shape", integersIn("image_shape", imageShape), block.length, 1);
      const axes = new Window("col2im", block, options).over([1, 1, ...extents]);
      return castTo(x.type, foldBlocks(widened(x), axes));
    });
}

export function neighbourhoodOperators(): Operators {
  return {
    Col2Im: operator(18, 3, columnsToImage),
    GlobalLpPool: operator(2, 1, ({ attributes }) => {
      const ord = attributes.count("p", MAX_COUNT, 2);
      return ofFloats(3, (x) => {
        const [images, channels, ...spatial] = x.shape;
        const norms = norm(x.reshape([images, channels, sizeOf(spatial)]), { axis: 2, ord });
        return norms.reshape([images, channels, ...spatial.fill(1)]);
      });
    }),
    LpPool: operator(2, 1, lpPool),
    LRN: operator(1, 1, localResponse),
    MaxUnpool: operator(9, [2, 3], maxUnpool),
    MeanVarianceNormalization: operator(9, 1, meanVarianceNormalization),
  };
}
