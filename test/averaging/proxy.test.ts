import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import {
  FLOAT_DTYPES,
  LAYOUTS,
  ndError,
  randomArray,
  scoped,
  seeded,
  useMemoryLimit,
  useThreads,
} from "../support/helpers.js";

/** Sums in key order, rounding as the dtype's accumulator does. */
function meanOf(copies, dtype) {
  const round = dtype === "float64" ? (value) => value : Math.fround;
  const means = copies[0].map((_, index) =>
    round(copies.map((copy) => copy[index]).reduce((sum, value) => round(sum + value)) / copies.length),
  );
  return [...nd.array(means, { dtype }).toTypedArray()];
}

const valuesOf = (array) => [...array.toTypedArray()];

test("follows a simple model on tables of any dtype, shape and layout", () => {
  const action = fc.record({
    kind: fc.constantFrom("write", "write", "write", "read", "collapse"),
    row: fc.nat(5),
    key: fc.constantFrom(0, 1, 2, 3, 9, 4095),
  });
  const rowShape = fc.oneof(fc.tuple(fc.nat(40)), fc.array(fc.nat(4), { maxLength: 3 }));
  const property = scoped((dtype, layout, shape, actions, seed) => {
    const random = seeded(seed);
    const table = LAYOUTS[layout](randomArray(random, [6, ...shape], dtype));
    const proxy = new nd.AveragingProxy(table);
    const rows = Array.from({ length: 6 }, (_, row) => valuesOf(table.slice(row)));
    let copies = rows.map(() => []);
    for (const { kind, row, key } of [...actions, { kind: "collapse", row: 0, key: 0 }]) {
      expect(proxy.writeableExists(row, key)).toBe(key in copies[row]);
      expect(valuesOf(proxy.readable(row, key))).toEqual(copies[row][key] ?? rows[row]);
      if (kind === "write") {
        const copy = proxy.writeable(row, key);
        expect([copy.shape, valuesOf(copy)]).toEqual([shape, copies[row][key] ?? rows[row]]);
        nd.copyTo(copy, randomArray(random, shape, dtype));
        copies[row][key] = valuesOf(copy);
      } else if (kind === "collapse") {
        expect(proxy.collapseWrites()).toBe(copies.some((byKey) => byKey.length > 0));
        for (const [number, byKey] of copies.entries())
          if (byKey.length > 0) rows[number] = meanOf(byKey.filter(Boolean), dtype);
        copies = rows.map(() => []);
      }
      expect(valuesOf(table)).toEqual(rows.flat());
    }
  });
  const layouts = fc.constantFrom(...Object.keys(LAYOUTS));
  fc.assert(
    fc.property(
      fc.constantFrom(...FLOAT_DTYPES),
      layouts,
      rowShape,
      fc.array(action, { maxLength: 40, size: "max" }),
      fc.nat(),
      property,
    ),
  );
});

test.each([
  ["float32", "c"],
  ["float16", "f"],
])("a large %s collapse in order %s is right on several threads", async (dtype, order) => {
  await useThreads(3);
  nd.scope(() => {
    const table = nd.zeros([400, 2500], { dtype, order });
    const proxy = new nd.AveragingProxy(table);
    for (let row = 0; row < 400; row += 2) for (const key of [0, 1, 2]) nd.copyTo(proxy.writeable(row, key), row + key);
    proxy.collapseWrites();
    const expected = (row) => (row % 2 ? 0 : row + 1);
    expect(table.toTypedArray().every((value, index) => value === expected(Math.floor(index / 2500)))).toBe(true);
  });
});

test(
  "a handle outlasts the proxy's growth, but not a collapse or the proxy",
  scoped(() => {
    const table = nd.zeros([3000, 4]);
    const proxy = new nd.AveragingProxy(table);
    const first = proxy.writeable(0, 0);
    const part = first.slice("1:");
    for (let row = 1; row < 3000; row++) proxy.writeable(row, 0).dispose();
    part.set([0], 7);
    expect(() => proxy.readable(0, 0).set([0], 1)).toThrow(ndError("argument", /read-only/));
    expect(() => proxy.readable(0, 1).set([0], 1)).toThrow(ndError("argument", /read-only/));
    proxy.collapseWrites();
    expect(table.slice(0).toArray()).toEqual([0, 7, 0, 0]);
    for (const handle of [first, part]) expect(() => handle.get([0])).toThrow(ndError("disposed", /collapseWrites/));

    const second = proxy.writeable(0, 0);
    proxy.dispose();
    expect(() => second.toArray()).toThrow(ndError("disposed"));
    expect(() => proxy.writeable(0, 0)).toThrow(ndError("disposed"));
  }),
);

test(
  "allocates nothing once warm",
  scoped(() => {
    const proxy = new nd.AveragingProxy(nd.zeros([1000, 16]));
    const round = (shift) => {
      for (let row = 0; row < 200; row++) proxy.writeable(row + shift, row % 4).dispose();
      const used = nd.memory().usedBytes;
      proxy.collapseWrites();
      return [used, nd.memory().usedBytes];
    };
    const [, warm] = round(0);
    expect([...round(300), ...round(700)]).toEqual(Array(4).fill(warm));
  }),
);

test(
  "refuses bad input, with the table unchanged",
  scoped(() => {
    const table = nd.full([3, 2], 1);
    const proxy = new nd.AveragingProxy(table);
    for (const method of ["readable", "writeable", "writeableExists"]) {
      for (const row of [3, -1, 0.5, "0"])
        expect(() => proxy[method](row, 0)).toThrow(ndError("index", /row .* is not in a table of shape \[3, 2\]/));
      for (const key of [-1, 1.5, 4096, undefined])
        expect(() => proxy[method](0, key)).toThrow(ndError("argument", /key/));
    }
    expect(() => new nd.AveragingProxy(table.astype("int32"))).toThrow(ndError("dtype", /int32/));
    expect(() => new nd.AveragingProxy(nd.array(1))).toThrow(ndError("shape"));
    expect([proxy.collapseWrites(), proxy.isEmpty(), new nd.AveragingProxy(nd.zeros([0, 3])).isEmpty()]).toEqual([
      false,
      false,
      true,
    ]);
    expect(valuesOf(table)).toEqual(Array(6).fill(1));
    table.dispose();
    expect(() => proxy.collapseWrites()).toThrow(ndError("disposed", /table/));
  }),
);

test("running out of memory keeps the copies already made", () => {
  useMemoryLimit(4 << 20);
  nd.scope(() => {
    const table = nd.zeros([8, 1 << 15]);
    const proxy = new nd.AveragingProxy(table);
    nd.copyTo(proxy.writeable(0, 0), 2);
    expect(() => [1, 2, 3, 4, 5, 6, 7].map((row) => proxy.writeable(row, 0))).toThrow(ndError("out_of_memory"));
    proxy.collapseWrites();
    expect(table.slice(":2", 0).toArray()).toEqual([2, 0]);
  });
});

describe("pending writes", () => {
  function writesOf(table, key, value) {
    const proxy = new nd.AveragingProxy(table);
    for (const row of [0, key + 1]) nd.copyTo(proxy.writeable(row, key), value);
    return proxy.exportWrites();
  }

  test.each(FLOAT_DTYPES)(
    "in %s travel by structuredClone and by JSON",
    scoped((dtype) => {
      const table = nd.zeros([4, 3], { dtype, order: "f" });
      const proxy = new nd.AveragingProxy(table);
      proxy.importWrites(structuredClone(writesOf(table.copy(), 0, 1)));
      proxy.importWrites(JSON.parse(JSON.stringify(writesOf(table.copy(), 1, -Infinity))));
      proxy.importWrites(new nd.AveragingProxy(table).exportWrites());
      proxy.collapseWrites();
      expect(table.slice(":", 2).toArray()).toEqual([-Infinity, 1, -Infinity, 0]);
    }),
  );

  test(
    "that do not fit are refused whole",
    scoped(() => {
      const table = nd.zeros([4, 3]);
      const proxy = new nd.AveragingProxy(table);
      const good = writesOf(table, 1, 5);
      const attempt = (writes) => () => proxy.importWrites(writes);
      expect(attempt(writesOf(nd.zeros([5, 3]), 1, 5))).toThrow(ndError("shape", /table of \[5, 3\], not \[4, 3\]/));
      expect(attempt(writesOf(table.astype("float32"), 1, 5))).toThrow(ndError("dtype"));
      expect(attempt({ ...good, rows: [0, 4] })).toThrow(ndError("index", /row 4/));
      expect(attempt({ ...good, keys: [1, -1] })).toThrow(ndError("argument", /key/));
      expect(attempt({ ...good, rows: [2, 2] })).toThrow(ndError("argument", /already has a copy of row 2/));
      expect(attempt({ ...good, rows: [0], keys: [0] })).toThrow(ndError("shape", /not 1 rows/));
      expect(attempt({ ...good, version: 2 })).toThrow(ndError("unsupported", /version 2/));
      expect(attempt(null)).toThrow(ndError("format"));
      expect(proxy.collapseWrites()).toBe(false);
      proxy.importWrites(good);
      expect(attempt(good)).toThrow(ndError("argument", /its own keys/));
    }),
  );
});

describe.each(["dispose", "collapseWrites"])("a copy that was used before %s", (end) => {
  const weightedSum = (x) => {
    const proxy = new nd.AveragingProxy(nd.full([2, 1000], 3));
    const weighted = nd.multiply(proxy.writeable(1, 0), x);
    proxy[end]();
    // These take the memory that the copy had.
    for (let count = 0; count < 50; count++) nd.array(Array(1000).fill(7));
    return nd.sum(weighted);
  };

  test.each([
    ["compile", nd.compile(weightedSum), 6000],
    ["grad", nd.grad(weightedSum), 3000],
    ["both", nd.compile(nd.grad(weightedSum)), 3000],
  ])("keeps its values under %s", (_, f, expected) => {
    expect(nd.scope(() => f(nd.array(2)).item())).toBe(expected);
  });
});
