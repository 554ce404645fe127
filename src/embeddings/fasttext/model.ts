import { checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { readFrom } from "../../io/input.js";
import { refuseForeign } from "../../io/signatures.js";
import type { Source } from "../../io/source.js";
import { checkArray } from "../../ndarray/ndarray.js";
import { Resource, scope } from "../../ndarray/scope.js";
import { checkNearestOptions } from "../../search/options.js";
import { checkTableOptions, type LoadVectorsOptions } from "../files/read.js";
import type { LoadedVectors } from "../files/table.js";
import { likeliest, type Prediction } from "../prediction.js";
import type { Classifier } from "./classifier.js";
import { isFastText } from "./header.js";
import { type FastTextParts, readFastText } from "./read.js";

/** Options of `loadFastText`. */
export type LoadFastTextOptions = Pick<LoadVectorsOptions, "limit" | "encoding" | "skipInvalid">;

/** Options of a fastText classifier's `predict`. */
export interface ClassifyOptions {
  /** How many labels to give. Defaults to 1. */
  k?: number;
  /** Labels that are less likely than this are left out. Defaults to 0. */
  threshold?: number;
}

/** A model that fastText trained. Disposing it disposes its vectors. */
export class FastTextModel extends Resource {
  /** The vector of any word, as fastText computes it. `keys` has the words that it was trained on. */
  readonly vectors: LoadedVectors;
  /** A classifier's labels, commonest first and without `__label__`; none for a model of word vectors. */
  readonly labels: readonly string[];
  private readonly classifier: Classifier | undefined;

  /** @internal Takes over the parts. */
  constructor({ vectors, classifier }: FastTextParts) {
    super();
    this.vectors = vectors;
    this.labels = Object.freeze(classifier?.labels ?? []);
    this.classifier = classifier;
  }

  /** The likeliest labels of a text, best first, with their probabilities. The text is split at white space only. */
  predict(text: string, options: ClassifyOptions = {}, ...extra: []): Prediction[] {
    checkNoMore("predict", extra);
    const { classifier, vectors, labels } = this;
    const { k: wanted = 1, threshold = 0 } = checkOptions("predict", options, ["k", "threshold"]);
    const { k } = checkNearestOptions("predict", { k: wanted });
    checkFinite("predict: threshold", threshold);
    if (typeof text !== "string") throw new NdError("argument", `predict: expected a text, got ${show(text)}`);
    if (!classifier)
      throw new NdError("unsupported", "predict: the model has word vectors and no labels; use its vectors");
    checkArray("predict: the model", classifier.output);
    return scope(() => likeliest(classifier.chancesOf(text, vectors), labels, k)).filter(
      ({ score }) => score >= threshold,
    );
  }

  /** @internal */
  protected override release(): void {
    this.vectors.dispose();
    this.classifier?.output.dispose();
  }
}

/** Reads a fastText model, plain (.bin) or quantized (.ftz), which may be gzip. */
export async function loadFastText(
  source: Source,
  options: LoadFastTextOptions = {},
  ...extra: []
): Promise<FastTextModel> {
  checkNoMore("loadFastText", extra);
  const given = checkOptions("loadFastText", options, ["limit", "encoding", "skipInvalid"]);
  const checked = checkTableOptions("loadFastText", given);
  return readFrom("loadFastText", source, function* (cursor) {
    if (yield* isFastText(cursor)) return new FastTextModel(yield* readFastText(cursor, checked, true));
    yield* refuseForeign(cursor);
    throw cursor.refused("format", "is not a fastText model; for a .vec file or word2vec's .bin, use loadVectors()");
  });
}
