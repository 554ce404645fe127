import { inspect } from "node:util";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { scoped } from "../support/helpers.js";

test(
  "a small array prints whole and aligned, in the console too",
  scoped(() => {
    const a = nd.array(
      [
        [0.1, -0],
        [NaN, 1e21],
      ],
      { dtype: "float32" },
    );
    expect(String(a)).toBe("array([[  0.1,    -0],\n       [  NaN, 1e+21]], shape=[2, 2], dtype=float32)");
    expect(inspect(a)).toBe(String(a));
    expect(String(nd.array(2n ** 63n))).toBe("array(9223372036854775808, shape=[], dtype=uint64)");
    expect(String(nd.zeros([0, 3], { dtype: "bool" }))).toBe("array([], shape=[0, 3], dtype=bool)");
  }),
);

test(
  "a large array is shortened, whatever its rank, and long rows wrap",
  scoped(() => {
    expect(String(nd.arange(2000).slice("::-1"))).toBe(
      "array([1999, 1998, 1997, ...,    2,    1,    0], shape=[2000], dtype=float64)",
    );
    for (const shape of [[999, 999], Array(7).fill(7), Array(20).fill(2)]) {
      expect(String(nd.zeros(shape, { dtype: "int8" })).length).toBeLessThan(20_000);
    }
    for (const line of String(nd.arange(500)).split("\n").slice(0, -1)) expect(line.length).toBeLessThanOrEqual(80);
  }),
);

test("a disposed array prints without throwing", () => {
  const a = nd.zeros([2]);
  a.dispose();
  expect(inspect({ a })).toContain("array(<disposed>, shape=[2], dtype=float64)");
});

test(
  "JSON.stringify is lossless",
  scoped(() => {
    const a = nd.array([-0, NaN, 0.1]);
    expect(nd.fromProxy(JSON.parse(JSON.stringify(a))).toArray()).toEqual([-0, NaN, 0.1]);
  }),
);
