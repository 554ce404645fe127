// node examples/table-clusters.js [TABLE.csv [K [RESULT.csv]]]
// Finds the principal components of a table's columns of numbers, and groups its rows into K clusters. The result is the
// table with each row's cluster and components added. With no file it makes up a survey of three kinds of penguin.
import process from "node:process";
import * as nd from "ndwasm";

/** @typedef {nd.NDArray<"float64">} Floats */

/** Components are kept until they hold this share of the variance. */
const VARIANCE_KEPT = 0.9;
const ATTEMPTS = 10;
const MAX_ROUNDS = 100;
const random = nd.defaultRng(1);

/** As a inertiasheet would save it: with a column of row numbers, one of text, and some empty cells. */
function madeUpFile() {
  const kinds = [[[38, 19, 188, 3600]], [[50, 19, 197, 3800]], [[47, 14, 218, 5200]]];
  const sizes = nd.add(kinds, nd.multiply(random.normal([3, 100, 4]), [1.2, 0.5, 3, 200])).reshape(-1, 4);
  const lines = Array.from({ length: sizes.shape[0] }, (_, index) => {
    const row = sizes.slice(index);
    const cells = Array.from(row.toTypedArray(), (size, column) => ((index + column) % 97 ? size.toFixed(1) : ""));
    return [index + 1, index % 2 ? "north" : "south", ...cells].join();
  });
  return new Blob([["id,shore,bill length,bill depth,flipper,mass", ...lines].join("\n")]);
}

/**
 * Text, constants and row numbers say nothing of how alike two rows are.
 * @param {nd.NDArray | string[] | undefined} column
 */
function isMeasurement(column) {
  if (!(column instanceof nd.NDArray)) return false;
  return nd.scope(() => nd.nanstd(column).item() > 0 && nd.any(nd.notEqual(nd.diff(column), 1)).item());
}

/**
 * Fills each gap with its column's median, and gives all columns one scale, so that their units do not matter.
 * @param {Floats} values
 */
function standardised(values) {
  const filled = nd.where(nd.isnan(values), nd.nanmedian(values, { axis: 0 }), values);
  return nd.divide(nd.subtract(filled, nd.mean(filled, { axis: 0 })), nd.std(filled, { axis: 0 }));
}

/** @param {Floats} points */
function principalComponents(points) {
  const { eigenvalues, eigenvectors } = nd.eigh(nd.corrcoef(points, { rowVar: false }));
  // Eigenvalues come in ascending order.
  const shares = nd.flip(nd.divide(eigenvalues, nd.sum(eigenvalues)));
  const count = Number(nd.searchsorted(nd.cumsum(shares), VARIANCE_KEPT).item()) + 1;
  const axes = eigenvectors.slice(":", "::-1").slice(":", `:${count}`);
  return { shares: shares.slice(`:${count}`), axes, scores: nd.matmul(points, axes) };
}

/**
 * Lloyd's rounds from a k-means++ start, where each centre is drawn by its squared distance from those before.
 * @param {Floats} points @param {number} k
 */
function kMeans(points, k) {
  /** @param {Floats} centres */
  const squaresTo = (centres) => nd.cdist(points, centres, { metric: "sqeuclidean" });
  let centres = random.choice(points, { shape: [1] });
  while (centres.shape[0] < k) {
    const squares = nd.min(squaresTo(centres), { axis: 1 });
    if (!nd.any(squares).item()) throw new Error(`the table has fewer than ${k} different rows`);
    centres = nd.concatenate([centres, random.choice(points, { shape: [1], p: nd.divide(squares, nd.sum(squares)) })]);
  }
  const labels = nd.argmin(squaresTo(centres), { axis: 1 });
  // Each round's arrays are freed by its scope; `centres` and `labels` are updated in place.
  const movesAnyRow = () => {
    const members = nd.equal(nd.arange(k).slice(":", null), labels);
    const counts = nd.sum(members, { axis: 1, keepDims: true });
    nd.where(counts, nd.divide(nd.matmul(members, points), counts), centres, { out: centres });
    const before = labels.copy();
    return nd.any(nd.notEqual(nd.argmin(squaresTo(centres), { axis: 1, out: labels }), before)).item();
  };
  for (let round = 0; round < MAX_ROUNDS && nd.scope(movesAnyRow); round++);
  return { labels, inertia: nd.sum(nd.min(squaresTo(centres), { axis: 1 })).item() };
}

const [path, clusters = "3", output] = process.argv.slice(2);
const k = Number(clusters);
if (!(Number.isInteger(k) && k >= 1)) throw new Error(`K must be a whole number from 1 up, got ${clusters}`);
const table = await nd.loadCsv(path ?? nd.scope(madeUpFile));
const names = [...table.keys()].filter((name) => isMeasurement(table.get(name)));
if (names.length < 2) throw new Error(`${path} needs two columns of numbers that vary`);

const values = nd.stack(
  names.map((name) => table.numbers(name)),
  { axis: 1 },
);
if (nd.any(nd.isinf(values)).item()) throw new Error(`${path} holds an infinity`);
const { shares, axes, scores } = nd.scope(() => principalComponents(standardised(values)));
const attempts = Array.from({ length: ATTEMPTS }, () => nd.scope(() => kMeans(scores, k)));
const { labels } = attempts.reduce((best, attempt) => (attempt.inertia < best.inertia ? attempt : best));

/** @param {Floats} vector @param {(value: number) => unknown} show */
const named = (vector, show) => names.map((name, column) => `${name} ${show(vector.get(column))}`).join(", ");
console.log(
  `${values.shape[0]} rows of ${names.length} measurements, with ${nd.sum(nd.isnan(values)).item()} missing.`,
);
for (let index = 0; index < shares.size; index++) {
  const axis = axes.slice(":", index);
  const percent = (100 * shares.get(index)).toFixed(1);
  console.log(`Component ${index + 1} holds ${percent}%: ${named(axis, (weight) => weight.toFixed(2))}`);
  table.set(`component ${index + 1}`, scores.slice(":", index));
}
for (let cluster = 0; cluster < k; cluster++) {
  const rows = nd.booleanMask(values, nd.equal(labels, cluster));
  const means = named(nd.nanmean(rows, { axis: 0 }), (mean) => Number(mean.toPrecision(4)));
  console.log(`Cluster ${cluster} has ${rows.shape[0]} rows: ${means}`);
}
if (output) await nd.save(output, table.set("cluster", labels));
