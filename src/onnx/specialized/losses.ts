// The losses of classifiers. Scores are `[batch, classes, ...places]`, and targets are that without the classes.
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkUpTo } from "../../nn/bounds.js";
import { castTo, checkExactly, checkFloats, checkRank, workingType } from "../../nn/operands.js";
import { divide, multiply, negative, notEqual, where } from "../../ops/elementwise/index.js";
import { logSoftmax, sum } from "../../ops/reduce/index.js";
import { expandDims, squeeze, take, takeAlongAxis } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { type Inputs, type Operators, operator } from "../ops/operator.js";

/** The scores in at least single precision. */
function scoresIn([scores, targets, weights]: Inputs): NDArray {
  checkRank("the scores", scores, 2, Infinity);
  const type = checkFloats("the scores", scores);
  checkExactly("the targets", targets, targets.type, scores.shape.toSpliced(1, 1));
  if (weights) checkExactly("the weights", weights, type, [scores.shape[1]]);
  return castTo(workingType(type), scores);
}

/** Gives the loss from the logarithms of the probabilities, and the node's inputs. Call that inside a scope. */
function likelihoodLoss(attributes: Attributes): (logarithms: NDArray, inputs: Inputs) => NDArray {
  const reduction = attributes.choice("reduction", ["mean", "sum", "none"]);
  // Nothing equals NaN.
  const ignored = attributes.integer("ignore_index", NaN);
  return (logarithms, [scores, targets, weights]) => {
    const counts = notEqual(targets.astype("float64"), ignored);
    const classes = checkUpTo("the targets", where(counts, targets, 0), logarithms.shape[1] - 1);
    const picked = squeeze(takeAlongAxis(logarithms, expandDims(classes, 1), { axis: 1 }), { axis: 1 });
    const shares = castTo(picked.type, weights ? where(counts, take(weights, classes), 0) : counts);
    const losses = where(counts, multiply(negative(picked), shares), 0);
    if (reduction === "none") return castTo(scores.type, losses);
    return castTo(scores.type, reduction === "sum" ? sum(losses) : divide(sum(losses), sum(shares)));
  };
}

export function lossOperators(): Operators {
  return {
    NegativeLogLikelihoodLoss: operator(12, [2, 3], ({ attributes }) => {
      const lossOf = likelihoodLoss(attributes);
      return (inputs) => scope(() => lossOf(scoresIn(inputs), inputs));
    }),
    SoftmaxCrossEntropyLoss: operator(
      12,
      [2, 3],
      ({ attributes }) => {
        const lossOf = likelihoodLoss(attributes);
        return (inputs) =>
          scope(() => {
            const logarithms = logSoftmax(scoresIn(inputs), { axis: 1 });
            return [lossOf(logarithms, inputs), castTo(inputs[0].type, logarithms)];
          });
      },
      2,
    ),
  };
}
