// Small corpora with planted structure: the words of a sentence all come from one topic.
import { createHash } from "node:crypto";
import { train } from "../../src/embeddings/index.js";
import { seeded } from "../support/helpers.js";

export const TOPICS = 10;

export const MODES = ["skipgram", "cbow"].flatMap((model) =>
  ["negative", "hierarchical"].map((loss) => ({ model, loss })),
);

export function topicOf(word) {
  return Number(/^t(\d+)/.exec(word)[1]);
}

/** Sentence `i` is of topic `firstTopic + i % TOPICS`. A word such as t3w7 names its topic. */
export function plantedSentences(count, { seed = 1, length = 10, words = 12, firstTopic = 0 } = {}) {
  const random = seeded(seed);
  const sentence = (topic) => Array.from({ length }, () => `t${topic}w${Math.floor(random() * words)}`).join(" ");
  return Array.from({ length: count }, (_, index) => sentence(firstTopic + (index % TOPICS)));
}

/** The share of each key's five nearest that are of its own topic. */
export function purity(vectors, keys = vectors.keys) {
  const own = vectors
    .similarMany(keys, { k: 5 })
    .flatMap((found, index) => found.map(({ key }) => topicOf(key) === topicOf(keys[index])));
  return own.filter(Boolean).length / own.length;
}

export function digestOf(vectors) {
  return createHash("sha256").update(JSON.stringify(vectors.keys)).update(vectors.matrix.toTypedArray()).digest("hex");
}

export const QUICK = { dim: 8, epochs: 2, minCount: 1, sample: 0, deterministic: true };

export async function digestOfTraining(corpus, options = {}) {
  using model = await train(corpus, { ...QUICK, ...options });
  return digestOf(model.vectors);
}

export async function keysOf(corpus, options = {}) {
  using model = await train(corpus, { ...QUICK, ...options });
  return model.vectors.keys;
}

export async function* inPieces(bytes, size) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}
