// Recommendations, weighted queries, counts, and tables in an .npz.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encodeVectors, loadVectors, saveVectors, train, WordVectors } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { ndError, seeded, temporaryFolder } from "../support/helpers.js";
import { sampleFile } from "../support/outside.js";
import { digestOf, MODES, QUICK } from "./corpora.js";

/** Tea comes with sugar, milk or lemon as 6 : 3 : 1, though lemons are by far the commonest item. */
function pairs() {
  const random = seeded(1);
  const withTea = () => ["lemon", "milk", "milk", "milk"][Math.floor(random() * 10)] ?? "sugar";
  return Array.from({ length: 30_000 }, (_, row) => (row % 3 ? [`fish ${row % 4}`, "lemon"] : ["tea", withTea()]));
}

test.for(MODES)(
  "predict gives the chances in the corpus, whatever the negatives and the thinning: %j",
  async (mode) => {
    for (const settings of [
      { samplingExponent: 0.75, sample: 0 },
      { samplingExponent: 0, sample: 0.02 },
    ]) {
      using model = await train(pairs(), { ...QUICK, ...mode, ...settings, epochs: 6 });
      const found = model.predict(["tea", "never seen"], { k: 3 });
      expect(found.map(({ key }) => key)).toEqual(["sugar", "milk", "lemon"]);
      for (const [place, chance] of [0.6, 0.3, 0.1].entries())
        expect(Math.abs(found[place].score - chance)).toBeLessThan(0.07);
    }
  },
);

test("predict leaves out its context and what the filter refuses, and needs a known key", async () => {
  using model = await train(pairs().slice(0, 900), QUICK);
  const keysOf = (...given) =>
    model
      .predict(...given)
      .map(({ key }) => key)
      .sort();
  expect(keysOf(new Set(["tea", "milk"]), { filter: (key) => !key.startsWith("fish") })).toEqual(["lemon", "sugar"]);
  expect([keysOf("tea").length, keysOf("tea", { filter: () => false }), keysOf("tea", { k: 0 })]).toEqual([7, [], []]);
  expect(() => model.predict(["coffee"])).toThrow(ndError("index", /knows none of/));
  expect([model.vectors.count("tea"), model.vectors.count("coffee")]).toEqual([300, 0]);
});

test("on real baskets, predict finds a hidden item more often than the best sellers do", async (context) => {
  const text = readFileSync(sampleFile(context, "baskets/groceries.csv"), "utf8");
  const baskets = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  using model = await train(
    baskets.filter((_, place) => place % 5 > 0),
    { window: "all", deterministic: true, dim: 32, epochs: 20, sample: 0 },
  );
  const found = { model: 0, sales: 0 };
  for (const basket of baskets.filter((items, place) => place % effort(15, 5) === 0 && items.length > 1)) {
    for (const hidden of basket) {
      const cart = basket.filter((item) => item !== hidden && model.vectors.has(item));
      if (cart.length === 0) continue;
      found.model += model.predict(cart).some(({ key }) => key === hidden);
      found.sales += model.vectors.keys
        .filter((key) => !cart.includes(key))
        .slice(0, 10)
        .includes(hidden);
    }
  }
  expect(found.model).toBeGreaterThan(found.sales);
});

const tableOf = (keys, rows) => nd.scope(() => WordVectors.from(keys, nd.array(rows)));

test("a term's weight scales its direction", () => {
  using table = tableOf(
    ["x", "y", "mostly x", "mostly y", 7],
    [
      [5, 0],
      [0, 1],
      [3, 1],
      [1, 3],
      [3, -1],
    ],
  );
  const best = (query) => table.similar(query, { k: 1 })[0];
  expect(best({ positive: [["x", 3], "y"] })).toEqual({ key: "mostly x", score: expect.closeTo(1, 6) });
  expect(best({ positive: ["x", [[0, 9], 3]] })).toEqual({ key: "mostly y", score: expect.closeTo(1, 6) });
  expect(best({ positive: ["x"], negative: [["y", 1 / 3]] })).toEqual({ key: "7", score: expect.closeTo(1, 6) });
  for (const weight of [Number.NaN, 1e39])
    expect(() => best({ positive: [["x", weight]] })).toThrow(ndError("argument", /weight/));
  expect(() => table.count("x")).toThrow(ndError("unsupported", /no counts/));
});

test("an .npz keeps any keys, and a model's counts", async () => {
  const keys = ["", "new york", "a\nb", "nul\0", "\ud800", "__proto__", "k".repeat(70_000)];
  using table = tableOf(
    keys,
    keys.map((_, row) => [row, Number.NaN]),
  );
  const path = join(temporaryFolder(), "table.npz");
  await saveVectors(path, table);
  using loaded = await loadVectors(path);
  expect([digestOf(loaded), loaded.report.format]).toEqual([digestOf(table), "npz"]);

  using model = await train(pairs().slice(0, 90), QUICK);
  using first = await loadVectors(encodeVectors(model.vectors, { format: "npz" }), { limit: 2 });
  expect(first.keys.map((key) => [key, first.count(key)])).toEqual(
    model.vectors.keys.slice(0, 2).map((key) => [key, model.vectors.count(key)]),
  );
});

test("version 1 of a saved table is read, and so are keys and vectors as NumPy saves them", async () => {
  using kept = await loadVectors(readFileSync("test/io/released/vectors-1.npz"));
  expect([kept.keys, kept.matrix.toArray(), kept.count("new york")]).toEqual([
    ["new york", ""],
    [
      [1, 2],
      [3, 4],
    ],
    7,
  ]);

  const fileOf = (keys) =>
    nd.scope(() =>
      nd.encodeAll({
        keys: keys(),
        vectors: nd.array(
          [
            [1, 2],
            [3, 4],
          ],
          { order: "f" },
        ),
      }),
    );
  for (const keys of [() => ["5", "6"], () => nd.array([5n, 6n])]) {
    using loaded = await loadVectors(fileOf(keys));
    expect([loaded.keys, loaded.matrix.toArray()]).toEqual([
      ["5", "6"],
      [
        [1, 2],
        [3, 4],
      ],
    ]);
  }
  await expect(loadVectors(fileOf(() => ["a", "a"]))).rejects.toThrow(ndError("format", /"a" has more than one row/));
  await expect(loadVectors(fileOf(() => ["a"]))).rejects.toThrow(ndError("format", /a row for each of 1 keys/));
});
