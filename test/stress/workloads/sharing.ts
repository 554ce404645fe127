// What goes to other threads and machines: tickets, and the jobs of a queue with their results.
import { QueueCounts } from "../../../src/cluster/corpus.js";
import { countPiece } from "../../../src/cluster/count-piece.js";
import { Merger } from "../../../src/cluster/merger.js";
import { pack } from "../../../src/cluster/payload.js";
import { trainShard } from "../../../src/cluster/shard.js";
import { loadModel, train } from "../../../src/embeddings/index.js";
import { Monitor } from "../../../src/embeddings/training/progress.js";
import * as nd from "../../../src/index.js";
import { plantedSentences } from "../../embeddings/corpora.js";

const SHARDS = [0, 1];
const SENTENCE = -2;
const monitor = () => new Monitor(1, undefined, undefined);

/** Jobs are cut from a model, trained and merged into it. */
function round(options) {
  return async ({ side }) => {
    const settings = { dim: side, epochs: 1, minCount: 1, sample: 0, deterministic: true, ...options };
    using trained = await train(plantedSentences(side), settings);
    const bytes = trained.encode();
    const rows = Int32Array.from(trained.vectors.keys.keys());
    return async () => {
      using model = await loadModel(bytes);
      using merger = new Merger(model.state, rows, SHARDS.length);
      for (const shard of SHARDS) {
        const job = merger.cut(rows.slice(shard).with(0, SENTENCE), { place: [0, 0, shard], rates: [0.1, 0.1] });
        merger.receive(shard, job.rows, await trainShard(job.task, monitor()));
      }
      merger.merge();
      return model.encode();
    };
  };
}

export const QUEUE_WORKLOADS = {
  "a round of skip-gram on a queue": round({}),
  "a round of CBOW with a tree on a queue": round({ model: "cbow", loss: "hierarchical" }),
  "a round with subwords on a queue": round({ subwords: { buckets: 50 } }),
  "a count on a queue": ({ side }) => {
    const text = Buffer.from(`\n${plantedSentences(side).join(" größe\n")}\n`);
    const job = nd.scope(() => pack({ tokenizer: "words", keepCase: false, rules: 2 }, { text: nd.array(text) }));
    return async () => {
      const ids = [];
      using tally = new QueueCounts({ append: (piece) => void ids.push(piece.slice()) });
      await tally.add(await countPiece(job, monitor()), monitor());
      return ids;
    };
  },
};

export const TICKET_WORKLOADS = {
  "a ticket to an array": ({ matrix }) => {
    const a = matrix();
    return () => {
      using copy = a.copy();
      return nd.attach(structuredClone(nd.share(copy)));
    };
  },
  "a ticket to a proxy": ({ floats, side, target }) => {
    const table = target(floats([side, side]));
    return () => {
      using proxy = new nd.AveragingProxy(table);
      using attached = nd.attach(structuredClone(nd.share(proxy)));
      nd.scope(() => nd.copyTo(attached.writeable(1, 2), 7));
      return proxy.collapseWrites();
    };
  },
};
