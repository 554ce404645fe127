/** How near two vectors are. Kernels rank by a score that is greater for nearer ones. */
export const enum Metric {
  Cosine,
  Dot,
  /** The score is minus the square of the distance. */
  Euclidean,
}
