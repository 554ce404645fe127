import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";
import { bytes, listsOf, safetensorsFile, streamOf } from "./support.js";

const tensor = (dtype, shape, start, end) => ({ dtype, shape, data_offsets: [start, end] });

test("bfloat16 is widened, and a dtype that is not held hides nothing", async () => {
  const header = { b: tensor("BF16", [3], 1, 7), small: tensor("F8_E4M3", [1], 0, 1), __metadata__: { by: "me" } };
  const file = safetensorsFile(header, "?", Uint16Array.of(0x3fc0, 0x8000, 0xff80));
  for (const source of [file, streamOf(file)]) {
    using arrays = await nd.loadAll(source);
    expect(arrays.get("b").toTypedArray()).toEqual(Float32Array.of(1.5, -0, -Infinity));
    expect(arrays.skipped.get("small")).toMatch(/F8_E4M3/);
    expect(arrays.metadata).toEqual({ by: "me" });
  }
});

test(
  "every tensor that is written is aligned",
  scoped(() => {
    const named = { a: nd.zeros(3, { dtype: "uint8" }), b: nd.zeros(1, { dtype: "float32" }), c: nd.zeros(1) };
    const file = bytes(nd.encodeAll(named, { format: "safetensors" }));
    const start = 8 + file.readUInt32LE();
    expect(start % 8).toBe(0);
    expect(JSON.parse(file.subarray(8, start))).toEqual({
      a: tensor("U8", [3], 12, 15),
      b: tensor("F32", [1], 8, 12),
      c: tensor("F64", [1], 0, 8),
    });
  }),
);

test.each([0x0280, 0x8b1f])(
  "a header of %i bytes is not taken for a pickle or for gzip",
  scoped((length) => {
    const file = safetensorsFile(JSON.stringify({ a: tensor("U8", [], 0, 1) }).padEnd(length), [7]);
    expect(listsOf(nd.decodeAll(file))).toEqual({ a: 7 });
  }),
);

test.each([
  [
    safetensorsFile({ a: tensor("U8", [1], 0, 1), b: tensor("U8", [1], 0, 1) }, "x"),
    "format",
    /"b" to start at offset 1/,
  ],
  [safetensorsFile({ a: tensor("U8", [1], 1, 2) }, "xx"), "format", /start at offset 0, not 1/],
  [safetensorsFile({ a: tensor("F32", [2], 0, 4) }, "xxxx"), "format", /span 8 bytes, not 4/],
  [safetensorsFile({ a: tensor("U8", [3e9], 0, 3e9) }, "x"), "format", /safetensors file.*3000000000 bytes/],
  [safetensorsFile({ a: tensor("U8", [1], 0, 1) }, "xx"), "format", /expected the end/],
  [safetensorsFile({ a: null }), "format", /"a" to have a dtype/],
  [safetensorsFile({ __metadata__: { a: 1 } }), "format", /only strings/],
  [safetensorsFile("{nonsense"), "format", /JSON/],
  [bytes("\0\0\0\x7f\0\0\0\0{"), "limit", /header of 2 GiB/],
])("bad file %#", (file, code, message) => {
  expect(() => nd.decodeAll(file)).toThrow(ndError(code, message));
});

test("members keep the file's order, even those named by numbers", () => {
  const names = ["weight", "10", "2", 'a":{"', "__proto__"];
  const fields = names.map((name, at) => `${JSON.stringify(name)} : ${JSON.stringify(tensor("U8", [], at, at + 1))}`);
  using read = nd.decodeAll(safetensorsFile(`{"__metadata__":{"1":"}"},${fields}}`, "abcde"));
  using again = nd.decodeAll(nd.encodeAll(read, { format: "safetensors" }));
  for (const arrays of [read, again]) {
    expect([...arrays].map(([name, array]) => [name, array.item()])).toEqual(names.map((name, at) => [name, 97 + at]));
  }
});
