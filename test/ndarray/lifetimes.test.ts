import { setTimeout as sleep } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { collectGarbage } from "../support/garbage.js";
import { BLOCK_OVERHEAD, ndError } from "../support/helpers.js";

const used = () => nd.memory().usedBytes;

/** Collects garbage until an array that was forgotten here is freed, and a little longer. */
async function runFinalizers() {
  const before = used();
  (() => void nd.zeros([1]))();
  for (let extra = 2; used() > before || extra-- > 0; ) await collectGarbage();
}

const USES = [
  (a) => a.get(0),
  (a) => a.set(0, 1),
  (a) => a.item(),
  (a) => a.data,
  (a) => a.toArray(),
  (a) => a.toTypedArray(),
  (a) => a.slice(":"),
  (a) => a.transpose(),
  (a) => a.reshape([1, 1]),
  (a) => a.copy(),
  (a) => a.astype("int8"),
  (a) => nd.array(a),
  (a) => nd.copyTo(a, 1),
  (a) => nd.scope(() => nd.copyTo(nd.zeros([1]), a)),
];

test.each([
  ["dispose", (a) => a.dispose(), /disposed/],
  ["shutdown", () => nd.shutdown(), /shutdown/],
])("every use after %s throws, and never reaches the array that took its place", (_, end, reason) => {
  nd.shutdown();
  const a = nd.array([1]);
  const { byteOffset } = a.data;
  end(a);
  using successor = nd.array([2]);
  expect(successor.data.byteOffset).toBe(byteOffset);
  for (const use of USES) expect(() => use(a), String(use)).toThrow(ndError("disposed", reason));
  a.dispose();
  using _later = nd.array([3]);
  expect([a.isDisposed, successor.item()]).toEqual([true, 2]);
});

test("memory lasts until an array and all its views are disposed, in any order", () => {
  const base = nd.array([1, 2, 3]);
  const view = base.slice("1:");
  using inner = view.slice("1:");
  for (const array of [base, base, view, view]) array.dispose();
  using _other = nd.array([7, 8, 9]);
  expect(inner.item()).toBe(3);
  expect(() => view.get(0)).toThrow(ndError("disposed"));
});

test("a scope spares what it returns, however wrapped, and nothing else", () => {
  const wrappers = [
    (a) => a,
    (a) => [1, [a]],
    (a) => ({ nested: { a }, nothing: null }),
    (a) => new Map([["a", a]]),
    (a) => new Set([a]),
    ...["new Map([[1, a]])", "new Map([[a, 1]])", "new Set([a])", "[{ a }]"].map((wrapped) =>
      runInNewContext(`(a) => ${wrapped}`),
    ),
    (a) => {
      const cycle = { a };
      return Object.assign(cycle, { cycle });
    },
  ];
  using outside = nd.array([0]);
  for (const wrap of wrappers) {
    const made = [];
    nd.scope(() => {
      nd.scope(() => {
        made.push(nd.array([1, 2]), outside.copy());
        made.push(made[0].slice(1));
        return wrap(made[2]);
      });
      expect([made[0].isDisposed, made[1].isDisposed, made[2].item()]).toEqual([true, true, 2]);
    });
    expect([made[2].isDisposed, outside.isDisposed]).toEqual([true, false]);
  }
});

test("a scope that throws frees everything and passes the error on", () => {
  const body = () => {
    nd.zeros([4]);
    throw new RangeError("mine");
  };
  expect(() => nd.scope(body)).toThrow(RangeError);
  expect(used()).toBe(0);
});

test.each(["async () => zeros([4])", "function* () { yield zeros([4]); }", "async function* () {}"])(
  "a scope refuses %s, from this realm or another",
  (source) => {
    const { zeros } = nd;
    for (const body of [new Function("zeros", `return ${source}`)(zeros), runInNewContext(`(${source})`, { zeros })]) {
      expect(() => nd.scope(body)).toThrow(ndError("argument", /synchronous/));
    }
  },
);

test("a scope refuses to return the data of an array that it frees, and then frees everything", () => {
  const bodies = [
    () => nd.array([1, 2, 3]).data,
    () => ({ kept: nd.zeros([1]), parts: [nd.array([1, 2, 3]).slice("1:").data.subarray(1)] }),
    () => {
      const { buffer, byteOffset } = nd.array([1, 2, 3]).data;
      nd.empty([nd.memory().reservedBytes], { dtype: "uint8" });
      return Buffer.from(buffer, byteOffset, 8);
    },
  ];
  for (const body of bodies) expect(() => nd.scope(body)).toThrow(ndError("disposed", /toTypedArray/));
  expect(used()).toBe(0);
});

test("a scope returns data whose array outlives it", () => {
  using outside = nd.array([1, 2]);
  const { a, parts } = nd.scope(() => {
    const a = nd.array([3]);
    return { a, parts: [a.data, outside.slice("1:").data, nd.array([4]).data.slice()] };
  });
  using _successor = nd.array([9]);
  expect(parts.map(([value]) => value)).toEqual([3, 2, 4]);
  a.dispose();
});

test("a write through the data of a read-only array changes nothing", () => {
  using stash = nd.stash("read-only");
  nd.scope(() => {
    const base = nd.array([1, 2]);
    stash.put("key", base);
    const [peeked, stretched] = [stash.peek("key"), nd.broadcastTo(base, [1, 2])];
    for (const array of [peeked, peeked.slice("1:"), stretched]) array.data.fill(9);
    expect([stash.get("key").toArray(), peeked.toArray(), base.toArray()]).toEqual(Array(3).fill([1, 2]));
    expect(peeked.data).toBe(peeked.data);
    base.set(0, 5);
    expect([...stretched.data]).toEqual([5, 2]);
  });
});

test("the finalizer frees what is forgotten, but not what a view still reaches", async () => {
  const held = (() => {
    for (let count = 0; count < 100; count++) nd.zeros([1000]).slice("1:");
    return { view: nd.array([1, 2]).slice(1) };
  })();
  await runFinalizers();
  expect([used(), held.view.item()]).toEqual([16 + BLOCK_OVERHEAD, 2]);
  held.view = null;
  await runFinalizers();
  expect(used()).toBe(0);
});

test("the finalizer never frees memory whose data was lent", async () => {
  const late = [nd.full([384], 7)];
  await sleep(0);
  const parts = [
    nd.full([384], 7),
    late.pop(),
    nd.full([400], 7).slice("16:"),
    new nd.BufferCache().acquire([384]),
  ].map((array) => array.data.fill(7).subarray(0, 128));
  await runFinalizers();
  nd.scope(() => void Array.from({ length: 20 }, () => nd.full([384], 1)));
  expect(parts.map((part) => part.every((value) => value === 7))).toEqual([true, true, true, true]);
  nd.shutdown();
});

test.each([
  ["dispose", (a) => a.dispose()],
  ["shutdown", () => nd.shutdown()],
])("after %s, the finalizer leaves the array that took the place alone", async (_, end) => {
  nd.shutdown();
  const forgotten = [nd.array([1])];
  await sleep(0);
  end(forgotten.pop());
  using successor = nd.array([2]);
  await runFinalizers();
  expect([used(), successor.item()]).toEqual([16 + BLOCK_OVERHEAD, 2]);
});

test("what is kept outlives every scope, even one that throws, until it is disposed", () => {
  const before = used();
  let kept = null;
  const fail = () => {
    kept = nd.scope(() => nd.keep({ rows: [nd.eye(2).slice(0)], byName: new Map([["b", nd.ones(1)]]) }));
    nd.zeros(9);
    throw new Error("stop");
  };
  expect(() => nd.scope(() => nd.scope(fail))).toThrow("stop");
  const arrays = [kept.rows[0], kept.byName.get("b")];
  expect(arrays.map((a) => a.toArray())).toEqual([[1, 0], [1]]);
  for (const a of arrays) a.dispose();
  expect(used()).toBe(before);
});

test("what is kept under compile and grad has its elements afterwards", () => {
  const kept = [];
  const loss = (x) => {
    kept.push(nd.keep(nd.add(nd.square(x), 1)));
    return nd.sum(x);
  };
  for (const transformed of [nd.compile(loss), nd.grad(loss), nd.compile(nd.grad(loss))]) {
    nd.scope(() => void transformed(nd.array([2, 3])));
    using a = kept.pop();
    expect(a.toArray()).toEqual([5, 10]);
  }
});

test("keep refuses what holds no array to keep", () => {
  const gone = nd.zeros(1);
  gone.dispose();
  expect(() => nd.keep(gone)).toThrow(ndError("disposed", /^keep: /));
  for (const value of [undefined, 1, new Float32Array(1), Promise.resolve()]) {
    expect(() => nd.keep(value)).toThrow(ndError("argument", /^keep: expected an array/));
  }
});
