import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";

const createTable = () => nd.linspace(-1, 1, 12).reshape(4, 3);

test(
  "rows, codes and keys given as bigints do what numbers do",
  scoped(() => {
    const train = (integer) => {
      const [table, tree, outputs] = [createTable(), createTable(), createTable()];
      const list = (...values) => values.map(integer);
      const step = {
        table,
        learningRate: 0.5,
        hierarchical: { table: tree, points: list(0, 2), codes: list(1, 0) },
        negative: { table: outputs, positive: integer(1), negatives: list(3) },
      };
      const ops = [new nd.SkipGram({ ...step, row: integer(2) }), new nd.Cbow({ ...step, context: list(0, 3) })];
      nd.execute(ops, { mode: "averaged", keys: integer(2) });
      const [proxy, merged] = [new nd.AveragingProxy(table), new nd.AveragingProxy(tree)];
      nd.copyTo(proxy.writeable(...list(1, 5)), 9);
      merged.importWrites({ ...proxy.exportWrites(), rows: list(1), keys: list(5) });
      merged.collapseWrites();
      const seen = [proxy.writeableExists(...list(1, 5)), proxy.readable(...list(2, 5)).toArray()];
      return [...seen, table.toArray(), tree.toArray(), outputs.toArray()];
    };
    expect(train(BigInt)).toEqual(train(Number));
  }),
);

test(
  "an argument or an option that would do nothing is refused",
  scoped(() => {
    const table = createTable();
    const proxy = new nd.AveragingProxy(table);
    const methods = {
      readable: [0, 0],
      writeable: [0, 0],
      writeableExists: [0, 0],
      isEmpty: [],
      collapseWrites: [{}],
      exportWrites: [],
      importWrites: [{}],
    };
    for (const [name, values] of Object.entries(methods)) {
      expect(() => proxy[name](...values, 1), name).toThrow(ndError("argument", /too many/));
    }
    for (const name of ["Axpy", "Dot", "Gemm", "HierarchicSoftmax", "SkipGram", "Cbow", "Batch"]) {
      expect(() => new nd[name]({}, {}), name).toThrow(ndError("argument", /too many/));
    }
    for (const second of [{ keys: 2 }, 8]) {
      expect(() => new nd.AveragingProxy(table, second)).toThrow(ndError("argument", /too many/));
    }
    expect(() => nd.execute([], {}, {})).toThrow(ndError("argument", /too many/));
    expect(() => nd.execute([], { keys: 4 })).toThrow(ndError("argument", /only to the mode "averaged"/));
  }),
);
