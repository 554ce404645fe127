// VectorIndex beside hnswlib and usearch, on one thread. Arguments choose among the lengths of the vectors.
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { WordVectors } from "../../../dist/node/embeddings.js";
import * as nd from "../../../dist/node/index.js";
import { VectorIndex } from "../../../dist/node/search.js";
import { choose } from "../measure.js";
import { checkTarget, printRow, recordHeadline, round, show } from "../report.js";
import { builtPeer, PEERS } from "../search/peers.js";
import { entryVectors } from "../search/vectors.js";
import { ratio, scaled } from "../statistics.js";

const SIZE = 200_000;
const QUERIES = 500;
const K = 10;
const TURNS = 9;
/** A peer's breadth grows by this factor from 16, until it has our recall or this much. */
const BREADTH_STEP = Math.SQRT2;
const WIDEST = 4096;
const EFFORT_STEP = 0.95;

const keysOf = (count) => Array.from({ length: count }, (_, row) => String(row));

function rowsOf(matrix) {
  const [numbers, [count, dim]] = [matrix.toTypedArray(), matrix.shape];
  return Array.from({ length: count }, (_, row) => numbers.subarray(row * dim, (row + 1) * dim));
}

/** The keys of each query's true neighbours. */
function truthOf(matrix, queries, filter) {
  const table = WordVectors.from(keysOf(matrix.shape[0]), matrix);
  const found = table.similarMany(queries, { k: K, filter });
  table.dispose();
  return found.map((nearest) => new Set(nearest.map(({ key }) => key)));
}

function recallOf({ search, queries }, truth) {
  const hits = queries.map((query, place) => Array.from(search(query)).filter((key) => truth[place].has(String(key))));
  return hits.flat().length / (K * queries.length);
}

/** The seconds for a query of each contender, in each turn. They take turns, so that a noisy moment hits them all. */
function timeQueries(contenders) {
  const samples = contenders.map(() => []);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [place, { search, queries }] of contenders.entries()) {
      const start = performance.now();
      for (const query of queries) search(query);
      samples[place].push((performance.now() - start) / 1000 / queries.length);
    }
  }
  return samples;
}

/** Linear memory, and all that JavaScript holds but that memory's own buffer. */
async function bytesHeld() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  // A call that has just returned may still hold its arguments, and buffers are freed some time after a collection.
  for (let turn = 0; turn < 3; turn++) {
    await sleep(50);
    collect();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return nd.memory().usedBytes + heapUsed + arrayBuffers;
}

async function build(matrix) {
  const [size, dim] = matrix.shape;
  const [before, start] = [await bytesHeld(), performance.now()];
  const index = new VectorIndex({ dim });
  await index.add(keysOf(size), matrix);
  return { index, seconds: (performance.now() - start) / 1000, bytes: (await bytesHeld()) - before };
}

function ours(index, queries, options) {
  return { queries, search: (query) => index.search(query, options).map(({ key }) => key) };
}

/** Our index at the least effort, up to the default, that still has the `wanted` recall. */
function oursAt(index, queries, truth, wanted) {
  let effort = 1;
  while (effort > 0.1 && recallOf(ours(index, queries, { effort: effort * EFFORT_STEP }), truth) >= wanted)
    effort *= EFFORT_STEP;
  return ours(index, queries, { effort });
}

/** The peer at the widest breadth whose recall is still no more than `wanted`, so that it is never held to more. */
function peerAt(peer, queries, truth, wanted) {
  let chosen;
  for (let breadth = 16; breadth <= WIDEST; breadth *= BREADTH_STEP) {
    const contender = { search: peer.searcher(Math.round(breadth), K), queries: queries.map(peer.prepare) };
    const recall = recallOf(contender, truth);
    if (chosen && recall > wanted) break;
    chosen = { breadth: Math.round(breadth), recall };
  }
  return { ...chosen, search: peer.searcher(chosen.breadth, K), queries: queries.map(peer.prepare) };
}

async function compare(dim) {
  const all = await entryVectors(dim);
  const [matrix, tenth, queryMatrix] = [`:${SIZE}`, `:${SIZE / 10}`, `-${QUERIES}:`].map((rows) => all.slice(rows));
  const queries = rowsOf(queryMatrix);
  const truth = truthOf(matrix, queryMatrix);
  const [small, large] = [await build(tenth), await build(matrix)];
  const ourLarge = ours(large.index, queries);
  const recall = recallOf(ourLarge, truth);
  const smallTruth = truthOf(tenth, queryMatrix);
  const ourSmall = oursAt(small.index, queries, smallTruth, recall);

  const rows = rowsOf(matrix);
  const peers = Object.keys(PEERS).map((name) => {
    const peer = builtPeer(name, rows);
    return { name, seconds: peer.seconds, ...peerAt(peer, queries, truth, recall) };
  });
  const [smallTime, time, ...peerTimes] = timeQueries([ourSmall, ourLarge, ...peers]);
  printRow(`\n${SIZE} vectors of ${dim}`, ["recall", "query, µs", "build, s"], 35);
  printRow("ndwasm", [recall, scaled(time, 1e6), large.seconds]);
  for (const [place, peer] of peers.entries())
    printRow(`${peer.name}, breadth ${peer.breadth}`, [peer.recall, scaled(peerTimes[place], 1e6), peer.seconds]);
  const smallRecall = recallOf(ourSmall, smallTruth);
  printRow("ndwasm, a tenth of the vectors", [smallRecall, scaled(smallTime, 1e6), small.seconds]);

  checkTarget("recall at 10", recall, { atLeast: 0.95 });
  checkTarget("a query, times as fast as hnswlib", ratio(peerTimes[0], time), { atLeast: 0.8 });
  if (dim === 384) recordHeadline("search", ratio(peerTimes[0], time));
  checkTarget("the build, times as fast as hnswlib", peers[0].seconds / large.seconds, { atLeast: 2 });
  checkTarget("memory with the keys, as a share of the table's", large.bytes / (SIZE * dim * 4), { atMost: 0.45 });
  checkTarget("a query's time, over that in a tenth of the vectors", ratio(time, smallTime), { atMost: 3 });

  const filter = (key) => key.endsWith("007");
  const filtered = ours(large.index, queries.slice(0, 50), { filter });
  const filteredRecall = recallOf(filtered, truthOf(matrix, queryMatrix, filter));
  checkTarget("recall with a filter that passes one key in a thousand", filteredRecall, { atLeast: 0.95 });
  console.log(`       such a query takes ${show(scaled(timeQueries([filtered])[0], 1000))} ms`);

  const bytes = large.index.encode();
  const start = performance.now();
  (await VectorIndex.load(bytes)).dispose();
  console.log(`       its ${round(bytes.length / 1e6)} MB load in ${round((performance.now() - start) / 1000)} s`);

  // Half of the keys get other vectors: the spare entries, and then those that other keys gave up.
  const shift = all.shape[0] - QUERIES - SIZE;
  const [others, kept] = [all.slice(`${SIZE}:${SIZE + shift}`), all.slice(`${SIZE / 2}:${SIZE}`)];
  const changed = nd.concatenate([others, all.slice(`:${SIZE / 2 - shift}`), kept]);
  await large.index.add(keysOf(SIZE / 2), changed.slice(`:${SIZE / 2}`));
  checkTarget("recall with half of the keys replaced", recallOf(ourLarge, truthOf(changed, queryMatrix)), {
    atLeast: 0.95,
  });
  for (const owner of [all, matrix, tenth, queryMatrix, others, kept, changed, small.index, large.index])
    owner.dispose();
}

nd.configure({ threads: 1 });
for (const { name } of choose([{ name: "256" }, { name: "384" }])) await compare(Number(name));
