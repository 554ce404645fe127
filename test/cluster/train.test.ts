// Training on a queue, with the workers in this process.
import { expect, test } from "vitest";
import { trainOnQueue } from "../../src/cluster/index.js";
import { train } from "../../src/embeddings/index.js";
import { digestOf, MODES, plantedSentences, purity, QUICK } from "../embeddings/corpora.js";
import { useSlowClock } from "../support/clock.js";
import { effort } from "../support/effort.js";
import { ndError, useThreads } from "../support/helpers.js";
import { startRedis } from "../support/redis.js";
import { addWorkers, digestOnQueue, expectRunsToBeRemoved, keysOfRuns, SENTENCES, SMALL, TEXT } from "./support.js";

const WITH_SUBWORDS = { ...MODES[1], subwords: { min: 3, max: 4, buckets: 5000 } };

/** The quick form has each model and each loss once. */
const PLAIN = effort([MODES[0], MODES[3]], MODES);

test.for([...PLAIN, WITH_SUBWORDS])("%j learns the topics from six shards", async (mode, context) => {
  const redis = await startRedis(context);
  await addWorkers(redis, 2);
  // Sorted by topic, and with so many words that a job has only some of them.
  const sentences = plantedSentences(6000, { words: 40 }).sort();
  const options = { ...mode, dim: 15, sample: 0, epochs: 4, rounds: effort(2, 4), queue: redis.url };
  using model = await trainOnQueue(Buffer.from(sentences.join("\n")), options);
  expect(purity(model.vectors)).toBeGreaterThan(0.95);
  expect(model.losses.at(-1)).toBeLessThan(model.losses[0]);
});

test("the workers count a text of several pieces as one machine does", async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis, 2);
  const line = (index) => `Größe ${"x".repeat(2000)} Don’t w${index % 700} only${index}\r\n`;
  const text = Buffer.from(Array.from({ length: 4500 }, (_, index) => line(index)).join(""));
  const corpus = { files: [Buffer.from("\ufeffPK first"), Buffer.concat([text, Buffer.of(0xff)])] };
  const options = { ...QUICK, epochs: 1, minCount: 2, skipInvalid: true };
  using here = await train(corpus, options);
  using there = await trainOnQueue(corpus, { ...options, queue: redis.url, shards: 1, rounds: 1 });
  const factsOf = ({ vectors, state, invalidCharacters }) => [
    vectors.keys,
    state.vocabulary.counts,
    state.corpus.words,
    invalidCharacters,
  ];
  expect(factsOf(there)).toEqual(factsOf(here));
  // Three pieces were counted there, and one job trained.
  expect(await redis.client.get("bull:ndwasm:id")).toBe("4");
});

test("deterministic bytes depend neither on the workers, nor on their threads, nor on the corpus's form", async (context) => {
  const redis = await startRedis(context);
  await useThreads(1);
  await addWorkers(redis);
  const digest = await digestOnQueue(redis);
  await useThreads(3);
  await addWorkers(redis, 4);
  expect(await digestOnQueue(redis)).toBe(digest);
  expect(await digestOnQueue(redis, {}, SENTENCES)).toBe(digest);
  expect(await digestOnQueue(redis, { tokenizer: (line) => line.split(" ") })).toBe(digest);
  expect(await digestOnQueue(redis, { seed: 2 })).not.toBe(digest);
});

test("runs on one Redis do not mix, keep at most a round there, and leave nothing", async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis, 2);
  const runs = [{ seed: 1 }, { seed: 1 }, { seed: 2, loss: "hierarchical" }];
  const alone = [await digestOnQueue(redis), await digestOnQueue(redis, runs[2])];
  const looks = [];
  const onProgress = () => looks.push(redis.client.keys("ndwasm:*"));
  const together = await Promise.all(runs.map((options) => digestOnQueue(redis, { ...options, onProgress })));
  expect(together).toEqual([alone[0], ...alone]);
  const most = Math.max(...(await Promise.all(looks)).map((keys) => keys.length));
  expect(most).toBeGreaterThan(0);
  expect(most).toBeLessThanOrEqual(2 * SMALL.shards * runs.length);
  await expectRunsToBeRemoved(redis);
});

test("progress rises to the end, as it does on one machine", async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis);
  useSlowClock();
  const reports = [];
  await digestOnQueue(redis, { onProgress: (progress) => reports.push(progress) });
  const fractions = reports.map(({ fraction }) => fraction);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(reports[0].phase).toBe("counting");
  expect(reports.at(-1)).toMatchObject({ phase: "training", epoch: 2, epochs: 2, fraction: 1, words: 30_000 });
  expect(reports.at(-1).loss).toBeGreaterThan(0);
});

test("an interrupted run leaves nothing, and goes on from its checkpoint to the same bytes", async (context) => {
  const redis = await startRedis(context);
  const [worker] = await addWorkers(redis);
  const digest = await digestOnQueue(redis);
  const stop = new AbortController();
  let saved = null;
  const options = {
    signal: stop.signal,
    checkpoint: (bytes) => {
      saved = bytes;
    },
    // With the worker gone, jobs are waiting when the signal comes.
    onProgress: ({ fraction }) => {
      if (fraction > 0.6) worker.close().then(() => setTimeout(() => stop.abort(), 100));
    },
  };
  await expect(digestOnQueue(redis, options)).rejects.toThrow(ndError("aborted", /stopped/));
  expect(await keysOfRuns(redis)).toEqual([]);
  expect(await redis.client.xlen("bull:ndwasm:events")).toBe(0);

  await addWorkers(redis);
  using resumed = await trainOnQueue(TEXT, { queue: redis.url, resume: saved });
  expect(digestOf(resumed.vectors)).toBe(digest);
  const refusal = ndError("argument", /on a queue, with 3 shards and 3 rounds/);
  await expect(trainOnQueue(TEXT, { queue: redis.url, resume: saved, shards: 2 })).rejects.toThrow(refusal);
  await expect(train(TEXT, { resume: saved })).rejects.toThrow(refusal);
});

test("a model goes on with new words, from one machine to a queue and back", async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis);
  using first = await train(SENTENCES, { ...QUICK, loss: "hierarchical" });
  using second = await trainOnQueue(Buffer.from("new words t0w1\n".repeat(9)), { queue: redis.url, from: first });
  using third = await train(["newer words"], { from: second });
  expect(third.vectors.keys).toEqual([...first.vectors.keys, "new", "words", "newer"]);
  await expect(trainOnQueue(SENTENCES, { queue: redis.url, resume: first })).rejects.toThrow(
    ndError("argument", /on one machine/),
  );
});

test("one endless line, and a vocabulary of one word, are trained on", async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis);
  const options = { ...SMALL, queue: redis.url, epochs: 1, shards: 1, rounds: 1 };
  using long = await trainOnQueue(Buffer.from(plantedSentences(16_000).join(" ")), options);
  expect(long.losses[0]).toBeGreaterThan(0);
  using single = await trainOnQueue(Buffer.from("a a a"), { ...options, loss: "hierarchical" });
  expect(single.vectors.keys).toEqual(["a"]);
});

test("what one machine refuses is refused alike, and leaves nothing", async (context) => {
  const redis = await startRedis(context);
  await addWorkers(redis);
  const refusals = [
    [Buffer.from(""), {}, "argument", /corpus is empty/],
    [Buffer.from("a\nb\n"), {}, "argument", /no sentence has two words/],
    [Buffer.from("a b\nc \xff", "latin1"), {}, "format", /line 2/],
    [TEXT, { minCount: 9999 }, "argument", /minCount/],
    [TEXT, { learningRate: 1e6 }, "diverged", /learning rate/],
    [TEXT, { shards: 0 }, "argument", /shards/],
    [TEXT, { shard: 2 }, "argument", /unknown option "shard".*shards/],
  ];
  for (const [corpus, options, code, message] of refusals) {
    await expect(digestOnQueue(redis, options, corpus)).rejects.toThrow(ndError(code, message));
  }
  await expectRunsToBeRemoved(redis);
});
