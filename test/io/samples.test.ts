// Files written by NumPy, ND4J, DL4J, gensim, fastText and word2vec, against their recorded contents.
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadVectors } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { ndError } from "../support/helpers.js";
import { sampleFile } from "../support/outside.js";
import { streamOf } from "./support.js";

const LIST = "../shared/data/formats/expected.json";
const samples = existsSync(LIST) ? JSON.parse(readFileSync(LIST, "utf8")) : { "every sample file": {} };

const REFUSALS = {
  "object array (pickle)": /"\|O".*pickle/,
  "structured dtype": /structured/,
  "string dtype": /holds strings.*loadStrings/,
  "fastText model, not a vector table": /fastText model.*\.vec/,
};

function expectSum(values, expected) {
  if (typeof values[0] === "bigint") expect(values.reduce((a, b) => a + b)).toBe(BigInt(expected));
  else if (expected === "NaN") expect(values.reduce((a, b) => a + b)).toBeNaN();
  else expect(values.reduce((a, b) => a + b, 0)).toBeCloseTo(expected, 8);
}

function expectArray(array, { shape, dtype, order, first, probe, sum }) {
  expect({ shape: array.shape, dtype: array.dtype, order: array.order }).toEqual({ shape, dtype, order });
  const element = dtype.endsWith("int64") ? BigInt : Number;
  const values = [...array.toTypedArray()];
  expect(values.slice(0, 6)).toEqual(first.map(element));
  if (probe) expect(element(array.get(probe.index))).toBe(element(probe.value));
  expectSum(values, sum);
}

async function expectArrays(source, expected) {
  using arrays = await nd.loadAll(source);
  const members = expected.members ?? { arr_0: expected };
  expect([...arrays.keys()].sort()).toEqual(Object.keys(members).sort());
  for (const [name, array] of arrays) expectArray(array, members[name]);
}

async function expectVectors(source, expected) {
  const { format, headerCount, count, dim, index } = expected;
  // Some samples are the first lines of a larger file.
  using vectors = await loadVectors(source, { limit: headerCount > count ? count : undefined });
  const invalidUtf8 = expected.invalidUtf8Rows?.length ?? 0;
  expect(vectors.report).toMatchObject({ format, headerCount, rows: count, duplicates: 0, invalidUtf8 });
  expect(vectors.matrix.shape).toEqual([count, dim]);
  expect([0, index, count - 1].map((row) => vectors.keys[row])).toEqual([
    expected.firstWord,
    expected.word,
    expected.lastWord,
  ]);
  if (expected.words) expect(vectors.keys).toEqual(expected.words);
  const values = [...vectors.matrix.toTypedArray()];
  expect(values.slice(index * dim, index * dim + expected.first.length)).toEqual(expected.first);
  expectSum(values, expected.sum);
}

test.for(Object.entries(samples))("%s", async ([name, expected], context) => {
  const path = sampleFile(context, `formats/${name}`);
  const isVectors = name.startsWith("vectors/");
  for (const source of [path, readFileSync(path), streamOf(readFileSync(path), 997)]) {
    if (expected.descr === "<c8") {
      // The samples' manifest has no values for this one.
      using array = await nd.load(source);
      expect(array.dtype).toBe("complex64");
    } else if (expected.refuse) {
      await expect((isVectors ? loadVectors : nd.load)(source)).rejects.toThrow(
        ndError("unsupported", REFUSALS[expected.refuse]),
      );
    } else {
      await (isVectors ? expectVectors : expectArrays)(source, expected);
    }
  }
});

// The others of this generation are permuted arrays, which ND4J saves as they lie in memory.
test.for([
  "CustomLayerExample_Input_100b6_half.bin",
  "CustomLayerExample_Input_100b6_float.bin",
  "CustomLayerExample_Input_100b6_double.bin",
  "VaeMNISTAnomaly_Output_100b6.bin",
  "SyntheticBidirectionalRNNGraph_Input_100b6.bin",
  "Cnn3dSynthetic_0_W.bin",
  "MLPMoonSD_b1.bin",
  "MLPMoon_1_b.bin",
])("%s is written again byte for byte", (name, context) => {
  const original = readFileSync(sampleFile(context, `formats/nd4j/${name}`));
  using array = nd.decode(original);
  expect(Buffer.from(nd.encode(array, { format: "nd4j" })).toString("hex")).toBe(original.toString("hex"));
});
