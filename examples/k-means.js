// node examples/k-means.js [POINTS.npy [K [RESULT.npz]]]
// Groups the rows of a matrix by k-means, and projects them onto a plane by principal component analysis. The result
// has `labels`, `centres` and `plane`, and NumPy opens it. With no file it makes up five clouds of points.
import process from "node:process";
import * as nd from "ndwasm";

/** @typedef {nd.NDArray<"float64">} Floats */

const MAX_ROUNDS = 100;
const random = nd.defaultRng(1);

function madeUpPoints() {
  const clouds = random.normal([5, 1, 32], { scale: 3 });
  return nd.add(clouds, random.normal([5, 4000, 32])).reshape([-1, 32]);
}

/**
 * |p − c|² is |p|² − 2 p·c + |c|², and the first term does not change which centre is nearest.
 * @param {Floats} points @param {Floats} centres
 */
function nearestCentres(points, centres) {
  const halfSquares = nd.multiply(nd.sum(nd.square(centres), { axis: 1 }), 0.5);
  return nd.argmin(nd.subtract(halfSquares, nd.matmul(points, centres.T)), { axis: 1 });
}

/**
 * Greedy k-means++: of a few points drawn by their squared distance from the centres so far, the best is the next.
 * @param {Floats} points @param {number} k
 */
function firstCentres(points, k) {
  /** @param {nd.Integer} row */
  const squaresFrom = (row) => nd.scope(() => nd.sum(nd.square(nd.subtract(points, points.slice(row))), { axis: 1 }));
  const rows = [0n];
  let squares = squaresFrom(0);
  while (rows.length < k) {
    const totals = nd.cumsum(squares);
    const draws = nd.multiply(random.uniform([4]), totals.get(-1));
    const candidates = nd.searchsorted(totals, draws);
    const outcomes = nd.minimum(nd.stack(Array.from(candidates.toTypedArray(), squaresFrom)), squares);
    const best = nd.argmin(nd.sum(outcomes, { axis: 1 }));
    rows.push(candidates.get(best));
    squares = outcomes.slice(best);
  }
  return nd.take(points, rows, { axis: 0 });
}

/** @param {Floats} points @param {number} k */
function kMeans(points, k) {
  const centres = firstCentres(points, k);
  const labels = nearestCentres(points, centres);
  // Each round's arrays are freed by its scope; `centres` and `labels` are updated in place.
  const movesAnyPoint = () => {
    const sums = nd.zerosLike(centres);
    nd.scatterAdd(sums, labels, points);
    const counts = nd.bincount(labels, { minLength: k }).reshape([k, 1]);
    nd.where(nd.greater(counts, 0), nd.divide(sums, counts), centres, { out: centres });
    const nearest = nearestCentres(points, centres);
    const hasMoved = nd.any(nd.notEqual(nearest, labels)).item();
    nd.copyTo(labels, nearest);
    return hasMoved;
  };
  let rounds = 1;
  while (nd.scope(movesAnyPoint) && rounds < MAX_ROUNDS) rounds++;
  return { centres, labels, rounds };
}

/** @param {Floats} centred */
function principalPlane(centred) {
  // Eigenvalues come in ascending order.
  const { eigenvalues, eigenvectors } = nd.eigh(nd.matmul(centred.T, centred));
  const kept = nd.divide(nd.sum(eigenvalues.slice("-2:")), nd.sum(eigenvalues));
  return { plane: nd.matmul(centred, eigenvectors.slice(":", ":-3:-1")), kept: kept.item() };
}

const [path, clusters = "5", output] = process.argv.slice(2);
const k = Number(clusters);
const given = path ? await nd.load(path) : nd.scope(madeUpPoints);
const points = given.reshape([given.shape[0], -1]).astype("float64");
if (!(Number.isInteger(k) && k >= 1 && k <= points.shape[0])) throw new Error(`K must be from 1 to ${points.shape[0]}`);
if (!nd.all(nd.isfinite(points)).item()) throw new Error(`${path} holds NaN or an infinity`);

// Far from the origin, the squares in both methods would swamp the differences between points.
const mean = nd.mean(points, { axis: 0 });
nd.subtract(points, mean, { out: points });
const { centres, labels, rounds } = nd.scope(() => kMeans(points, k));
const { plane, kept } = nd.scope(() => principalPlane(points));

console.log(`${points.shape[0]} points of ${points.shape[1]} dimensions; k-means took ${rounds} round(s).`);
console.log(`Cluster sizes: ${nd.bincount(labels, { minLength: k }).toTypedArray().join(", ")}`);
console.log(`The plane keeps ${(100 * kept).toFixed(1)}% of the variance.`);
if (output) await nd.save(output, { labels, centres: nd.add(centres, mean), plane });
