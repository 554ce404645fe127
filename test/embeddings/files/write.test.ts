import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeVectors, loadVectors, saveVectors } from "../../../src/embeddings/index.js";
import { bytes, streamOf } from "../../io/support.js";
import { ndError, seeded, temporaryFolder } from "../../support/helpers.js";
import { runPython } from "../../support/outside.js";
import { read, vectorsOf } from "./support.js";

const FORMATS = ["binary", "text"];

test.each(FORMATS)("%s reads back, and is told from the other", async (format) => {
  const key = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.nat(9).map(String), fc.constant("B64:YQ=="));
  const keys = fc.uniqueArray(
    key.filter((text) => !/[ \n\t\r\0]/.test(text)),
    { maxLength: 6 },
  );
  const tables = fc.tuple(keys, fc.integer({ min: 1, max: 5 })).chain(([list, dim]) => {
    const length = list.length * dim;
    return fc.tuple(
      fc.constant(list),
      fc.array(fc.float(), { minLength: length, maxLength: length }),
      fc.constant(dim),
    );
  });
  await fc.assert(
    fc.asyncProperty(tables, async (table) => {
      using vectors = vectorsOf(...table);
      // A table of a number or two can be both formats at once.
      const back = await read(encodeVectors(vectors, { format }), vectors.matrix.size > 3 ? {} : { format });
      expect([back.keys, back.rows, back.report.warnings]).toEqual([vectors.keys, vectors.matrix.toArray(), []]);
    }),
    { numRuns: 300 },
  );
});

test.for(
  FORMATS.flatMap((format) => [
    [format, 3000, 100],
    [format, 2, 300_000],
  ]),
)("%s of %i × %i crosses pieces", async ([format, count, dim]) => {
  const keys = Array.from({ length: count }, (_, row) => `wörd${row}`);
  using vectors = vectorsOf(keys, Float32Array.from({ length: count * dim }, seeded(1)));
  using back = await loadVectors(streamOf(encodeVectors(vectors, { format }), 99_999));
  expect(back.keys).toEqual(keys);
  expect(bytes(back.matrix.data).equals(bytes(vectors.matrix.data))).toBe(true);
});

test("the bytes are word2vec's", () => {
  using vectors = vectorsOf(["é"], [0.1, -2]);
  expect(bytes(encodeVectors(vectors, { format: "text" })).toString()).toBe("1 2\né 0.1 -2\n");
  expect(bytes(encodeVectors(vectors))).toEqual(bytes("1 2\n\xc3\xa9 ", Float32Array.of(0.1, -2), "\n"));
});

test.each(["new york", "a\n", "", "\ud800", "a\t"])("the key %j is refused, and no file is left", async (key) => {
  const folder = temporaryFolder();
  using vectors = vectorsOf(["a", key], [1, 2]);
  await expect(saveVectors(join(folder, "a.txt"), vectors)).rejects.toThrow(ndError("format", /row 1/));
  await expect(saveVectors(join(folder, "a.csv"), vectors)).rejects.toThrow(ndError("argument", /\.bin/));
  expect(readdirSync(folder)).toEqual([]);
});

test("gensim, both ways", async (context) => {
  const folder = temporaryFolder();
  const keys = ["the", "a\u00a0b", "\u3000", "x\u2028y", "😀", "2010"];
  const random = seeded(1);
  using vectors = vectorsOf(
    keys,
    Array.from({ length: 600 }, () => (random() - 0.5) * 10 ** (random() * 20 - 10)),
  );
  const names = ["a.bin", "a.txt", "a.vec"].map((name) => join(folder, name));
  for (const name of names) await saveVectors(name, vectors);
  const program = `
import json, sys
from gensim.models import KeyedVectors
for name in sys.argv[1:]:
    table = KeyedVectors.load_word2vec_format(name, binary=name.endswith(".bin"))
    table.save_word2vec_format(name + ".gz", binary=name.endswith(".bin"))
    print(json.dumps(dict(keys=table.index_to_key, rows=table.vectors.tolist())))`;
  const expected = { keys, rows: vectors.matrix.toArray() };
  const seen = runPython(context, ["-c", program, ...names])
    .trim()
    .split("\n");
  expect(seen.map((line) => JSON.parse(line))).toEqual(names.map(() => expected));
  for (const name of names) {
    using back = await loadVectors(`${name}.gz`);
    expect({ keys: back.keys, rows: back.matrix.toArray() }).toEqual(expected);
  }
});
