// What a worker and a coordinator take from Redis. What is accepted is used, since the kernels trust it.
import { QueueCounts } from "../../../src/cluster/corpus.js";
import { countPiece } from "../../../src/cluster/count-piece.js";
import { Merger } from "../../../src/cluster/merger.js";
import { pack } from "../../../src/cluster/payload.js";
import { trainShard } from "../../../src/cluster/shard.js";
import { train } from "../../../src/embeddings/index.js";
import { Monitor } from "../../../src/embeddings/training/progress.js";
import * as nd from "../../../src/index.js";
import { bytesOf, mutateJson, mutateText, textOf } from "../mutate.js";

const TEXT = "\nthe king and the queen\nthe größe of a man\n";
const WORDS = ["skipgram", "cbow", "dm", "negative", "hierarchical", "all", "segmenter", "whitespace"];
const FIGURES = [-3, -2, -1, 0, 1, 2, 7, 8, 13, 14, 15, 255, 2 ** 31 - 1, 1e300, Number.NaN];
const monitor = () => new Monitor(1, undefined, undefined);

/** A payload with a changed byte, field, element or length. */
function mutatePayload(dice, payload) {
  if (dice.oneIn(5)) return mutateText(dice, textOf(payload));
  return nd.scope(() => {
    const read = nd.decodeAll(payload);
    const arrays = Object.fromEntries(read);
    const name = dice.pick(Object.keys(arrays));
    const roll = dice.below(4);
    let { fields } = read.metadata;
    if (roll === 0) fields = mutateJson(dice, JSON.parse(fields), WORDS);
    else if (roll === 1) arrays[name] = arrays[name].slice(`${dice.below(3)}:`);
    else arrays[name].data[dice.below(arrays[name].size)] = dice.pick(FIGURES);
    return textOf(nd.encodeAll(arrays, { format: "safetensors", metadata: { fields } }));
  });
}

async function roundsOf() {
  const modes = [
    { loss: "negative" },
    { loss: "hierarchical", model: "cbow", deterministic: true },
    { subwords: { buckets: 20 } },
  ];
  const models = [];
  for (const mode of modes) models.push(await train(Buffer.from(TEXT), { ...mode, dim: 3, minCount: 1, sample: 0 }));
  return models.map((model) => {
    const { state } = model;
    const open = () => new Merger(state, Int32Array.from(state.vocabulary.counts.keys()), 1);
    using merger = open();
    return {
      model,
      open,
      ...merger.cut(Int32Array.of(-2, 0, 1, 2, 0, -2, 6, 5), { place: [0, 0, 0], rates: [0.1, 0.1] }),
    };
  });
}

const countingJob = () =>
  nd.scope(() => pack({ tokenizer: "words", keepCase: false, rules: 2 }, { text: nd.array(Buffer.from(TEXT)) }));

/** Each seed is a payload and its reader. */
function targetOf(seeds) {
  return {
    make: (dice) => {
      const seed = dice.below(seeds.length);
      return { seed, file: mutatePayload(dice, seeds[seed].payload) };
    },
    run: ({ seed, file }) => seeds[seed].read(bytesOf(file)),
    refusals: ["format", "diverged"],
  };
}

// The seeds hold their models: were one collected, its memory would be freed in the middle of a case.

export async function queueJobs() {
  const read = (job) => trainShard(job, monitor());
  const seeds = (await roundsOf()).map(({ model, task }) => ({ payload: task, read, model }));
  return targetOf([...seeds, { payload: countingJob(), read: (job) => countPiece(job, monitor()) }]);
}

export async function queueResults() {
  const seeds = [];
  for (const { model, open, task, rows } of await roundsOf()) {
    const read = (result) => {
      using merger = open();
      merger.receive(0, rows, result);
    };
    seeds.push({ payload: await trainShard(task, monitor()), read, model });
  }
  const addCounts = async (result) => {
    using tally = new QueueCounts({ append: () => {} });
    await tally.add(result, monitor());
  };
  return targetOf([...seeds, { payload: await countPiece(countingJob(), monitor()), read: addCounts }]);
}
