// `inspect` and `convert`, run in this process.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { beforeEach, expect, test } from "vitest";
import { convertCommand } from "../../src/cli/convert.js";
import { inspectCommand } from "../../src/cli/inspect.js";
import { similarCommand } from "../../src/cli/similar.js";
import { encodeVectors, loadVectors, train } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { fastTextFile } from "../embeddings/fasttext-files.js";
import { bytes, listsOf, safetensorsFile } from "../io/support.js";
import { ndError, temporaryFolder, useMemoryLimit } from "../support/helpers.js";
import { run } from "./support.js";

let folder = "";
const at = (name) => join(folder, name);

beforeEach(() => {
  folder = temporaryFolder();
  nd.scope(() => {
    const matrix = nd.array(
      [
        [0.1, -0, 3, 4],
        [5, 6, 7, 8],
      ],
      { dtype: "float32", order: "f" },
    );
    writeFileSync(at("table.npz"), nd.encodeAll({ matrix, labels: ["cat", "dog"] }));
    const named = { flag: nd.array(true), ids: nd.array([2n ** 60n, 1n]), "\x1b[2J": nd.array([Number.NaN]) };
    writeFileSync(at("model"), nd.encodeAll(named, { format: "safetensors", metadata: { by: "me" } }));
  });
  writeFileSync(at("words.txt"), "3 2\na 1 0.1\na 2 2\nb 3 4\n");
});

const inspect = async (name, ...words) => (await run(inspectCommand, at(name), ...words)).out;
const facts = async (name, ...words) => JSON.parse(await inspect(name, "--json", ...words));
const convert = async (from, to, ...words) => (await run(convertCommand, at(from), at(to), ...words)).err;

test("inspect shows values in row-major order, however they are stored", async () => {
  expect((await inspect("table.npz")).split("\n")).toEqual([
    `${at("table.npz")}: npz, 2 members`,
    "  name    dtype    shape   order  values",
    "  matrix  float32  [2, 4]  f      0.1 -0 3 4 5 6 …",
    '  labels  string   [2]            "cat" "dog"',
    "",
  ]);
});

test("inspect --json loses no value, and a terminal gets no control character", async () => {
  expect(await facts("model")).toEqual({
    format: "safetensors",
    metadata: { by: "me" },
    members: [
      { name: "flag", dtype: "bool", shape: [], order: "c", values: [true] },
      { name: "ids", dtype: "int64", shape: [2], order: "c", values: ["1152921504606846976", 1] },
      { name: "\x1b[2J", dtype: "float64", shape: [1], order: "c", values: ["NaN"] },
    ],
  });
  expect(await inspect("model")).toContain("\\x1b[2J");
  expect((await facts("model", "--member", "ids")).members).toHaveLength(1);
});

test("inspect of word vectors, plain and zipped", async () => {
  expect(await inspect("words.txt")).toMatch(
    /word vectors \(text\), 2 keys, float32 \[2, 2]\n {2}"a" {2}1 0.1\n.*\n {2}warning: rows dropped/,
  );
  writeFileSync(at("words.zip"), zipSync({ words: readFileSync(at("words.txt")) }));
  expect(await facts("words.zip", "--limit", "1")).toMatchObject({
    format: "word-vectors",
    size: 1,
    rows: [{ key: "a", values: [1, 0.1] }],
  });
});

test("inspect needs no memory for an array, yet finds damage anywhere in it", async () => {
  const file = nd.scope(() => nd.encodeAll({ large: nd.zeros(3_000_000) }));
  writeFileSync(at("large.npz"), file);
  writeFileSync(at("damaged.npz"), file.with(20_000_000, 1));
  useMemoryLimit(10_000_000);
  expect(await inspect("large.npz")).toContain("[3000000]");
  await expect(inspect("damaged.npz")).rejects.toThrow(ndError("format", /CRC-32/));
});

test("word vectors survive every format that has keys", async () => {
  expect(await convert("words.txt", "a.bin")).toMatch(/^warning: rows dropped.*\n$/);
  for (const [from, to] of [
    ["a.bin", "a.npz"],
    ["a.npz", "b.bin"],
    ["b.bin", "b.vec"],
  ])
    expect(await convert(from, to)).toBe("");
  expect(readFileSync(at("b.vec"), "utf8")).toBe("2 2\na 1 0.1\nb 3 4\n");
  expect(await nd.loadStrings(at("a.npz"), { name: "keys" })).toEqual(["a", "b"]);
});

test("arrays survive every format, and what cannot go along is named", async () => {
  expect(await convert("table.npz", "a.safetensors")).toMatch(/^warning: "labels" is left out/);
  for (const [from, to] of [
    ["a.safetensors", "a.bin"],
    ["a.bin", "a.npy"],
  ])
    expect(await convert(from, to)).toBe("");
  expect((await facts("a.bin")).format).toBe("nd4j");
  expect((await facts("a.npy")).members[0]).toMatchObject({ shape: [2, 4], values: [0.1, "-0", 3, 4, 5, 6] });
  expect(await convert("model", "b.safetensors")).toBe("");
  expect(readFileSync(at("b.safetensors"))).toEqual(readFileSync(at("model")));
  expect(await convert("model", "ids", "--member", "ids", "--format", "npz", "--compress")).toMatch(
    /metadata is left out/,
  );
  using arrays = await nd.loadAll(at("ids"));
  expect(listsOf(arrays)).toEqual({ ids: [2n ** 60n, 1n] });
});

test.each([
  [["model", "out.npy"], "argument", /one array; choose one of \["flag", "ids".*--member/],
  [["model", "out.txt"], "argument", /one list of strings/],
  [["model", "out.xlsx"], "argument", /--format/],
  [["model", "out.npz", "--member", "x"], "argument", /no member "x"/],
  [["model", "out.npz", "--limit", "1"], "argument", /--limit is for word vectors/],
  [["words.txt", "out.vec", "--compress"], "argument", /--compress/],
  [["float8", "out.npz"], "unsupported", /nothing/],
  [["junk", "out.npz"], "format", /file of arrays or of word vectors/],
  [["missing", "out.npz"], "io", /no such file/],
])("convert %j is refused, and writes nothing", async (words, code, message) => {
  writeFileSync(at("junk"), bytes("\x01\x02junk"));
  writeFileSync(at("float8"), safetensorsFile({ a: { dtype: "F8_E5M2", shape: [], data_offsets: [0, 1] } }, "x"));
  await expect(convert(...words)).rejects.toThrow(ndError(code, message));
  expect(existsSync(at(words[1]))).toBe(false);
});

test("inspect shows a table, which it knows by its name or by its first line", async () => {
  for (const name of ["rain.csv", "rain"]) {
    writeFileSync(at(name), "Rain;;\ncity;mm;id\nOslo;1,5;9007199254740993\nBern;;2\n");
    expect((await inspect(name)).split("\n")).toEqual([
      `${at(name)}: csv, 2 rows, 3 columns`,
      "  name  dtype    values",
      '  city  string   "Oslo" "Bern"',
      "  mm    float64  1.5 NaN",
      "  id    int64    9007199254740993 2",
      "",
    ]);
  }
  writeFileSync(at("commas.txt"), ", 0.5 1\n; 2 3\n");
  expect((await facts("commas.txt")).format).toBe("word-vectors");
  writeFileSync(at("tabs"), "cat\t1\n");
  expect((await facts("tabs", "--delimiter", "tab", "--header", "false")).rows).toBe(1);
  await expect(inspect("model", "--decimal", ",")).rejects.toThrow(ndError("argument", /not CSV/));
  await expect(inspect("rain.csv", "--member", "mm")).rejects.toThrow(ndError("argument", /--columns/));
});

test("a table's units and totals are left out by their flags", async () => {
  writeFileSync(at("sales.csv"), "item,price\n,EUR\ntea,2\njam,3\nTotal,5\n");
  const { members } = await facts("sales.csv", "--skip-after-header", "1", "--skip-footer", "1");
  expect(members[1].values).toEqual([2, 3]);
  await expect(inspect("model", "--skip-footer", "1")).rejects.toThrow(ndError("argument", /--skip-footer is for/));
});

test("convert takes a table to arrays and back", async () => {
  const file = "x,name,y\n1.5,a,2\n3,b,4\n";
  writeFileSync(at("in.csv"), file);
  expect(await convert("in.csv", "columns.npz")).toBe("");
  await convert("columns.npz", "out.csv");
  expect(readFileSync(at("out.csv"), "utf8")).toBe(file);
  expect(await convert("in.csv", "matrix.npy", "--dtype", "float32")).toMatch(/"name" is left out/);
  await convert("matrix.npy", "out.csv");
  expect(readFileSync(at("out.csv"), "utf8")).toBe("1.5,2\n3,4\n");
  await convert("in.csv", "out.csv", "--columns", "y");
  expect(readFileSync(at("out.csv"), "utf8")).toBe("y\n2\n4\n");
  await convert("words.txt", "out.csv");
  expect(readFileSync(at("out.csv"), "utf8")).toBe("keys,vectors.0,vectors.1\na,1,0.1\nb,3,4\n");
});

test.for([
  [
    "a fastText model",
    "model.ftz",
    () => fastTextFile({ isQuantized: true }),
    /\(fasttext\), 4 keys/,
    ["</s>", "the", "king", "größe"],
  ],
  [
    "one in its first format",
    "old.bin",
    () => fastTextFile({ version: 0, model: 2 }),
    /\(fasttext\), 4 keys/,
    ["</s>", "the", "king", "größe"],
  ],
  [
    "a saved table",
    "saved.npz",
    () => readFileSync("test/io/released/vectors-1.npz"),
    /\(npz\), 2 keys/,
    ["new york", ""],
  ],
])("inspect, convert and similar take %s", async ([, name, contents, summary, keys]) => {
  writeFileSync(at(name), contents());
  expect((await run(inspectCommand, at(name))).out).toMatch(summary);
  expect((await run(convertCommand, at(name), at("plain.npz"))).err).toMatch(/counts are left out/);
  using converted = await loadVectors(at("plain.npz"));
  expect(converted.keys).toEqual(keys);
  for (const path of [at(name), at("plain.npz")]) {
    const found = JSON.parse((await run(similarCommand, path, keys[0], "--json")).out);
    expect(found.map(({ key }) => key).sort()).toEqual(keys.slice(1).sort());
  }
  // A command leaves its table to the end of the process.
  nd.shutdown();
});

test("convert writes a model's vectors for word2vec", async () => {
  using model = await train(["a b", "b c"], { minCount: 1, dim: 2 });
  await model.save(at("model.npz"));
  expect((await run(convertCommand, at("model.npz"), at("model.bin"))).err).toMatch(/only the model's vectors/);
  expect(readFileSync(at("model.bin"))).toEqual(Buffer.from(encodeVectors(model.vectors)));
  nd.shutdown();
});
