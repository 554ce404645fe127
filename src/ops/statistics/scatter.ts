// Scatter matrices, Σ (x − mean)(x − mean)ᵀ, and correlations. A variable is a row. Call these inside a scope.
import { reductions } from "../../../build/modules/reductions.js";
import { TYPES } from "../../dtype.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { diag } from "../create/grids.js";
import { add, clip, divide, multiply, sqrt, subtract } from "../elementwise/index.js";
import { matmul } from "../linalg/matmul.js";
import { mean, norm } from "../reduce/index.js";
import { withPacked } from "../shape/flatten.js";
import { hstack, vstack } from "../shape/join.js";

const ALONG_ROWS = { axis: 1, keepDims: true };

function lessMeans(rows: NDArray): NDArray {
  return subtract(rows, mean(rows, ALONG_ROWS));
}

/**
 * @internal Each row less its mean. Its first element is taken off first: the mean of a constant may be rounded, and what
 * that left would correlate perfectly with another such row.
 */
export function deviationsAlongRows(rows: NDArray): NDArray {
  using shifted = subtract(rows, rows.slice(":", ":1"));
  return lessMeans(shifted);
}

/** @internal Each row over its length, which `norm` finds even if the squares are out of range. */
export function directionsOf(rows: NDArray): NDArray {
  return divide(rows, norm(rows, ALONG_ROWS));
}

/** For the deviations d of both rows, they get (g + gᵀ) d. */
function pullBackScatter(pair: readonly NDArray[], g: NDArray): (() => NDArray)[] {
  const both = matmul(add(g, g.T), lessMeans(vstack(pair)));
  return [() => both.slice(":1"), () => both.slice("1:")];
}

/** r = u·v for the directions u and v of the deviations, so x gets (v − r u) / ‖x − mean‖. The diagonal is constant. */
function pullBackCorrelation(pair: readonly NDArray[], y: NDArray, g: NDArray): (() => NDArray)[] {
  const deviations = deviationsAlongRows(vstack(pair));
  const directions = directionsOf(deviations);
  const slopes = divide(
    subtract(directions.slice("::-1"), multiply(y.slice(0, 1), directions)),
    norm(deviations, ALONG_ROWS),
  );
  const both = multiply(slopes, add(g.slice(0, 1), g.slice(1, 0)));
  return [() => both.slice(":1"), () => both.slice("1:")];
}

/** Two variables are the commonest case, in which the general way spends nearly all its time on temporaries. */
const pairOp: Op<{ readonly normalizes: boolean }> = {
  name: "scatterOfPair",
  rule: () => packed(TYPES.float64, [2, 2]),
  kernel({ inputs: [x, y], outputs: [{ type, address }], params }) {
    withPacked(x, type, (first) =>
      withPacked(y, type, (second) =>
        kernelsOf(reductions).scatterOfPair(address, first, second, x.layout.size, params.normalizes),
      ),
    );
  },
  gradient: ({ inputs, outputs: [y], params }, [g]) =>
    params.normalizes ? pullBackCorrelation(inputs, y, g) : pullBackScatter(inputs, g),
};

function isPair(groups: readonly NDArray[]): boolean {
  return (
    groups.length === 2 &&
    groups.every(({ type, layout }) => type === TYPES.float64 && layout.shape[0] === 1 && layout.size > 0)
  );
}

/** The sums of the products of each two rows. The groups are never joined, since that would copy every observation. */
function productsOf([first, second]: readonly NDArray[]): NDArray {
  const own = matmul(first, first.T);
  if (!second) return own;
  const mixed = matmul(first, second.T);
  return vstack([hstack([own, mixed]), hstack([mixed.T, matmul(second, second.T)])]);
}

/** @internal The scatter matrix of all the rows of one or two matrices. */
export function scatterOf(groups: readonly NDArray[]): NDArray {
  return isPair(groups) ? apply("cov", pairOp, groups, { normalizes: false }) : productsOf(groups.map(lessMeans));
}

/** @internal The correlations of all the rows of one or two matrices. */
export function correlationsOf(groups: readonly NDArray[]): NDArray {
  if (isPair(groups)) return apply("corrcoef", pairOp, groups, { normalizes: true });
  const products = productsOf(
    groups.map((rows) => {
      using deviations = deviationsAlongRows(rows);
      return directionsOf(deviations);
    }),
  );
  // The diagonal is one but for rounding, and this makes it exactly so.
  const squares = diag(products);
  return clip(divide(products, sqrt(multiply(squares.slice(":", null), squares))), -1, 1);
}
