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

/**
 * The chance p of each word, given the context. A negative is drawn from q ∝ count^exponent, and is skipped if it is the
 * word itself, so with n negatives a model learns e^score = p / (n q (1 − p)). Hence p = σ(score + log n q).
 */
function chancesOf({ settings, tree }: State, counts: NDArray, scores: NDArray): NDArray {
  if (tree) return array(chancesAtLeaves(tree, scores));
  const drawn = power(counts, settings.samplingExponent);
  return sigmoid(add(scores, log(divide(multiply(drawn, settings.negatives), sum(drawn)))));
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

export function recommend(
  state: State,
  vectors: WordVectors,
  context: unknown,
  { k, filter }: NearestOptions & { k: number },
): Prediction[] {
  const keys = checkContext(context);
  const isCandidate = Uint8Array.from(vectors.keys, (key) => Number(filter?.(key) ?? true));
  return scope(() => {
    const known = keys.flatMap((key) => vectors.find(key) ?? []);
    if (known.length === 0) throw new NdError("index", `predict: the model knows none of ${show(keys)}`);
    for (const { row } of known) if (row !== undefined) isCandidate[row] = 0;
    const mean = divide(
      known.map(({ vector }) => vector).reduce((total, vector) => add(total, vector)),
      known.length,
    );
    const counts = array(state.vocabulary.counts);
    const chances = divide(chancesOf(state, counts, matmul(state.tables.output, mean)), keptSharesOf(state, counts));
    const mask = array(isCandidate).astype("bool");
    const shares = divide(chances, sum(multiply(chances, mask)));
    return likeliest(where(mask, shares, -1), vectors.keys, k).filter(({ score }) => score >= 0);
  });
}
