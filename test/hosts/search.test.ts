import { expect, test } from "vitest";
import { OTHER_HOSTS, runOnHost, THREADED_HOSTS } from "./support.js";

/** Builds an index with lists, changes it, and searches a copy that went through its file. */
async function buildAndSearch(nd, threads, { startThreads }) {
  await startThreads(threads);
  const vectors = nd.defaultRng(1).uniform([10_500, 12], { dtype: "float32" });
  const index = new nd.search.VectorIndex({ dim: 12, metric: "euclidean" });
  await index.add([...Array(10_500).keys()], vectors);
  index.remove(1);
  const loaded = await nd.search.VectorIndex.load(new Blob([index.encode()]));
  return { isExact: loaded.isExact, found: loaded.searchMany(vectors.slice(":20")) };
}

let expected = null;

test.for(OTHER_HOSTS)(
  "an index on %s finds what it does on one thread of Node",
  { tags: "slow" },
  async (host, context) => {
    expected ??= await runOnHost(context, "node", buildAndSearch, 1);
    expect([expected.isExact, expected.found[0][0].key]).toEqual([false, "0"]);
    expect(await runOnHost(context, host, buildAndSearch, THREADED_HOSTS.includes(host) ? 2 : 1)).toEqual(expected);
  },
);
