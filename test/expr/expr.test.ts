import { expect, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";

const { expr } = nd;
const written = (text) => expr(Object.assign([text], { raw: [text] }));

test("it runs as one loop, has a gradient, and frees its temporaries", () => {
  using x = nd.array([1, 2, 3]);
  const f = (a) => expr`sum((${a} * 2 - 1) ** 2)`;
  expect(nd.compile(f).explain(x)).toMatch(/^4 ops in 1 kernel/);
  using slopes = nd.grad(f)(x);
  expect(slopes.toArray()).toEqual([4, 12, 20]);
});

test(
  "a template is parsed once, and takes new values each time",
  scoped(() => {
    const parsing = vi.spyOn(Map.prototype, "set");
    const sources = () => parsing.mock.calls.filter(([, hole]) => hole?.end !== undefined).length;
    const results = [1, 2, 3].map((by) => expr`${[1, 2]} * ${by}`.toArray());
    const holes = sources();
    parsing.mockRestore();
    expect([results, holes]).toEqual([
      [
        [1, 2],
        [2, 4],
        [3, 6],
      ],
      2,
    ]);
  }),
);

test(
  "a value that is put in is an operand, and never text",
  scoped(() => {
    const x = nd.array([1, 2, 3]);
    expect(() => expr`${x} + ${"1"}`).toThrow(ndError("argument", /"1"/));
    expect(() => expr`${x}[${"::-1"}]`).toThrow(ndError("index"));
    expect(() => expr`${"sum"}(${x})`).toThrow(ndError("argument", /name can be called/));
    expect(() => expr`${x}.astype("${"int8"}")`).toThrow(ndError("argument"));
    expect(() => expr`${x}.constructor`).toThrow(ndError("argument", /no "constructor"/));
    expect(expr`${x}.astype(${"int8"})[${1}:]`.dtype).toBe("int8");
    expect(expr`${x}[${[2, 0]}]`.toArray()).toEqual([3, 1]);
  }),
);

test(
  "a JavaScript number may be a float, so it is not wrapped silently, while a written int is one",
  scoped(() => {
    const pixels = nd.array([100], { dtype: "uint8" });
    expect([expr`${pixels} - 127.0`.item(), expr`${pixels} - 127`.item()]).toEqual([-27, 229]);
    expect(() => expr`${pixels} - ${127}`).toThrow(ndError("dtype", /astype/));
  }),
);

test(
  "comparisons chain, and a result may be a number, a tuple or an object of arrays",
  scoped(() => {
    const x = nd.array([0, 1, 2, 3]);
    expect(expr`0 < ${x} <= 2`.toArray()).toEqual([false, true, true, false]);
    expect([expr`1 + 2`.item(), expr`1 / 2`.item(), expr`[1, 2.0]`.toArray()]).toEqual([3n, 0.5, [1, 2]]);
    expect(expr`min(${x}), max(${x})`.map((a) => a.item())).toEqual([0, 3]);
    expect([expr`topk(${x}, 1)`.values.item(), expr`np.linalg.svd(eye(2)).s`.toArray()]).toEqual([3, [1, 1]]);
    expr`${x}`.dispose();
    expect(x.isDisposed).toBe(false);
  }),
);

test(
  "a mistake is pointed at, whether of grammar or of shapes",
  scoped(() => {
    const [a, b] = [nd.zeros([2]), nd.zeros([3])];
    const pointed = (text) => text.replaceAll("#", "$");
    expect(() => expr`exp(${a}) + ${b} * 2`).toThrow(
      pointed("expr: add: shapes [2] and [3] do not broadcast, at column 11\n  exp(#{…}) + #{…} * 2\n            ^"),
    );
    expect(
      () => expr`(${a}
    + * 2)`,
    ).toThrow('expr: expected an operand, got "*", at line 2, column 7\n      + * 2)\n        ^');
  }),
);

test.each([
  ["", "argument", /expected an expression/],
  ["(1 + 2", "argument", /"\)", got the end, at column 7/],
  ["1 2", "argument", /expected an operator.*column 3/],
  ["1 ? 2", "argument", /"\?" cannot start/],
  ["x + 1", "argument", /"x" is not known.*\$\{x\}/],
  ["1 and 2", "argument", /write &/],
  ["not 1", "argument", /write ~/],
  ["sum", "argument", /call it/],
  ["sum([1], axis=0, axis=0)", "argument", /twice/],
  ["sum(axis=0, [1])", "argument", /without a name/],
  ["sum([1], axes=0)", "argument", /unknown option "axes"/],
  ["ones(2)[1.0]", "index", /index is an integer/],
  ["ones(2)[:1.0]", "argument", /bound must be an integer/],
  ["ones((2, 2))[[0], [2]]", "index", /index 2 is out of range/],
  ["ones(2)[[True]]", "shape", /mask of shape \[1\]/],
  ["[1, 2] * 2", "argument", /repeats a list/],
  ["2 * ones(2).shape", "argument", /repeats a list/],
  ["ones(2).shape == (2,)", "argument", /compares lists as wholes/],
  ["1 // 0", "argument", /divided by zero/],
  ["9 ** 9 ** 9", "limit", /4096 bits/],
  ["2 ** 4000 * 2 ** 4000 // 2 ** 4000", "limit", /4096 bits/],
  ["9".repeat(1234), "limit", /4096 bits/],
  ["(".repeat(5000), "limit", /nests/],
])("%s is refused", (text, code, message) => {
  expect(() => written(text)).toThrow(ndError(code, message));
});

test(
  "it must be a tag, and a long run of operators needs no deep stack",
  scoped(() => {
    expect(() => expr("1 + 1")).toThrow(ndError("argument", /tag of a template/));
    expect(written(Array(50_000).fill("1").join("+")).item()).toBe(50_000n);
  }),
);
