import { expect, onTestFinished } from "vitest";
import { startWorker, trainOnQueue } from "../../src/cluster/index.js";
import { digestOf, plantedSentences, QUICK } from "../embeddings/corpora.js";

export const SENTENCES = plantedSentences(1500);
export const TEXT = Buffer.from(SENTENCES.join("\n"));
export const SMALL = { ...QUICK, shards: 3, rounds: 3 };

/** Workers in this process, which are closed when the test ends. */
export async function addWorkers({ url }, count = 1, options = {}) {
  const workers = await Promise.all(Array.from({ length: count }, () => startWorker({ queue: url, ...options })));
  onTestFinished(() => Promise.all(workers.map((worker) => worker.close())));
  return workers;
}

export async function digestOnQueue({ url }, options = {}, corpus = TEXT) {
  using model = await trainOnQueue(corpus, { ...SMALL, queue: url, ...options });
  return digestOf(model.vectors);
}

/** Every key but the few that BullMQ keeps for the queue itself. */
export async function keysOfRuns({ client }) {
  return (await client.keys("*")).filter(
    (key) => !/^bull:ndwasm:(meta|id|events|marker|stalled|stalled-check)$/.test(key),
  );
}

/** The wait ends long before payloads expire, which would hide a run that left them. */
export function expectRunsToBeRemoved(redis) {
  return expect.poll(() => keysOfRuns(redis), { timeout: 5000 }).toEqual([]);
}
