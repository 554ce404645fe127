// ONNX Runtime's normalizations, with the sums that come before them in a transformer.
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { normalizeLayer } from "../../nn/normalization.js";
import { castTo, checkFloats, checkRank, checkType, compact } from "../../nn/operands.js";
import { sumEmbeddings } from "../../nn/transformer/embed.js";
import { partAlong } from "../../nn/transformer/heads.js";
import { add, equal, multiply, reciprocal, sqrt, square, subtract } from "../../ops/elementwise/index.js";
import { mean, sum } from "../../ops/reduce/index.js";
import { broadcastTo, take } from "../../ops/shape/index.js";
import { type Inputs, type NodeContext, type Operators, operator, type Work, widened } from "../ops/operator.js";
import { requireInputs } from "./nodes.js";

const LEAST_EPSILON = 1e-12;

/** `x / √(mean(x²) + epsilon) × scale` and that factor, over the axes from `first` on. It fuses into one loop. */
function normalizeSize(x: NDArray, scale: NDArray, first: number, epsilon: number): [y: NDArray, inverse: NDArray] {
  const axis = [...x.layout.shape.keys()].slice(checkAxis("axis", first, x.ndim));
  const inverse = reciprocal(sqrt(add(mean(square(x), { axis, keepDims: true }), epsilon)));
  return [multiply(multiply(x, inverse), broadcastTo(scale, x.shape)), inverse];
}

function simplified({ attributes, outputCount }: NodeContext): Work["run"] {
  attributes.ignore("stash_type");
  const axis = attributes.integer("axis", -1);
  const epsilon = attributes.float("epsilon", 1e-5);
  return ([x, scale]) =>
    scope(() => {
      checkFloats("X", x);
      const [y, inverse] = normalizeSize(widened(x), scale, axis, epsilon);
      return compact(
        castTo(checkFloats("scale", scale), y),
        outputCount > 1 ? castTo(TYPES.float32, inverse) : undefined,
      );
    });
}

/** `x` and those of `terms` that are given, which broadcast to it, in at least float32. */
function totalOf(x: NDArray, ...terms: (NDArray | undefined)[]): NDArray {
  const type = checkFloats("the input", x);
  const addTerm = (total: NDArray, term: NDArray): NDArray =>
    add(total, broadcastTo(checkType("what is added to the input", term, type), x.shape));
  return compact(...terms).reduce(addTerm, widened(x));
}

/** The results are the output, the mean, the inverse deviation and the sum that was normalized. */
function skipping({ attributes, outputCount }: NodeContext, isCentred: boolean): Work["run"] {
  const epsilon = attributes.float("epsilon", LEAST_EPSILON);
  const centred = (total: NDArray, scale: NDArray, shift?: NDArray): NDArray[] =>
    normalizeLayer(total, widened(scale), shift && widened(shift), { epsilon });
  const uncentred = (total: NDArray, scale: NDArray): NDArray[] => {
    const [y, inverse] = normalizeSize(total, scale, -1, epsilon);
    return [y, zeros(inverse.shape, { dtype: "float32" }), inverse];
  };
  return ([x, skip, scale, ...rest]) =>
    scope(() => {
      const total = totalOf(x, skip, rest[isCentred ? 1 : 0]);
      const [y, ...statistics] = isCentred ? centred(total, scale, rest[0]) : uncentred(total, scale);
      const singles = statistics.map((statistic) => castTo(TYPES.float32, statistic));
      return [castTo(x.type, y), ...singles, castTo(x.type, total)].slice(0, outputCount);
    });
}

function firstRows(table: NDArray, tokens: number): NDArray {
  const [positions] = checkRank("position_embedding", table, 2);
  if (tokens <= positions) return partAlong(table, 0, 0, tokens);
  throw new NdError("index", `${tokens} tokens are more than the ${positions} positions that the model has`);
}

/** The real numbers of an array that is, or was taken from, the input at `place`. */
type Decoding = (stored: NDArray, place: number, inputs: Inputs) => NDArray;

/** The scales of the five weights follow the mask, and then their zero points. */
const dequantized: Decoding = (stored, place, inputs) => {
  const [scale, zero] = [inputs[place + 6], inputs[place + 11]];
  if (scale?.size !== 1 || zero?.size !== 1)
    throw new NdError("shape", "each weight takes one scale and one zero point");
  return multiply(subtract(stored.astype("float32"), zero.reshape([])), scale.reshape([]));
};

/** The results are the output, how many tokens of each sequence the mask keeps, and the sum that was normalized. */
function embedding(node: NodeContext, decoding?: Decoding): Work["run"] {
  const { attributes, outputCount } = node;
  attributes.ignore("mask_index_type");
  const epsilon = attributes.float("epsilon", LEAST_EPSILON);
  requireInputs(node, 2, "word_embedding", "position_embedding");
  requireInputs(node, 5, "gamma", "beta");
  if (node.hasInput(1)) requireInputs(node, 4, "segment_embedding");
  return (inputs) =>
    scope(() => {
      const [words, segments, , , , , , mask] = inputs;
      const [batch, tokens] = checkRank("input_ids", words, 2);
      const weightAt = (place: number, stored = inputs[place]): NDArray => decoding?.(stored, place, inputs) ?? stored;
      const rowsAt = (place: number, rows: NDArray): NDArray => weightAt(place, take(inputs[place], rows, { axis: 0 }));
      const places = decoding ? undefined : inputs[8];
      const ofPositions = places ? rowsAt(3, places) : weightAt(3, firstRows(inputs[3], tokens));
      const isPlain = segments && !places && !decoding;
      const total =
        (isPlain ? sumEmbeddings(ofPositions, [inputs[2], words], [inputs[4], segments]) : undefined) ??
        totalOf(rowsAt(2, words), ofPositions, segments && rowsAt(4, segments));
      const { type } = decoding ? total : inputs[2];
      const [y] = normalizeLayer(total, widened(weightAt(5)), widened(weightAt(6)), { epsilon });
      const lengths = mask ? sum(equal(mask, 1), { axis: 1 }).astype("int32") : zeros([batch], { dtype: "int32" });
      return [castTo(type, y), lengths, castTo(type, total)].slice(0, outputCount);
    });
}

export function normalizationOperators(): Operators {
  return {
    SimplifiedLayerNormalization: operator(1, 2, simplified, 2),
    "com.microsoft.EmbedLayerNormalization": operator(1, [1, 9], embedding, 3),
    "com.microsoft.QEmbedLayerNormalization": operator(1, [1, 18], (node) => embedding(node, dequantized), 2),
    "com.microsoft.SkipLayerNormalization": operator(1, [3, 5], (node) => skipping(node, true), 4),
    "com.microsoft.SkipSimplifiedLayerNormalization": operator(1, [3, 4], (node) => skipping(node, false), 4),
  };
}
