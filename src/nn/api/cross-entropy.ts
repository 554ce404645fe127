// The loss of a classifier.
import { checkChoice, checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { type Integer, sameNumbers, showShape } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { FloatOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import {
  add,
  divide,
  equal,
  isinf,
  logicalAnd,
  multiply,
  notEqual,
  subtract,
  where,
} from "../../ops/elementwise/index.js";
import { logSoftmax, sum } from "../../ops/reduce/index.js";
import { gather } from "../../ops/shape/gather.js";
import { expandDims } from "../../ops/shape/index.js";
import { numbersOf, withIntegers } from "../../ops/shape/indices.js";
import { ELEMENTS, SLICES } from "../../ops/shape/selection.js";
import { castTo, checkExactly, checkFloats, workingType } from "../operands.js";
import { withParameters } from "./arguments.js";

/** Options of `crossEntropy`. */
export interface CrossEntropyOptions {
  /** `"mean"` by default. With `"none"` there is a loss for each sample. */
  reduction?: "mean" | "sum" | "none";
  /** A weight for each class. The mean over labels is then a weighted one. */
  weight?: ArrayData;
  /** A label whose samples count for nothing; -100 by default. */
  ignoreIndex?: Integer;
  /** The share of each target that is spread evenly over all the classes; 0 by default. */
  labelSmoothing?: number;
}

const CALLER = "crossEntropy";

/** Log-probabilities with their classes along `axis`, and the checked options. */
interface Prediction {
  readonly logs: NDArray;
  readonly axis: number;
  readonly weight: NDArray | undefined;
  readonly smoothing: number;
}

/** The negated loss of each sample, and what their sum is divided by to give the mean. */
type Likelihoods = readonly [likelihoods: NDArray, total: () => NDArray | number];

/** Gives nothing. Unlike an index, a negative label does not count from the end. */
const labelCheck: Op<{ readonly classes: number; readonly ignored: number }> = {
  name: "labelCheck",
  checksElements: true,
  rule: () => packed(TYPES.bool, [0]),
  kernel({ caller, inputs: [labels], params: { classes, ignored } }) {
    const wrong = numbersOf(labels).find((label) => label !== ignored && (label < 0 || label >= classes));
    if (wrong !== undefined)
      throw new NdError("index", `${caller}: a label must be from 0 to ${classes - 1}, got ${wrong}`);
  },
};

function weightedSum(terms: NDArray, { axis, weight }: Prediction): NDArray {
  const aligned = weight?.reshape(terms.layout.shape.slice(axis).map((extent, at) => (at === 0 ? extent : 1)));
  return sum(aligned ? multiply(terms, aligned) : terms, { axis });
}

function ofLabels(prediction: Prediction, labels: NDArray, ignored: number): Likelihoods {
  const { logs, axis, weight, smoothing } = prediction;
  const classes = logs.layout.shape[axis];
  const samples = logs.layout.shape.toSpliced(axis, 1);
  if (!sameNumbers(labels.layout.shape, samples)) {
    const expected = `shape ${showShape(samples)} for logits of shape ${showShape(logs.shape)}`;
    throw new NdError("shape", `${CALLER}: the labels must have ${expected}, got ${showShape(labels.shape)}`);
  }
  apply(CALLER, labelCheck, [labels], { classes, ignored });
  const counts = notEqual(labels, ignored);
  const chosen = where(counts, labels, 0);
  const weights = weight && gather(CALLER, weight, chosen, { selector: SLICES, axis: 0 });
  let terms = gather(CALLER, logs, expandDims(chosen, axis), { selector: ELEMENTS, axis }).reshape(samples);
  if (weights) terms = multiply(terms, weights);
  if (smoothing > 0)
    terms = add(multiply(terms, 1 - smoothing), multiply(weightedSum(logs, prediction), smoothing / classes));
  return [where(counts, terms, 0), () => sum(weights ? where(counts, weights, 0) : castTo(logs.type, counts))];
}

function ofProbabilities(prediction: Prediction, target: NDArray): Likelihoods {
  const { logs, axis, smoothing } = prediction;
  const { shape, size } = logs.layout;
  if (!sameNumbers(target.layout.shape, shape)) {
    const expected = `are probabilities, and must have the logits' shape ${showShape(shape)}`;
    const remedy = 'convert labels with astype("int32")';
    throw new NdError(
      "shape",
      `${CALLER}: floats as the target ${expected}, got ${showShape(target.shape)}; ${remedy}`,
    );
  }
  let shares = castTo(logs.type, target);
  if (smoothing > 0) shares = add(multiply(shares, 1 - smoothing), smoothing / shape[axis]);
  // A class that a logit of -Infinity rules out costs nothing where the target rules it out too.
  const finite = where(logicalAnd(isinf(logs), equal(shares, 0)), 0, logs);
  return [weightedSum(multiply(shares, finite), prediction), () => size / shape[axis]];
}

function lossOf(
  logits: NDArray,
  target: ArrayData,
  weight: NDArray | undefined,
  options: CrossEntropyOptions,
): NDArray {
  const { reduction = "mean", ignoreIndex = -100, labelSmoothing: smoothing = 0 } = options;
  const type = checkFloats(`${CALLER}: logits`, logits);
  const axis = logits.ndim > 1 ? 1 : 0;
  const classes = logits.layout.shape[axis];
  if (!classes) throw new NdError("shape", `${CALLER}: logits of shape ${showShape(logits.shape)} have no classes`);
  checkChoice(`${CALLER}: reduction`, reduction, ["mean", "sum", "none"]);
  if (weight !== undefined) checkExactly(`${CALLER}: weight`, weight, type, [classes]);
  const ignored = checkInteger(`${CALLER}: ignoreIndex`, ignoreIndex, -(2 ** 31), 2 ** 32);
  if (checkFinite(`${CALLER}: labelSmoothing`, smoothing) < 0 || smoothing > 1) {
    throw new NdError("argument", `${CALLER}: labelSmoothing must be from 0 to 1, got ${show(smoothing)}`);
  }
  const isProbabilities = withArray(
    `${CALLER}: the target`,
    target,
    (given) =>
      // Labels in a list are floats too, but have one axis fewer.
      given.type.kind === "float" && (given === target || given.ndim === logits.ndim),
  );
  if (isProbabilities && options.ignoreIndex !== undefined) {
    throw new NdError("argument", `${CALLER}: ignoreIndex is for labels, but the target is probabilities`);
  }
  return scope(() => {
    const working = workingType(type);
    const logs = logSoftmax(castTo(working, logits), { axis });
    const prediction = { logs, axis, weight: weight && castTo(working, weight), smoothing };
    const [likelihoods, total] = isProbabilities
      ? withArray(`${CALLER}: the target`, target, (shares) => ofProbabilities(prediction, shares))
      : withIntegers(`${CALLER}: the labels`, target, (labels) => ofLabels(prediction, labels, ignored));
    const losses = subtract(0, reduction === "none" ? likelihoods : sum(likelihoods));
    return castTo(type, reduction === "mean" ? divide(losses, total()) : losses);
  });
}

/**
 * The cross-entropy of `softmax(logits)` against a target, as PyTorch's `cross_entropy`. The logits are
 * `[batch, classes, ...spatial]`, or `[classes]` for one sample. The target is integer labels, in the logits' shape
 * without the classes, or probabilities, as floats in the logits' shape.
 */
export function crossEntropy<Logits extends ArrayData>(
  logits: Logits,
  target: ArrayData,
  options: CrossEntropyOptions = {},
  ...extra: []
): NDArray<FloatOf<Logits>> {
  checkNoMore(CALLER, extra);
  checkOptions(CALLER, options, ["reduction", "weight", "ignoreIndex", "labelSmoothing"]);
  return withArray(`${CALLER}: logits`, logits, (logits) =>
    withParameters(CALLER, logits, { weight: options.weight }, (weight) => lossOf(logits, target, weight, options)),
  );
}
