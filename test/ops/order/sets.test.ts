import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { alongAxis } from "../../oracles/axes.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { ndError, scoped } from "../../support/helpers.js";

/** Few distinct values, so that two arrays share some. */
function repetitive(draw, options = {}) {
  const values = (_, dtype) => {
    if (dtype === "bool") return draw.chance();
    return dtype.startsWith("float") && draw.chance(0.05) ? draw.pick([NaN, Infinity, 0.5]) : draw.integer(0, 12);
  };
  return draw.array({ values, maxSize: 40, ...options });
}

const ofSets = (name) => ({
  inputs: (draw) => ({ a: repetitive(draw), b: repetitive(draw) }),
  ours: ({ a, b }) => nd[name](a, b),
  numpy: `np.${name}(a, b)`,
  trials: 120,
});

function partitioning(draw) {
  const { a, axis } = alongAxis(draw, { minExtent: 1 });
  const extent = a.shape.at(axis);
  return { a, axis, k: draw.integer(0, extent - 1), fromEnd: draw.chance() };
}

/** The parts before, at and after `k`, each sorted. Joined, they are the sorted line only if it was partitioned. */
function sortedParts(arranged, k, axis) {
  return nd.concatenate(
    nd.split(arranged, [k, k + 1], { axis }).map((part) => nd.sort(part, { axis })),
    { axis },
  );
}

agreeWithNumpy({
  isin: {
    inputs: (draw) => ({ a: repetitive(draw, { maxSize: 500 }), b: repetitive(draw), invert: draw.chance() }),
    ours: ({ a, b, invert }) => nd.isin(a, b, { invert }),
    numpy: "np.isin(a, b, invert=invert)",
    trials: 120,
  },
  "unique, along an axis": {
    inputs: (draw) => {
      const rarity = draw.pick([0.02, 0.5]);
      const a = draw.array({ minRank: 1, maxSize: 600, values: () => (draw.chance(rarity) ? draw.integer(0, 1) : 1) });
      return { a, axis: draw.axis(a.shape) };
    },
    ours: ({ a, axis }) => nd.unique(a, { axis, returnIndex: true, returnInverse: true, returnCounts: true }),
    numpy: "np.unique(a, True, True, True, axis)",
    trials: 150,
  },
  union1d: ofSets("union1d"),
  intersect1d: ofSets("intersect1d"),
  setdiff1d: ofSets("setdiff1d"),
  setxor1d: ofSets("setxor1d"),
  digitize: {
    inputs: (draw) => {
      const bins = Array.from({ length: draw.integer(0, 6) }, () => draw.integer(0, 12));
      if (draw.chance(0.9)) bins.sort(draw.pick([(x, y) => x - y, (x, y) => y - x]));
      return { x: repetitive(draw), bins, right: draw.chance() };
    },
    ours: ({ x, bins, right }) => nd.digitize(x, bins, { right }),
    numpy: "np.digitize(x, bins, right)",
    trials: 120,
  },
  lexsort: {
    inputs: (draw) => {
      const shape = draw.shape({ minRank: 1 });
      return {
        keys: Array.from({ length: draw.integer(1, 3) }, () => repetitive(draw, { shape })),
        axis: draw.axis(shape),
      };
    },
    ours: ({ keys, axis }) => nd.lexsort(keys, { axis }),
    numpy: "np.lexsort(keys, axis)",
  },
  "lexsort, by the rows of a matrix": {
    inputs: (draw) => ({ keys: repetitive(draw, { minRank: 2, maxRank: 2, maxSize: 300 }) }),
    ours: ({ keys }) => nd.lexsort(keys),
    numpy: "np.lexsort(keys)",
  },
  partition: {
    inputs: partitioning,
    ours: ({ a, k, axis, fromEnd }) =>
      sortedParts(nd.partition(a, fromEnd ? k - a.shape.at(axis) : k, { axis }), k, axis),
    numpy: "np.sort(a, axis)",
    signedZeros: false,
    trials: 100,
  },
  argpartition: {
    inputs: partitioning,
    ours: ({ a, k, axis, fromEnd }) => {
      const indices = nd.argpartition(a, fromEnd ? [k, 0] : k, { axis });
      return sortedParts(nd.takeAlongAxis(a, indices, { axis }), k, axis);
    },
    numpy: "np.sort(a, axis)",
    signedZeros: false,
    trials: 100,
  },
});

test(
  "partition is right on lines that defeat its sampled pivots",
  scoped(() => {
    // Plays the kernel's moves, and gives each key that is sampled the least value that is still free.
    const length = 4000;
    const values = new Float64Array(length).fill(length);
    const line = [...values.keys()];
    for (let first = 0, free = 0; length - first > 100; ) {
      const quarter = (length - first) >> 2;
      const sampled = [first + quarter, first + ((length - first) >> 1), length - 1 - quarter].map((at) => line[at]);
      for (const index of sampled) if (values[index] === length) values[index] = free++;
      const pivot = sampled.map((index) => values[index]).sort((x, y) => x - y)[1];
      for (let at = first; at < length; at++) {
        [line[at], line[first]] = [line[first], line[at]];
        if (values[line[first]] < pivot) first++;
      }
    }
    const a = nd.array(values);
    expect(sortedParts(nd.partition(a, 3000), 3000, 0).toTypedArray()).toEqual(values.toSorted());
  }),
);

test(
  "unique counts rows with NaN in the same places as equal, and gives only what is asked for",
  scoped(() => {
    const found = nd.unique(
      [
        [NaN, 1],
        [-2, 0],
        [NaN, 1],
        [-2, -0],
      ],
      { axis: 0, returnCounts: true },
    );
    expect(Object.keys(found)).toEqual(["values", "counts"]);
    expect(found.values.toTypedArray()).toEqual(Float64Array.of(-2, 0, NaN, 1));
    expect(found.counts.toArray()).toEqual([2n, 2n]);
  }),
);

test(
  "isin tells apart integers that float64 does not",
  scoped(() => {
    const ids = nd.array([2n ** 60n, 2n ** 60n + 1n]);
    expect(nd.isin(ids, nd.array([2n ** 60n + 1n, 5n], { dtype: "uint64" })).toArray()).toEqual([false, true]);
  }),
);

test(
  "digitize refuses a NaN among its bins",
  scoped(() => expect(() => nd.digitize([1], [0, NaN, 2])).toThrow(ndError("argument", /NaN at index 1/))),
);
