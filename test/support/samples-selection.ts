// The rows of the table in samples.ts for windows, sets, indices and matrices.
import * as nd from "../../src/index.js";
import {
  ascending,
  between,
  definite,
  each,
  indices,
  mask,
  matrix,
  ofOne,
  ofTwo,
  row,
  vector,
} from "./samples-builders.js";

const triples = between(-1, 1, (side) => [side * side, 3]);
const small = between(-1, 1, () => [2, 3]);
const cubic = { largeSide: 160 };

export const SELECTION = {
  slidingWindowView: row([matrix], (f, a) => f.slidingWindowView(a, [2, 3], { step: [1, 2] })),
  ...each("atleast1d atleast2d atleast3d rot90 diagonal", [matrix], ofOne),
  unstack: row([triples], (f, a) => f.unstack(a, { axis: 1 })),
  ...each("broadcastArrays columnStack", [matrix, vector], (op, a, b) => op([a, b])),
  dstack: row([matrix, matrix], (f, a, b) => f.dstack([a, b])),
  block: row([matrix, matrix, vector], (f, a, b, c) =>
    f.block([
      [a, b],
      [c, c],
    ]),
  ),
  append: row([matrix, vector], (f, a, b) => f.append(a, b)),
  insert: row([matrix, vector], (f, a, b) => f.insert(a, [3, 1], b, { axis: 0 })),
  "insert, at one index": row([matrix, vector], (f, a, b) => f.insert(a, 2, b, { axis: 1 })),
  delete: row([matrix], (f, a) => f.delete(a, [2, 0], { axis: 1 })),
  "delete, by an array": row([matrix, indices], (f, a, places) => f.delete(a, places), {
    needsElements: "an index may repeat",
  }),
  select: row([mask, matrix, vector], (f, condition, a, b) => f.select([condition], [a], { default: b })),
  ...each("tril triu", [matrix], (op, a) => op(a, { k: 1 })),
  tri: row([], (f, { side, dtype }) => f.tri(side, { dtype })),
  ...each("trilIndices triuIndices identity", [], (op, { side }) => op(side)),
  indices: row([], (f, { side }) => f.indices([side, side])),
  trimZeros: row([vector], (f, a) => f.trimZeros(a), {
    needsElements: "it ends at the last element that is not zero",
  }),
  unravelIndex: row([indices], (f, places) => f.unravelIndex(places, [100, 4])),
  ravelMultiIndex: row([indices, indices], (f, rows, columns) => f.ravelMultiIndex([rows, columns], [400, 400])),
  oneHot: row([indices], (f, places) => f.oneHot(places, 400)),

  isin: row([matrix, vector], (f, a, b) => f.isin(a, b)),
  ...each("union1d intersect1d setdiff1d setxor1d", [matrix, vector], ofTwo, {
    needsElements: "it has a place for each distinct element",
  }),
  "unique, of rows": row([matrix], (f, a) => f.unique(a, { axis: 0, returnInverse: true }), {
    needsElements: "it has a place for each distinct row",
  }),
  digitize: row([matrix], (f, a) => f.digitize(a, [0.5, 0, -0.5])),
  "digitize, by an array": row([matrix, ascending], (f, a, bins) => f.digitize(a, bins), {
    needsElements: "the bins may ascend or descend",
  }),
  lexsort: row([matrix, matrix], (f, a, b) => f.lexsort([a, b])),
  ...each("partition argpartition", [matrix], (op, a) => op(a, 2, { axis: 0 })),

  ...each("cross vecdot", [triples, triples], ofTwo),
  ...each("inner vdot", [matrix, matrix], ofTwo),
  kron: row([matrix, small], (f, a, b) => f.kron(a, b)),
  matrixPower: row([matrix], (f, a) => f.matrixPower(a, 5), cubic),
  "matrixPower, of the inverse": row([definite], (f, a) => f.matrixPower(a, -2), cubic),
  ...each("matrixRank cond", [definite], ofOne, cubic),
  "cond, by columns": row([definite], (f, a) => f.cond(a, { p: 1 }), cubic),

  "defaultRng, of other distributions": row(
    [],
    (_, { side }) => {
      const [random, shape] = [nd.defaultRng(1), [side, side]];
      return [
        random.gamma(shape, { a: 0.5, dtype: "float32" }),
        random.poisson(shape, { lam: nd.arange(side) }),
        random.dirichlet(shape, { alpha: [1, 2] }),
        random.multinomial(shape, { n: 99, pvals: [0.5, 0.2, 0.3] }),
        random.multivariateNormal(shape, {
          mean: [0, 1],
          cov: [
            [2, 1],
            [1, 2],
          ],
        }),
      ];
    },
    { eagerOnly: true, isComposite: true },
  ),
  "shuffle, in place": row([matrix], (_, a) => nd.defaultRng(1).shuffle(a, { axis: 1 }), {
    eagerOnly: true,
    writes: true,
  }),
};
