// Two processes each train on their own shard, through averaging proxies, and the parent merges what they wrote.
// The job is a linear classifier with a row of weights for each feature; a shard touches only the rows that it sees.
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import * as nd from "ndwasm";

const FEATURES = 200;
const CLASSES = 4;
const SHARDS = 2;

/** An example is three features of one class; feature f belongs to class f % CLASSES. */
function* examplesOf(shard, count) {
  for (let index = shard; index < count * SHARDS; index += SHARDS) {
    const label = (index >> 1) % CLASSES;
    yield { label, features: [7, 11, 13].map((step) => ((index * step) % (FEATURES / CLASSES)) * CLASSES + label) };
  }
}

function predict(rows) {
  return Number(nd.argmax(rows.reduce((sum, row) => nd.add(sum, row))).item());
}

/** A perceptron's pass over one shard. The table is left as it is: every change is in the proxy. */
function trainShard({ shard, weights }) {
  const proxy = new nd.AveragingProxy(nd.fromProxy(weights));
  for (const { label, features } of examplesOf(shard, 200)) {
    const guess = predict(features.map((feature) => proxy.readable(feature, shard)));
    if (guess === label) continue;
    for (const row of features.map((feature) => proxy.writeable(feature, shard))) {
      row.set([label], row.get([label]) + 1);
      row.set([guess], row.get([guess]) - 1);
    }
  }
  return proxy.exportWrites();
}

if (process.send) {
  process.on("message", (task) => process.send(nd.scope(() => trainShard(task))));
} else {
  const weights = nd.zeros([FEATURES, CLASSES], { dtype: "float32" });
  const proxy = new nd.AveragingProxy(weights);
  const children = Array.from({ length: SHARDS }, () => fork(fileURLToPath(import.meta.url)));
  for (let round = 1; round <= 3; round++) {
    const replies = children.map((child, shard) => {
      child.send({ shard, weights });
      return once(child, "message");
    });
    for (const [writes] of await Promise.all(replies)) proxy.importWrites(writes);
    proxy.collapseWrites();

    const examples = [...examplesOf(0, 200), ...examplesOf(1, 200)];
    const isRight = ({ label, features }) =>
      nd.scope(() => predict(features.map((feature) => weights.slice(feature))) === label);
    console.log(`round ${round}: ${examples.filter(isRight).length} of ${examples.length} right`);
  }
  for (const child of children) child.disconnect();
}
