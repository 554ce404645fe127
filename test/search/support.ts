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
    const vector = new Float32Array(dim);
    for (let at = 0; at < dim; at++) vector[at] = length * (centre[at] + spread * normal(random));
    return vector;
  });
}

/** The score of `a` and the vector at `start` in `rows`. Both are Float64Arrays, which keeps this loop fast. */
function scoreAt(metric, a, rows, start) {
  let product = 0;
  let distance = 0;
  let first = 0;
  let second = 0;
  for (let at = 0; at < a.length; at++) {
    const x = a[at];
    const y = rows[start + at];
    product += x * y;
    distance += (x - y) * (x - y);
    first += x * x;
    second += y * y;
  }
  if (metric === "cosine") return product / Math.sqrt(first * second) || 0;
  return metric === "dot" ? product : Math.sqrt(distance);
}

export const scoreOf = (metric, a, b) => scoreAt(metric, new Float64Array(a), new Float64Array(b), 0);

/** `table` is a Map from keys to vectors. */
function nearestOfEach(metric, table, queries, { k = 10, filter = () => true } = {}) {
  const sign = metric === "euclidean" ? -1 : 1;
  const keys = [...table.keys()].filter((key) => filter(key));
  const dim = queries[0].length;
  const rows = new Float64Array(keys.length * dim);
  for (let row = 0; row < keys.length; row++) rows.set(table.get(keys[row]), row * dim);
  const nearestOf = (query) => {
    const best = [];
    for (let row = 0; row < keys.length; row++) {
      const score = scoreAt(metric, query, rows, row * dim);
      if (best.length < k || sign * score > sign * best[k - 1].score) insert({ key: keys[row], score }, best);
    }
    return best;
  };
  const insert = (found, best) => {
    best.splice(best.findLastIndex(({ score }) => sign * score >= sign * found.score) + 1, 0, found);
    best.length = Math.min(best.length, k);
  };
  return queries.map((query) => nearestOf(new Float64Array(query)));
}

export const nearest = (metric, table, query, options) => nearestOfEach(metric, table, [query], options)[0];

/** The share of the true neighbours that the index finds, for all the queries at once or by `search`. */
export function recallOf(index, table, queries, options = {}, search = (all) => index.searchMany(all, options)) {
  const truths = nearestOfEach(index.metric, table, queries, options).map((best) => best.map(({ key }) => key));
  const hits = search(queries).flatMap((found, place) => found.filter(({ key }) => truths[place].includes(key)));
  return hits.length / truths.flat().length;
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
