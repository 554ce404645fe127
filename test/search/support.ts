// Vectors to index, and a search in plain JavaScript to compare with.
import { readFileSync } from "node:fs";
import { VectorIndex } from "../../src/search/index.js";
import { seeded } from "../support/seeded.js";

/** Just enough for an index to have lists. */
export const LARGE = 10_500;

export const keysOf = (count, prefix = "") => Array.from({ length: count }, (_, row) => `${prefix}${row}`);

/** Overlapping clusters away from the origin, with lengths that vary. One seed gives the same clusters to any draw. */
export function cloud(count, dim, { seed = 1, draw = 0, spread = 0.7 } = {}) {
  const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const [shape, random] = [seeded(seed), seeded(1000 * seed + draw + 7)];
  const centres = Array.from({ length: 40 }, () => Array.from({ length: dim }, () => 0.5 + normal(shape)));
  return Array.from({ length: count }, () => {
    const [centre, length] = [centres[Math.floor(random() * centres.length)], 1 + spread * random()];
    return Float32Array.from(centre, (mean) => length * (mean + spread * normal(random)));
  });
}

export function scoreOf(metric, a, b) {
  let [product, distance, first, second] = [0, 0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    product += a[at] * b[at];
    distance += (a[at] - b[at]) ** 2;
    first += a[at] * a[at];
    second += b[at] * b[at];
  }
  if (metric === "cosine") return product / Math.sqrt(first * second) || 0;
  return metric === "dot" ? product : Math.sqrt(distance);
}

/** `table` is a Map from keys to vectors. */
export function nearest(metric, table, query, { k = 10, filter = () => true } = {}) {
  const sign = metric === "euclidean" ? -1 : 1;
  const best = [];
  for (const [key, vector] of table) {
    if (!filter(key)) continue;
    const score = scoreOf(metric, query, vector);
    if (best.length === k && sign * score <= sign * best[k - 1].score) continue;
    best.splice(best.findLastIndex((other) => sign * other.score >= sign * score) + 1, 0, { key, score });
    best.length = Math.min(best.length, k);
  }
  return best;
}

export function recallOf(index, table, queries, options = {}) {
  let [hits, total] = [0, 0];
  for (const [place, found] of index.searchMany(queries, options).entries()) {
    const truth = nearest(index.metric, table, queries[place], options).map(({ key }) => key);
    hits += found.filter(({ key }) => truth.includes(key)).length;
    total += truth.length;
  }
  return hits / total;
}

export const tableOf = (keys, vectors) => new Map(keys.map((key, row) => [key, vectors[row]]));

export async function indexOf(table, metric = "cosine") {
  const index = new VectorIndex({ dim: table.values().next().value.length, metric });
  await index.add([...table.keys()], [...table.values()]);
  return index;
}

export const released = (name) => readFileSync(new URL(`../io/released/${name}`, import.meta.url));

/** What the released files were made of. Its numbers are exact on any host. */
export function releasedTable(count, dim) {
  const random = seeded(19);
  const vectors = Array.from({ length: count }, () => Float32Array.from({ length: dim }, () => random() - 0.25));
  return tableOf(["größe", "\ud800", "zero", ...keysOf(count - 3)], vectors.with(2, new Float32Array(dim)));
}
