// Two native graphs, each with its own defaults and on one thread. A build takes minutes, so it is kept with its time.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { cachePath } from "../measure.js";

const require = createRequire(import.meta.url);

function hnswlib(dim) {
  const { HierarchicalNSW } = require("hnswlib-node");
  const index = new HierarchicalNSW("cosine", dim);
  return {
    build(rows) {
      index.initIndex(rows.length);
      for (const [label, row] of rows.entries()) index.addPoint(Array.from(row), label);
    },
    save: (path) => index.writeIndexSync(path),
    load: (path) => index.readIndexSync(path),
    prepare: (query) => Array.from(query),
    searcher: (_, breadth, k) => {
      index.setEf(breadth);
      return (query) => index.searchKnn(query, k).neighbors;
    },
  };
}

function usearch(dim) {
  const { Index } = require("usearch");
  const options = { dimensions: dim, metric: "cos", quantization: "f32" };
  const index = new Index(options);
  return {
    build: (rows) => index.add(BigUint64Array.from(rows.keys(), BigInt), rows, 1),
    save: (path) => index.save(path),
    load() {},
    prepare: (query) => query,
    // Its breadth is set only when an index is made.
    searcher: (path, breadth, k) => {
      const loaded = new Index({ ...options, expansion_search: breadth });
      loaded.load(path);
      return (query) => loaded.search(query, k, 1).keys;
    },
  };
}

export const PEERS = { hnswlib, usearch };

/** A peer's index of `rows`, and the seconds that it took to build. */
export function builtPeer(name, rows) {
  const dim = rows[0].length;
  const path = cachePath(`${name}-${rows.length}-${dim}.index`);
  const peer = PEERS[name](dim);
  if (existsSync(`${path}.json`)) {
    peer.load(path);
  } else {
    const start = performance.now();
    peer.build(rows);
    const seconds = (performance.now() - start) / 1000;
    peer.save(path);
    writeFileSync(`${path}.json`, JSON.stringify({ seconds }));
  }
  const { seconds } = JSON.parse(readFileSync(`${path}.json`, "utf8"));
  return { seconds, prepare: peer.prepare, searcher: (breadth, k) => peer.searcher(path, breadth, k) };
}
