import { describe, expect, onTestFinished, test, vi } from "vitest";
import { aggregates } from "../../build/modules/aggregates.js";
import * as nd from "../../src/index.js";
import { kernelsOf } from "../../src/runtime/runtime.js";
import {
  BLOCK_OVERHEAD,
  expectClose,
  FLOAT_DTYPES,
  LAYOUTS,
  ndError,
  randomArray,
  scoped,
  seeded,
  useMemoryLimit,
  useThreads,
} from "../support/helpers.js";
import { mean, randomStep, referenceStep, TOLERANCE } from "./reference.js";

/** One op of each kind, each as large as its limits allow. */
function largestOps(dtype) {
  const table = nd.zeros([64, 8], { dtype });
  const [x, y, z] = [0, 1, 2].map((row) => table.slice(row));
  const rows = Array.from({ length: 64 }, (_, row) => row);
  const hierarchical = { table, points: rows, codes: rows.map(() => 1) };
  const step = {
    table,
    learningRate: 0.1,
    hierarchical,
    negative: { table, positive: 0, negatives: rows },
    inferenceVector: nd.zeros([8], { dtype }),
  };
  const deep = nd.zeros(Array(12).fill(2), { dtype });
  return [
    new nd.Axpy({ alpha: 2, x: deep, y: deep.transpose() }),
    new nd.Dot({ x, y }),
    new nd.Gemm({ a: table, b: table, c: nd.zeros([8, 8], { dtype }), transA: true }),
    new nd.HierarchicSoftmax({ input: x, node: y, error: z, code: 0, learningRate: 0.1 }),
    new nd.SkipGram({ ...step, row: 0 }),
    new nd.Cbow({ ...step, context: rows }),
  ];
}

test.each([
  ["float64", 8],
  ["float32", 4],
  ["float16", 2],
])(
  "a %s batch fits the block that its limits give",
  scoped((dtype, bytes) => {
    for (const op of largestOps(dtype)) {
      const { maxArguments, maxShapes, maxIntArrays, maxIntArraySize, maxIndexArguments, maxRealArguments } = op.limits;
      const perOp = 4 * maxIntArrays * maxIntArraySize + 8 * maxArguments + 8 * maxShapes + 4 * maxIndexArguments;
      expect(op.requiredBatchMemorySize).toBe(512 * (perOp + bytes * maxRealArguments + 20));
      expect(op.arguments.length).toBeLessThanOrEqual(maxArguments);
      expect(op.shapes).toEqual(op.arguments.map((array) => array.shape));
      expect(op.intArrayArguments.length).toBeLessThanOrEqual(maxIntArrays);
      expect(op.indexingArguments.length).toBeLessThanOrEqual(maxIndexArguments);
      expect(op.realArguments.length * Math.max(bytes, 4)).toBeLessThanOrEqual(maxRealArguments * bytes);
      expect(op.finalResult).toBe(0);

      const before = nd.memory().usedBytes;
      const batch = new nd.Batch(Array(512).fill(op));
      expect(nd.memory().usedBytes - before - op.requiredBatchMemorySize).toBe(BLOCK_OVERHEAD);
      nd.execute(batch);
    }
  }),
);

test(
  "each batch of a list is one call into WebAssembly, and the order is kept",
  scoped(() => {
    const runBatch = vi.spyOn(kernelsOf(aggregates), "runBatch");
    onTestFinished(() => runBatch.mockRestore());
    const [one, sum] = [nd.array([1]), nd.array([0])];
    const add = new nd.Axpy({ alpha: 1, x: one, y: sum });
    const reads = [0, 1].map(() => new nd.Dot({ x: one, y: sum }));
    nd.execute([...Array(1030).fill(add), reads[0], new nd.Batch([add, add]), reads[1]]);
    expect(reads.map((op) => op.finalResult)).toEqual([1030, 1032]);
    expect(runBatch.mock.calls.map((call) => call[3])).toEqual([512, 512, 6, 1, 2, 1]);
  }),
);

test(
  "a batch sees new values on each run, also after the memory has grown",
  scoped(() => {
    const x = nd.array([1, 2], { dtype: "float32" });
    const batch = new nd.Batch([new nd.Dot({ x, y: x })]);
    nd.execute(batch);
    nd.zeros([nd.memory().reservedBytes], { dtype: "uint8" });
    x.set([0], 3);
    nd.execute(batch);
    expect(batch.ops[0].finalResult).toBe(13);
  }),
);

test("a scope that returns a batch spares the arrays that it uses", () => {
  using batch = nd.scope(() => new nd.Batch([new nd.Dot({ x: nd.array([2]), y: nd.array([3]) })]));
  nd.execute(batch);
  expect(batch.ops[0].finalResult).toBe(6);
  for (const array of batch.ops[0].arguments) array.dispose();
});

test(
  "a batch that has run still notices an array that was disposed or collapsed away",
  scoped(() => {
    const proxy = new nd.AveragingProxy(nd.zeros([1, 1]));
    const [own, copy] = [nd.array([1]), proxy.writeable(0, 0)];
    for (const [x, end] of [
      [own, () => own.dispose()],
      [copy, () => proxy.collapseWrites()],
    ]) {
      const batch = new nd.Batch([new nd.Dot({ x, y: x })]);
      nd.execute(batch);
      end();
      for (let again = 0; again < 2; again++) expect(() => nd.execute(batch)).toThrow(ndError("disposed"));
    }
  }),
);

test(
  "a bad op is refused before any has run",
  scoped(() => {
    const [x, y, gone] = [nd.array([1]), nd.array([0]), nd.array([1])];
    const good = Array(600).fill(new nd.Axpy({ alpha: 1, x, y }));
    const stale = new nd.Dot({ x, y: gone });
    const [staleBatch, disposedBatch] = [new nd.Batch([stale]), new nd.Batch([good[0]])];
    gone.dispose();
    disposedBatch.dispose();
    for (const bad of [stale, staleBatch, disposedBatch])
      expect(() => nd.execute([...good, bad])).toThrow(ndError("disposed"));
    expect(() => nd.execute([...good, {}])).toThrow(ndError("argument", /op 600 must be an aggregate/));
    expect(() => nd.execute(good, { mode: "fast" })).toThrow(ndError("argument", /mode/));
    expect(() => nd.execute(good, { mode: "averaged" })).toThrow(ndError("unsupported", /got Axpy/));
    expect(() => new nd.Batch(good)).toThrow(ndError("limit", /at most 512/));
    expect(() => new nd.Batch([good[0], new nd.Dot({ x, y })])).toThrow(
      ndError("argument", /float64 Axpy but op 1 is a float64 Dot/),
    );
    expect(y.item()).toBe(0);
  }),
);

test.each(FLOAT_DTYPES)("parallel mode equals serial mode when %s ops write apart", async (dtype) => {
  await useThreads(3);
  const run = (mode) =>
    nd.scope(() => {
      const random = seeded(4);
      const [table, sampled, products] = [
        [700, 64],
        [1400, 64],
        [40, 20, 20],
      ].map((shape) => randomArray(random, shape, dtype));
      const step = (row) =>
        new nd.SkipGram({
          table,
          row,
          learningRate: 0.1,
          negative: { table: sampled, positive: row, negatives: [700 + row] },
        });
      const square = (index) =>
        new nd.Gemm({ a: products.slice(index), b: products.slice(index), c: products.slice(index) });
      nd.execute(
        [
          ...Array.from({ length: 700 }, (_, row) => step(row)),
          ...Array.from({ length: 40 }, (_, index) => square(index)),
        ],
        { mode },
      );
      return [table, sampled, products].map((array) => Buffer.from(array.toTypedArray().buffer).toString("hex"));
    });
  expect(run("parallel")).toEqual(run("serial"));
});

describe("averaged mode", () => {
  function referenceAveraged(ops, keys) {
    for (let first = 0; first < ops.length; first += 512) {
      const copies = new Map();
      ops.slice(first, first + 512).forEach((op, index) => {
        referenceStep(op, (table, row) => {
          const byKey = copies.get(table[row]) ?? [];
          copies.set(table[row], byKey);
          byKey[(first + index) % keys] ??= [...table[row]];
          return byKey[(first + index) % keys];
        });
      });
      for (const [row, byKey] of copies) row.splice(0, row.length, ...mean(byKey.filter(Boolean)));
    }
  }

  const cases = [
    ["SkipGram", "c", 3],
    ["Cbow", "f", 7],
    ["Cbow", "unaligned", 1],
    ["SkipGram", "strided", 600],
  ];
  test.each(cases)(
    "%s on %s tables with %i keys follows the model",
    scoped((kind, layout, keys) => {
      const random = seeded(6);
      const tables = [0, 1, 2].map(() => LAYOUTS[layout](randomArray(random, [40, 7])));
      const lists = tables.map((table) => table.toArray());
      const steps = Array.from({ length: 700 }, () => randomStep(random, kind, 40));
      nd.execute(
        steps.map((step) => new nd[kind](step(tables))),
        { mode: "averaged", keys },
      );
      referenceAveraged(
        steps.map((step) => step(lists)),
        keys,
      );
      for (const [index, table] of tables.entries())
        expectClose(table.toTypedArray(), lists[index].flat(), 100 * TOLERANCE.float64);
    }),
  );

  test.each(FLOAT_DTYPES)("gives the same %s bytes on any number of threads", async (dtype) => {
    const results = new Set();
    for (const threads of [1, 2, 5]) {
      await useThreads(threads);
      nd.scope(() => {
        const random = seeded(8);
        const tables = [0, 1, 2].map(() => randomArray(random, [300, 100], dtype));
        const batch = new nd.Batch(
          Array.from({ length: 512 }, () => new nd.Cbow(randomStep(random, "Cbow", 300)(tables))),
        );
        nd.execute([batch, batch], { mode: "averaged", keys: 6 });
        results.add(tables.map((table) => Buffer.from(table.toTypedArray().buffer).toString("hex")).join());
      });
    }
    expect(results.size).toBe(1);
  });

  test(
    "averages an inference vector, and leaves the batch fit for serial mode",
    scoped(() => {
      const [table, inferenceVector] = [nd.full([2, 4], 1), nd.zeros([4])];
      const step = new nd.SkipGram({
        table,
        learningRate: 1,
        negative: { table, positive: 0, negatives: [] },
        inferenceVector,
      });
      const batch = new nd.Batch([step, step]);
      nd.execute(batch, { mode: "averaged", keys: 2 });
      expect([inferenceVector.get(0), table.get([0, 0])]).toEqual([0.5, 1]);
      nd.execute(batch);
      expect(inferenceVector.get(0)).toBeGreaterThan(0.6);
    }),
  );

  test(
    "takes two halves of one matrix as two tables, but not two views of one row",
    scoped(() => {
      const matrix = nd.full([4, 8], 0.5);
      const step = (table, sampled) =>
        new nd.SkipGram({ table, row: 1, learningRate: 1, negative: { table: sampled, positive: 0, negatives: [] } });
      const shifted = [step(matrix, matrix), step(matrix.slice("1:"), matrix.slice("1:"))];
      expect(() => nd.execute(shifted, { mode: "averaged" })).toThrow(ndError("argument", /same memory/));
      nd.execute(step(matrix.slice(":", ":4"), matrix.slice(":", "4:")), { mode: "averaged" });
      expectClose([matrix.get([1, 0]), matrix.get([0, 4]), matrix.get([0, 0])], [0.63447, 0.63447, 0.5], 1e-5);
    }),
  );

  test("running out of memory changes no table", () => {
    useMemoryLimit(8 << 20);
    using table = nd.full([512, 1024], 0.5);
    const ops = Array.from(
      { length: 512 },
      (_, row) => new nd.SkipGram({ table, row, learningRate: 1, negative: { table, positive: 0, negatives: [1] } }),
    );
    expect(() => nd.execute(ops, { mode: "averaged" })).toThrow(ndError("out_of_memory"));
    expect(table.toTypedArray().every((value) => value === 0.5)).toBe(true);
  });
});
