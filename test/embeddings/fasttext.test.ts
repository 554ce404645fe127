import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { loadFastText } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { languageIdentifier, runPython } from "../support/outside.js";
import { fastTextFile } from "./fasttext-files.js";

const vectorOf = (vectors, word) => nd.scope(() => vectors.get(word).toArray());

test("vectors and labels are fastText's own, for every loss, quantized or not", { tags: "slow" }, async (context) => {
  const identifier = languageIdentifier(context);
  const { models, shipped } = JSON.parse(
    runPython(context, ["test/oracles/fasttext-models.py", temporaryFolder(), identifier]),
  );
  expect(models).toHaveLength(14);
  for (const { path, first, vectors, labels } of models) {
    using model = await loadFastText(path);
    expect(
      model.vectors.keys.slice(0, 20).map((key) => [key, model.vectors.count(key)]),
      path,
    ).toEqual(first);
    for (const [word, expected] of vectors) {
      expect(vectorOf(model.vectors, word), `${path}: ${word}`).toEqual(
        expected.map((value) => expect.closeTo(value, 5)),
      );
    }
    // fastText adds 1e-5 to each probability on a path, and takes the sigmoid of these two losses from a table.
    const tolerance = /(ova|ns)\.bin$/.test(path) ? 0.008 : 3e-4;
    for (const [text, expected] of labels) {
      const all = model.predict(text, { k: model.labels.length });
      for (const [place, [score, label]] of expected.entries()) {
        const found = all.find(({ key }) => `__label__${key}` === label);
        expect(Math.abs(found.score - score), `${path}: ${text}`).toBeLessThan(tolerance);
        expect(Math.abs(all[place].score - score), `${path}: ${text}`).toBeLessThan(tolerance);
      }
    }
  }

  using languages = await loadFastText(identifier);
  expect(languages.predict("Wo ist der Bahnhof?\nIch weiß es nicht.")).toEqual([
    { key: "de", score: expect.closeTo(1, 1) },
  ]);
  expect(languages.predict("Wo ist der Bahnhof?", { k: 9, threshold: 0.5 })).toHaveLength(1);

  const legacy = join(shipped, "cp852_fasttext.bin");
  await expect(loadFastText(legacy)).rejects.toThrow(ndError("format", /encoding/));
  using czech = await loadFastText(legacy, { encoding: "latin1" });
  expect(czech.vectors.size).toBe(171);
  expect(() => czech.vectors.get("žžž")).toThrow(ndError("unsupported", /only words in ASCII/));
});

test("a model may be gzip, and a limit keeps the n-grams", async () => {
  const file = fastTextFile({ model: 2 });
  using model = await loadFastText(file);
  using limited = await loadFastText(new Blob([gzipSync(file)]).stream(), { limit: 3 });
  const { vectors } = limited;
  expect([vectors.keys, vectors.report.format]).toEqual([["</s>", "the", "king"], "fasttext"]);
  for (const word of ["king", "kings"]) expect(vectorOf(vectors, word)).toEqual(vectorOf(model.vectors, word));
  expect(vectors.similar("kings", { k: 3 })).toHaveLength(3);
  const [king, kings] = ["king", "kings"].map((word) => vectorOf(vectors, word));
  const mean = nd.scope(() => vectors.mean("King, Kings!").toArray());
  expect(mean).toEqual(king.map((value, at) => expect.closeTo((value + kings[at]) / 2, 6)));
  expect(() => model.predict("king")).toThrow(ndError("unsupported", /no labels/));
});

test("a file that is cut short, is newer or is no model is refused", async () => {
  for (const file of [fastTextFile(), fastTextFile({ isQuantized: true })]) {
    for (let length = 4; length < file.length; length += length < 400 ? 1 : 97) {
      await expect(loadFastText(file.subarray(0, length)), `${length}`).rejects.toThrow(ndError("format"));
    }
  }
  await expect(loadFastText(fastTextFile({ version: 13 }))).rejects.toThrow(ndError("unsupported", /version 13/));
  await expect(loadFastText(Buffer.from("1 1\na 0.5\n"))).rejects.toThrow(ndError("format", /loadVectors/));
  await expect(loadFastText(fastTextFile(), { limit: 2 })).rejects.toThrow(ndError("argument", /classifier/));
});
