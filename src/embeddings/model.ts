import { Resource } from "../ndarray/scope.js";
import type { WordVectors } from "./vectors.js";

/** What `train` gives. Disposing it disposes its vectors. */
export class Model extends Resource {
  readonly vectors: WordVectors;
  /** The mean loss of a prediction in each epoch. Guessing would score ln 2, about 0.69. */
  readonly losses: readonly number[];

  /** @internal */
  constructor(vectors: WordVectors, losses: readonly number[]) {
    super();
    this.vectors = vectors;
    this.losses = losses;
  }

  /** @internal */
  override dependencies(): Iterable<unknown> {
    return [this.vectors];
  }

  /** @internal */
  protected override release(): void {
    this.vectors.dispose();
  }
}
