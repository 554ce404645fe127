// Batches, the averaging proxy and the stash.
import * as nd from "../../../src/index.js";

function stepsOf({ matrix, target, side }, Step) {
  const [table, tree, negative] = [0, 1, 2].map(() => target(matrix()));
  return Array.from({ length: 4 * side }, (_, index) => {
    const row = (offset) => (index * 7 + offset) % side;
    return new Step({
      table,
      ...(Step === nd.SkipGram ? { row: row(0) } : { context: [row(0), row(1)] }),
      learningRate: 0.01,
      hierarchical: { table: tree, points: [row(2), row(3)], codes: [0, 1] },
      negative: { table: negative, positive: row(4), negatives: [row(5), row(5)] },
    });
  }).slice(0, 512);
}

function executing(Step, mode) {
  return (given) => {
    const ops = stepsOf(given, Step);
    return () => nd.execute(ops, mode === "averaged" ? { mode, keys: 3 } : { mode });
  };
}

/** A proxy with copies of some rows, which `call(proxy, table)` must leave as they are if it fails. */
function onProxy(call) {
  return ({ matrix, target, watch, keep, side }) => {
    const table = target(matrix());
    const proxy = keep(new nd.AveragingProxy(table));
    for (let row = 0; row < 2 * side; row += 2) nd.scope(() => nd.copyTo(proxy.writeable(row % side, row % 3), row));
    watch(() => proxy.exportWrites());
    return () => call(proxy, table);
  };
}

/** A stash's entries, whatever their order of use. */
export function entriesOf(stash) {
  return stash
    .keys()
    .sort()
    .map((key) => [key, stash.peek(key)]);
}

/** A stash whose table is about to grow, which `call(stash, array)` must leave as it is if it fails. */
function onStash(call) {
  return ({ matrix, watch, keep }) => {
    const stash = keep(nd.stash("workload"));
    const value = matrix();
    for (let key = 0; key < 8; key++) stash.put(key, value);
    watch(() => entriesOf(stash));
    const other = matrix();
    return () => call(stash, other);
  };
}

export const AGGREGATE_WORKLOADS = {
  "skip-gram": executing(nd.SkipGram, "serial"),
  "averaged skip-gram": executing(nd.SkipGram, "averaged"),
  "averaged CBOW": executing(nd.Cbow, "averaged"),
  "a batch run twice": (given) => {
    const batch = given.keep(new nd.Batch(stepsOf(given, nd.Cbow)));
    nd.execute(batch, { mode: "averaged" });
    return () => nd.execute(batch, { mode: "averaged" });
  },
  "parallel dots": ({ matrix }) => {
    const ops = Array.from({ length: 4 }, () => new nd.Dot({ x: matrix(), y: matrix() }));
    return () => nd.execute(ops, { mode: "parallel" }) ?? ops.map(({ finalResult }) => finalResult);
  },
  "Axpy over its operand": ({ matrix, target, keep }) => {
    const y = target(matrix());
    const op = new nd.Axpy({ alpha: 2, x: keep(y.transpose()), y });
    return () => nd.execute(op);
  },
  "Gemm over its operand": ({ matrix, target }) => {
    const c = target(matrix());
    const op = new nd.Gemm({ a: c, b: matrix(), c, beta: 1 });
    return () => nd.execute(op);
  },
  "a new proxy": onProxy((_, table) => new nd.AveragingProxy(table).dispose()),
  writeable: onProxy((proxy) => proxy.writeable(1, 5)),
  collapseWrites: onProxy((proxy) => proxy.collapseWrites()),
  "an orthogonal collapse": onProxy((proxy) => proxy.collapseWrites({ rule: "orthogonal" })),
  exportWrites: onProxy((proxy) => proxy.exportWrites()),
  importWrites: (given) => {
    const table = given.matrix();
    const [from, to] = [0, 1].map(() => given.keep(new nd.AveragingProxy(table)));
    for (let row = 0; row < given.side; row++) from.writeable(row, row % 3).dispose();
    const writes = from.exportWrites();
    given.watch(() => to.exportWrites());
    return () => to.importWrites(writes);
  },
  "a new stash": ({ watch, keep }) => {
    watch(() => nd.stashExists("new"));
    return () => void keep(nd.stash("new"));
  },
  put: onStash((stash, array) => stash.put("new", array)),
  "put under a long key": onStash((stash, array) => stash.put("k".repeat(40_000), array)),
  "put over an entry": onStash((stash, array) => stash.put(3, array)),
  get: onStash((stash) => stash.get(3)),
  keys: onStash((stash) => stash.keys().sort()),
  delete: onStash((stash) => stash.delete("k".repeat(40_000)) || stash.delete(3)),
};
