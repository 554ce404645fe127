// The vectors that an index takes, and how it compares them.
import { Metric } from "../../assembly/abi/search.js";
import { checkChoice, checkInteger } from "../checks.js";

/** How an index compares vectors: by their angle, their dot product, or the distance between them. */
export type MetricName = "cosine" | "dot" | "euclidean";

const METRICS: Record<MetricName, Metric> = { cosine: Metric.Cosine, dot: Metric.Dot, euclidean: Metric.Euclidean };

/** @internal */
export const METRIC_NAMES = ["cosine", "dot", "euclidean"] as const;

const MAX_DIM = 16384;

/** @internal Scores are float32, and this keeps the square of any distance far from overflow. */
export const MAX_LENGTH = 1e15;

/** @internal */
export class Space {
  readonly dim: number;
  readonly name: MetricName;
  readonly metric: Metric;

  constructor(caller: string, dim: unknown, metric: unknown) {
    this.dim = checkInteger(`${caller}: dim`, dim, 1, MAX_DIM);
    this.name = checkChoice(`${caller}: metric`, metric, METRIC_NAMES);
    this.metric = METRICS[this.name];
  }

  /** Why a vector cannot be taken, in words that follow its name. One that can is scaled to length 1 for the cosine. */
  prepare(vector: Float32Array): string | undefined {
    let square = 0;
    for (let at = 0; at < vector.length; at++) square += vector[at] * vector[at];
    if (!Number.isFinite(square)) return "holds NaN, an infinity or a number too large for float32";
    const length = Math.sqrt(square);
    if (this.metric !== Metric.Cosine) return length > MAX_LENGTH ? "is longer than the limit of 1e15" : undefined;
    const scale = length > 0 ? 1 / length : 0;
    for (let at = 0; at < vector.length; at++) vector[at] *= scale;
    return undefined;
  }
}
