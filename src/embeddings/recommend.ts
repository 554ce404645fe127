// What a trained model expects beside some words or items.
import { training } from "../../build/modules/training.js";
import { NdError, show } from "../errors.js";
import { array, zeros } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add, divide, log, multiply, power, sigmoid, where } from "../ops/elementwise/index.js";
import { matmul } from "../ops/linalg/matmul.js";
import { sum } from "../ops/reduce/index.js";
import { plainKernelsOf } from "../runtime/runtime.js";
import { checkKey } from "../search/keys.js";
import type { NearestOptions } from "../search/options.js";
import { chancesAtLeaves, likeliest, type Prediction } from "./prediction.js";
import { samplingThresholdOf } from "./training/plan.js";
import type { State } from "./training/state.js";
import type { WordVectors } from "./vectors.js";

/** log n q for each word, where n negatives are drawn from q ∝ count^exponent. */
function logNoiseOf({ settings }: State, counts: NDArray): NDArray {
  const drawn = power(counts, settings.samplingExponent);
  return log(divide(multiply(drawn, settings.negatives), sum(drawn)));
}

/** In proportion to the chance that subsampling kept each word, by which a model's chance of it falls short. */
function keptSharesOf({ settings }: State, counts: NDArray): NDArray {
  const kept = zeros(counts.size, { dtype: "uint32" });
  const threshold = samplingThresholdOf(settings, Number(sum(counts)));
  plainKernelsOf(training).buildKeepChances(kept.address, counts.address, counts.size, threshold);
  return add(kept.astype("float64"), 1);
}

function checkContext(context: unknown): string[] {
  const isList = Array.isArray(context) || context instanceof Set;
  return Array.from(isList ? (context as unknown[]) : [context], (key) => checkKey("predict", key));
}

/** It holds what every prediction of one model needs, outside linear memory. */
export class Recommender {
  private readonly logNoise: Float64Array;
  private readonly keptShares: Float64Array;

  constructor(
    private readonly state: State,
    private readonly vectors: WordVectors,
  ) {
    const ofCounts = (compute: (state: State, counts: NDArray) => NDArray): Float64Array =>
      scope(() => compute(state, array(state.vocabulary.counts)).toTypedArray() as Float64Array);
    this.logNoise = state.tree ? new Float64Array(0) : ofCounts(logNoiseOf);
    this.keptShares = ofCounts(keptSharesOf);
  }

  predict(context: unknown, { k, filter }: NearestOptions & { k: number }): Prediction[] {
    const { state, vectors } = this;
    const keys = checkContext(context);
    const isCandidate = new Uint8Array(vectors.size).fill(1);
    if (filter) for (const [row, key] of vectors.keys.entries()) isCandidate[row] = Number(filter(key));
    return scope(() => {
      const known = keys.flatMap((key) => vectors.find(key) ?? []);
      if (known.length === 0) throw new NdError("index", `predict: the model knows none of ${show(keys)}`);
      for (const { row } of known) if (row !== undefined) isCandidate[row] = 0;
      const total = known.map(({ vector }) => vector).reduce((a, b) => add(a, b));
      const scores = matmul(state.tables.output, divide(total, known.length));
      const chances = divide(this.chancesOf(scores), this.keptShares);
      const mask = array(isCandidate).astype("bool");
      const shares = divide(chances, sum(multiply(chances, mask)));
      return likeliest(where(mask, shares, -1), vectors.keys, k).filter(({ score }) => score >= 0);
    });
  }

  /**
   * The chance p of each word, given the context. A negative is skipped if it is the word itself, so a model learns
   * e^score = p / (n q (1 − p)). Hence p = σ(score + log n q).
   */
  private chancesOf(scores: NDArray): NDArray {
    const { tree } = this.state;
    return tree ? array(chancesAtLeaves(tree, scores)) : sigmoid(add(scores, this.logNoise));
  }
}
