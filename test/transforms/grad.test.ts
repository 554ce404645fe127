import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { expectGradients } from "../support/gradients.js";
import { ndError, randomArray, scoped, seeded } from "../support/helpers.js";

const squares = (x) => nd.sum(nd.square(x));
const lost = ndError("argument", /stopGradient/);

test(
  "a gradient has the form of its argument, and each array its shape and dtype",
  scoped(() => {
    const parameters = { w: nd.array([[1, 2]], { dtype: "float32" }), more: [nd.array(3), nd.array([4, 5])] };
    const { w, more } = nd.grad(({ w, more: [b] }, by) => nd.sum(nd.multiply(nd.multiply(w, b), by)))(parameters, 2);
    expect([w.dtype, w.toArray(), more[0].toArray(), more[1].toArray()]).toEqual(["float32", [[6, 6]], 6, [0, 0]]);
  }),
);

test(
  "gradients are arrays of their own, even where they are equal or the arguments are one array",
  scoped(() => {
    const x = nd.array([1, 2]);
    const [a, b] = nd.grad((p, q) => squares(nd.add(p, q)), { argnums: [0, 1] })(x, x);
    nd.copyTo(a, 0);
    expect([b.toArray(), x.toArray(), a.isView, b.isView]).toEqual([[4, 8], [1, 2], false, false]);
  }),
);

test("valueAndGrad gives the value and passes aux through", () => {
  using x = nd.array([1, 2]);
  const { value, grad, aux } = nd.valueAndGrad((_, y) => [squares(y), { twice: nd.add(y, y) }], {
    argnums: 1,
    hasAux: true,
  })("other", x);
  expect([value.item(), grad.toArray(), aux.twice.toArray()]).toEqual([5, [2, 4], [2, 4]]);
  for (const array of [value, grad, aux.twice]) array.dispose();
});

test(
  "gradients nest, and an inner one does not confuse its variable with the outer one's",
  scoped(() => {
    const third = nd.grad(nd.grad(nd.grad((x) => nd.power(x, 5))));
    expect(third(nd.array(2)).item()).toBe(240);
    const confusable = (x) => nd.multiply(x, nd.grad((y) => nd.add(x, y))(x));
    expect(nd.grad(confusable)(nd.array(3)).item()).toBe(1);
  }),
);

test(
  "grad and compile go round each other",
  scoped(() => {
    const f = (x) => squares(nd.sin(x));
    const x = nd.array([0.5, 1]);
    const expected = nd.grad(f)(x).toArray();
    for (const each of [nd.grad(nd.compile(f)), nd.compile(nd.grad(f)), nd.compile(nd.grad(nd.compile(f)))]) {
      expect(each(x).toArray()).toEqual(expected);
    }
  }),
);

test.each([
  ["slice", (a) => [a.slice("::-1", 1), a.slice(null, "1:", "...", "::2"), a.slice("0:0")]],
  ["transpose", (a) => [a.transpose(), a.transpose([1, 2, 0])]],
  ["reshape", (a) => [a.reshape(4, -1), a.transpose().reshape(-1), a.slice(":", "::2").reshape(2, -1, 2)]],
  ["a broadcast slice", (a) => nd.broadcastTo(a.slice(0, ":", ":1"), [2, 3, 5])],
  ["copy", (a) => [a.copy({ order: "f" }), nd.array(a, { shape: [6, 4] }), ...a]],
])(
  "%s has a gradient",
  scoped((_, view) => {
    expectGradients((a) => view(nd.sin(a)), [randomArray(seeded(1), [2, 3, 4])]);
  }),
);

test(
  "what would lose a gradient is an error that names stopGradient",
  scoped(() => {
    const [x, plain] = [nd.array([1, 2]), nd.zeros([2])];
    const mistakes = [
      (a) => a.data,
      (a) => a.get(0),
      (a) => nd.sum(a).item(),
      (a) => Number(nd.sum(a)),
      (a) => a.toArray(),
      (a) => JSON.stringify(a),
      (a) => nd.encode(a),
      (a) => a.set(0, 1),
      (a) => nd.copyTo(nd.exp(a).slice(0), 0),
      (a) => nd.add(a, 1, { out: plain }),
      (a) => nd.copyTo(plain, a),
      () => nd.add(x, 1, { out: x }),
    ];
    for (const mistake of mistakes)
      expect(() => nd.grad((a) => [mistake(a), squares(a)][1])(x), String(mistake)).toThrow(lost);
    expect([x.toArray(), plain.toArray()]).toEqual([
      [1, 2],
      [0, 0],
    ]);
  }),
);

test(
  "printing, comparing and stopGradient are fine",
  scoped(() => {
    const f = (a) => {
      expect([String(a), nd.less(a, 2).toArray(), nd.stopGradient(a).toArray()]).toEqual([
        expect.stringContaining("[1, 2]"),
        [true, false],
        [1, 2],
      ]);
      return nd.sum(nd.multiply(a, nd.stopGradient(a)));
    };
    expect(
      nd
        .grad(f)(nd.array([1, 2]))
        .toArray(),
    ).toEqual([1, 2]);
  }),
);

test.each([
  ["an op", (w) => () => nd.copyTo(w, 0)],
  ["set", (w) => () => w.set(0, 0)],
  [
    "data lent earlier",
    ({ data }) =>
      () =>
        data.fill(0),
  ],
  ["dispose", (w) => () => w.dispose()],
])(
  "an operand that %s changes after its use counts as it was",
  scoped((_, changerOf) => {
    for (const wrap of [(f) => f, nd.compile]) {
      const w = nd.array([3, 4]);
      const change = changerOf(w);
      const f = (x) => [nd.sum(nd.multiply(x, w)), change()][0];
      expect(wrap(nd.grad(f))(nd.array([1, 1])).toArray()).toEqual([3, 4]);
    }
  }),
);

test("vjp pulls back as often as asked, whatever has changed since", () => {
  using x = nd.array([1, 2]);
  using w = nd.array([3, 4]);
  using result = nd.vjp((a, b) => ({ y: nd.multiply(nd.square(a), w), b }), x, w);
  nd.scope(() => {
    for (const array of [x, w, result.value.y]) nd.copyTo(array, 0);
    for (const scale of [1, 2]) {
      const [byX, byW] = result.pullback({ y: nd.full([2], scale), b: nd.array([7, 8]) });
      expect([byX.toArray(), byW.toArray()]).toEqual([
        [6 * scale, 16 * scale],
        [7, 8],
      ]);
    }
    expect(() => result.pullback({ y: x })).toThrow(ndError("shape", /value's form/));
  });
  for (const array of Object.values(result.value)) array.dispose();
});

test(
  "mistakes are named",
  scoped(() => {
    const x = nd.array([1, 2]);
    expect(() => nd.grad(nd.exp)(x)).toThrow(ndError("shape", /one element.*vjp/));
    expect(() => nd.grad(() => 1)(x)).toThrow(ndError("argument", /must return an array/));
    expect(() => nd.grad(squares)({ a: [x.astype("int8")] })).toThrow(
      ndError("dtype", /argument 0\.a\[0\] must be floats/),
    );
    expect(() => nd.grad(squares)(2)).toThrow(ndError("argument", /array\(\)/));
    expect(() => nd.grad(squares, { argnums: 1 })(x)).toThrow(ndError("argument", /argument 1/));
    expect(() => nd.grad(squares, { argnums: [0, 0] })).toThrow(ndError("argument", /once each/));
    expect(() => nd.valueAndGrad(squares, { hasAux: true })(x)).toThrow(ndError("argument", /\[value, aux\]/));
  }),
);

test(
  "a loop over the rows of an array writes its gradient once, and not once for each row",
  scoped(() => {
    const f = (x) => Array.from(x, squares).reduce((a, b) => nd.add(a, b));
    const x = nd.ones([50, 1000]);
    expect(nd.all(nd.equal(nd.grad(f)(x), 2)).item()).toBe(true);
    expect(
      nd
        .compile(nd.grad(f))
        .explain(x)
        .match(/float64 \[50, 1000\]/g),
    ).toHaveLength(1);
  }),
);

test("a scope frees the result of vjp, with all that it has saved", () => {
  const before = nd.memory().usedBytes;
  const made = [];
  nd.scope(() => void made.push(nd.vjp((a) => nd.square(a), nd.array([1, 2]))));
  expect(nd.memory().usedBytes).toBe(before);
  expect(() => made[0].pullback(made[0].value)).toThrow(ndError("disposed", /vjp/));
});

test(
  "vjp tells a key with a dot from a nested one",
  scoped(() => {
    const formOf = (flat, nested) => ({ "a.b": flat, a: { b: nested } });
    const { pullback } = nd.vjp((x) => formOf(nd.multiply(x, 2), nd.multiply(x, 10)), nd.array(1));
    expect(pullback(formOf(nd.array(1), nd.array(3)))[0].item()).toBe(32);
  }),
);

test(
  "vjp is not misled by a later change to an intermediate that was kept",
  scoped(() => {
    const kept = [];
    const f = (x) => {
      kept.push(nd.keep(nd.exp(x)));
      return nd.square(kept[0]);
    };
    const { pullback } = nd.vjp(f, nd.array(0));
    using intermediate = kept[0];
    intermediate.set([], 9);
    expect(pullback(nd.array(1))[0].item()).toBe(2);
  }),
);

test.each([
  ["set", (x) => x.set(0, 100)],
  ["data", (x) => x.data.fill(100)],
])("a gradient is of the values that were read, though %s then changes the argument", (_, change) =>
  scoped(() => {
    const x = nd.array([1, 2, 3]);
    const gradient = nd.grad((a) => {
      const total = squares(a);
      change(x);
      return total;
    })(x);
    expect(gradient.toArray()).toEqual([2, 4, 6]);
  })(),
);

test.each([
  ["take", (a) => nd.take(a, nd.zeros([5000], { dtype: "int32" }))],
  ["takeAlongAxis", (a) => nd.takeAlongAxis(a, nd.zeros([5000], { dtype: "int32" }), { axis: 0 })],
  ["pad", (a) => nd.pad(a, [[0, 4999]], { mode: "edge" })],
  ["repeat", (a) => nd.repeat(a, 5000)],
  ["tile", (a) => nd.tile(a, [5000])],
])("a float16 gradient keeps growing where %s uses an element thousands of times", (_, spread) =>
  scoped(() => {
    expect(
      nd
        .grad((a) => nd.sum(spread(a)))(nd.ones([1], { dtype: "float16" }))
        .toArray(),
    ).toEqual([5000]);
  })(),
);
