import { expect, test } from "vitest";
import { effort } from "../support/effort.js";
import { HOSTS, OTHER_HOSTS, runOnHost, THREADED_HOSTS } from "./support.js";

/** The quick form has each model and each loss once. */
const MODES = [
  { model: "skipgram", loss: "negative" },
  { model: "cbow", loss: "hierarchical" },
  ...effort(
    [],
    [
      { model: "skipgram", loss: "hierarchical" },
      { model: "cbow", loss: "negative" },
    ],
  ),
];

/** Trains in each mode, on a corpus large enough for several lanes, and returns a digest of each result. */
async function trainInModes(nd, { lines, modes, threads }, { startThreads }) {
  await startThreads(threads);
  let state = 1;
  const pick = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % count;
  };
  const texts = Array.from({ length: lines }, (_, line) =>
    Array.from({ length: 10 }, () => `É${line % 10}w${pick(1 + pick(200))}`).join(" "),
  );
  const digestOf = (array) =>
    new Uint32Array(array.toTypedArray().buffer).reduce(
      (sum, bits) => Math.imul(sum ^ (sum >>> 13) ^ bits, 16777619),
      0,
    );
  const options = { dim: 10, epochs: 1, window: 3, negatives: 2, deterministic: true };
  const digests = [];
  for (const mode of modes) {
    const { vectors, losses } = await nd.embeddings.train(new Blob([texts.join("\n")]), { ...options, ...mode });
    digests.push([digestOf(vectors.matrix), losses[0], vectors.similar("é3w0")[0].key.slice(0, 2)]);
  }
  const documents = await nd.embeddings.trainDocuments(
    texts.map((text, tag) => ({ tag, text })),
    options,
  );
  return {
    digests,
    documents: [digestOf(documents.documents.matrix), digestOf(documents.infer(texts[0]))],
    threads: nd.info().threads,
  };
}

/** A lane takes 250,000 words. */
const JOB = { lines: effort(26_000, 52_000), modes: MODES };

let expected = null;

test.for(OTHER_HOSTS)(
  "deterministic training on %s gives the bytes of one thread of Node",
  { tags: "slow" },
  async (host, context) => {
    expected ??= await runOnHost(context, "node", trainInModes, { ...JOB, threads: 1 });
    expect(expected.digests.map(([, , topic]) => topic)).toEqual(MODES.map(() => "é3"));
    expect(await runOnHost(context, host, trainInModes, { ...JOB, threads: 3 })).toEqual({
      ...expected,
      threads: THREADED_HOSTS.includes(host) ? 3 : 1,
    });
  },
);

test.for(HOSTS)("aggregates run in every mode on %s", async (host, context) => {
  const results = await runOnHost(context, host, async (nd, _, { startThreads }) => {
    await startThreads(2);
    return ["serial", "parallel", "averaged"].map((mode) => {
      const [table, sampled] = [0, 1].map((value) => nd.full([600, 200], value, { dtype: "float32" }));
      const step = (row) =>
        new nd.SkipGram({ table, row, learningRate: 1, negative: { table: sampled, positive: row, negatives: [] } });
      nd.execute(
        Array.from({ length: 600 }, (_, row) => step(row)),
        { mode },
      );
      const square = new nd.Dot({ x: table, y: table });
      nd.execute(square);
      return square.finalResult;
    });
  });
  expect(results).toEqual(Array(3).fill(600 * 200 * 0.25));
});
