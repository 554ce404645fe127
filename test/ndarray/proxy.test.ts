import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { expectIdentical, make, recipes } from "../io/support.js";
import { ndError, scoped } from "../support/helpers.js";

const throughJson = (value) => JSON.parse(JSON.stringify(value));

test.each(
  Object.entries({
    nothing: (proxy) => proxy,
    structuredClone: (proxy) => structuredClone(proxy),
    "a transfer": (proxy) => structuredClone(proxy, { transfer: [proxy.data.buffer] }),
    JSON: throughJson,
  }),
)("a proxy keeps every bit through %s", (_, carry) => {
  const holds = (recipe) => expectIdentical(nd.fromProxy(carry(nd.toProxy(make(recipe)))), make(recipe));
  fc.assert(fc.property(recipes, scoped(holds)));
});

test(
  "a view is compacted in its own ordering, and copied",
  scoped(() => {
    const a = nd.array(
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      { dtype: "int16" },
    );
    const proxy = nd.toProxy(a.slice(":", "::2").transpose());
    a.set([0, 0], 9);
    expect(proxy).toEqual({ shape: [2, 2], length: 4, ordering: "f", dtype: "int16", data: Int16Array.of(1, 3, 4, 6) });
  }),
);

test(
  "version 1 of the JSON form never changes",
  scoped(() => {
    const json = '{"version":1,"shape":[3],"length":3,"ordering":"c","dtype":"float32","data":"AACAPwAAAIAAAID/"}';
    expect(nd.fromProxy(JSON.parse(json)).toArray()).toEqual([1, -0, -Infinity]);
    expect(JSON.stringify(nd.toProxy(nd.array(Float32Array.of(1, -0, -Infinity))))).toBe(json);
  }),
);

test(
  "JSON of more than one piece of Base64",
  scoped(() => {
    const a = nd.array(Uint8Array.from({ length: 100_001 }, (_, index) => index * 7));
    expectIdentical(nd.fromProxy(throughJson(nd.toProxy(a))), a);
  }),
);

test(
  "what may have lost something is refused",
  scoped(() => {
    const proxy = nd.toProxy(nd.array([Number.NaN, -0]));
    const json = throughJson(proxy);
    for (const [value, code, message] of [
      [throughJson(structuredClone(proxy)), "format", /loses NaN and -0/],
      [{ ...proxy, data: [null, 0] }, "format", /Float64Array/],
      [{ ...proxy, data: new Float32Array(4) }, "format", /must be a Float64Array/],
      [{ ...proxy, length: 3 }, "format", /length is 3/],
      [{ ...proxy, shape: [2 ** 40], length: 2 ** 40 }, "format", /data has 2/],
      [{ ...proxy, shape: [-2] }, "shape", /-2/],
      [{ ...proxy, ordering: "k" }, "argument", /ordering/],
      [{ ...proxy, dtype: "float128" }, "dtype", /float128/],
      [{ ...proxy, dtype: "bool", data: Uint8Array.of(0, 2) }, "format", /only 0 and 1/],
      [{ ...json, version: 2 }, "unsupported", /version 2/],
      [{ ...json, data: json.data.slice(4) }, "format", /data has/],
      [{ ...json, data: `!${json.data.slice(1)}` }, "format", /Base64/],
      [JSON.stringify(proxy), "argument", /parsed JSON/],
    ]) {
      expect(() => nd.fromProxy(value)).toThrow(ndError(code, message));
    }
    structuredClone(proxy, { transfer: [proxy.data.buffer] });
    expect(() => nd.fromProxy(proxy)).toThrow(ndError("format", /transferred/));
    expect(() => JSON.stringify(proxy)).toThrow(ndError("argument", /transferred/));
  }),
);
