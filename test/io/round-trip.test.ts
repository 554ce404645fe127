import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { randomArray, scoped, seeded } from "../support/helpers.js";
import { bitsOf, expectIdentical, make, recipes, streamOf } from "./support.js";

const names = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("__proto__", "a/", "a.npy", "7", "\ufeffa", ".DS_Store"),
);
const members = fc.uniqueArray(
  fc.tuple(
    names.filter((name) => !name.includes("\0")),
    recipes,
  ),
  { selector: ([name]) => name, maxLength: 4 },
);

test.each(["npy", "nd4j"])("%s keeps every bit, and the order", (format) => {
  const holds = (recipe) => expectIdentical(nd.decode(nd.encode(make(recipe), { format })), make(recipe));
  fc.assert(fc.property(recipes, scoped(holds)), { numRuns: effort(120, 300) });
});

test.each([{}, { compress: true }, { format: "safetensors" }])("named arrays keep every bit with %o", (options) => {
  const holds = (entries) => {
    const named = new Map(entries.map(([name, recipe]) => [name, make(recipe)]));
    const back = nd.decodeAll(nd.encodeAll(named, options));
    const contents = (map) => new Map([...map].map(([name, array]) => [name, bitsOf(array)]));
    expect(contents(back)).toEqual(contents(named));
    expect([...back.keys()]).toEqual([...named.keys()]);
  };
  fc.assert(fc.property(members, scoped(holds)));
});

test("lists of strings keep every character", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\ud800", "a\0b", "é".repeat(5000)));
  fc.assert(
    fc.property(fc.array(text.filter((one) => !one.endsWith("\0"))), (list) => {
      expect(nd.decodeStrings(nd.encodeStrings(list))).toEqual(list);
      expect(nd.decodeStrings(nd.encodeAll({ list }), { name: "list" })).toEqual(list);
    }),
  );
});

test("a stream gives the same arrays wherever it is cut", async () => {
  const formats = fc.constantFrom("npy", "nd4j", "npz", "safetensors");
  await fc.assert(
    fc.asyncProperty(recipes, formats, fc.integer({ min: 1, max: 200 }), async (recipe, format, step) => {
      using array = make(recipe);
      const file = ["npy", "nd4j"].includes(format)
        ? nd.encode(array, { format })
        : nd.encodeAll({ array }, { format });
      using back = await nd.load(streamOf(file, step));
      expect(bitsOf(back)).toEqual(bitsOf(array));
    }),
  );
});

test.each(["npy", "nd4j"])("a view of many pieces as %s", async (format) => {
  using view = nd.scope(() => randomArray(seeded(1), [2, 1101, 1000], "float32").slice("::-1", "1:", ":999"));
  using back = await nd.load(streamOf(nd.encode(view, { format }), 100_003));
  expect(Buffer.from(back.toTypedArray().buffer).equals(Buffer.from(view.toTypedArray().buffer))).toBe(true);
});
