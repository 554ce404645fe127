import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { encodeVectors, loadVectors, train, WordVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { bytes, streamOf } from "../../io/support.js";
import { ndError, seeded, useMemoryLimit } from "../../support/helpers.js";
import { read } from "./support.js";

const ROWS = "a 1 -2.5\nb 0.25 4\n";
const TABLE = {
  keys: ["a", "b"],
  rows: [
    [1, -2.5],
    [0.25, 4],
  ],
};
const binary = (header, end, ...keys) =>
  bytes(header, ...keys.flatMap((key, row) => [key, " ", Float32Array.from(TABLE.rows[row % 2]), end]));

test.each(
  Object.entries({
    nothing: (text) => text,
    "a BOM": (text) => `\ufeff${text}`,
    CRLF: (text) => text.replaceAll("\n", "\r\n"),
    tabs: (text) => text.replaceAll(" ", "\t"),
    padding: (text) =>
      text
        .replaceAll(" ", "  ")
        .replace(/^(?=.)/gm, " ")
        .replaceAll("\n", " \n"),
    "blank lines": (text) => `\n \r\n${text.replaceAll("\n", "\n\n")}\t\n`,
    "no last newline": (text) => text.trimEnd(),
    "other spellings": (text) => text.replace("0.25", "+.25").replace("-2.5", "-25E-1").replace("4", "4."),
  }),
)("text saved with %s reads as clean text does", async (_, change) => {
  for (const header of ["2 2\n", "2 2 9\n", ""]) {
    const expected = { ...TABLE, report: { format: "text", headerCount: header ? 2 : null, warnings: [] } };
    expect(await read(change(header + ROWS))).toMatchObject(expected);
    expect(await read(streamOf(Buffer.from(change(header + ROWS)), 1))).toMatchObject(expected);
  }
});

test.each([
  ["2 1\nhello 1\nmy name 2\n", ["hello", "my name"]],
  ["2 1\nmy name 2\nhello 1\n", ["my name", "hello"]],
  ["new york 1 2\nroute 66 3 4\nweb 2.0 5 6\n. . . 7 8\n", ["new york", "route 66", "web 2.0", ". . ."]],
  [
    "a\u00a0b 1\n\u3000 2\n\ufeffc 3\n__proto__ 4\n\ufffd 5\n\x01 6\n",
    ["a\u00a0b", "\u3000", "\ufeffc", "__proto__", "\ufffd", "\x01"],
  ],
  ["3 2\na 1 2\n 3 4\n  5 6\n", ["a", "", " "]],
  ["2 2\n7 1 2\n8 3 4\n", ["7", "8"]],
  ["2 2\nuser 1 0.1 0.2\nuser 2 0.3 0.4\n", ["user 1", "user 2"]],
  ["a 0 1\nb 0.5 0.5\n", ["a", "b"]],
  ["word 1 2 3\nb 4 5 6\n", ["word", "b"]],
  ["7 2\n8 3\n", ["7", "8"]],
  ["7 1 2\n8 3 4\n", ["7", "8"]],
  ["2 1 0\nB64:bmV3IHlvcms= 1\nB64:! 2\n", ["new york", "B64:!"]],
  ["new_Az92_york 1\n", ["new york"]],
  ["2 1\nB64:YQ== 1\na_Az92_b 2\n", ["B64:YQ==", "a_Az92_b"]],
  ["0 5\n", []],
])("the keys of %j", async (text, keys) => {
  expect(await read(text)).toMatchObject({ keys, report: { invalidUtf8: 0 } });
});

test("a first line that could be a header, and is read as a row, is reported", async () => {
  expect((await read("1 3\na 0.1")).report.warnings).toEqual([expect.stringMatching(/line 1 looks like a header/)]);
});

test("values that are not finite", async () => {
  expect((await read("a nan -inf Infinity NaN 1e99\n")).rows).toEqual([[NaN, -Infinity, Infinity, NaN, Infinity]]);
});

test("what was dropped or repaired is reported", async () => {
  const file = bytes("5 1\na 1\na 2\n\xc3\xa9\xc3 3\nb\xe8 4\nc d 5\n");
  expect(await read(file, { skipInvalid: true })).toEqual({
    keys: ["a", "é\ufffd", "c d"],
    rows: [[1], [3], [5]],
    report: {
      ...{ format: "text", headerCount: 5, rows: 5, duplicates: 1, invalidUtf8: 1, invalidRows: 1, spacedKeys: 1 },
      warnings: [
        expect.stringMatching(/dropped.*: 1, the first being "a" in row 2/),
        expect.stringMatching(/UTF-8.*: 1, .* row 3/),
        expect.stringMatching(/not valid text: 1, .* row 4/),
        expect.stringMatching(/space.*: 1, the first being "c d" in row 5/),
      ],
    },
  });
});

test("keys in another encoding are an error until it is named", async () => {
  for (const keys of [
    ["säde", "söde"],
    ["café", "cafè"],
  ]) {
    const text = `2 2\n${keys[0]} 1 -2.5\n${keys[1]} 0.25 4\n`;
    for (const file of [bytes(text), binary("2 2\n", "", ...keys)]) {
      await expect(read(file)).rejects.toThrow(ndError("format", /row 1, expected a key in UTF-8.*encoding option/));
      expect(await read(file, { encoding: "latin1" })).toMatchObject({ ...TABLE, keys, report: { warnings: [] } });
    }
    const utf16 = streamOf(Buffer.from(`\ufeff${text}`, "utf16le"), 3);
    expect(await read(utf16, { encoding: "utf-16le" })).toMatchObject({ ...TABLE, keys });
  }
});

test("a header that counts too few rows is reported, and not obeyed", async () => {
  for (const file of [`1 2\n${ROWS}`, binary("1 2\n", "\n", "a", "b")]) {
    const report = { warnings: [expect.stringMatching(/found and read: 2,/)] };
    expect(await read(file)).toMatchObject({ ...TABLE, report });
  }
});

test.each([5, 3_000_000_000])("2 rows of a header's %i are an error, unless limit asks for no more", async (count) => {
  for (const file of [`${count} 2\n${ROWS}`, binary(`${count} 2\n`, "\n", "a", "b")]) {
    for (const limit of [undefined, 3]) {
      await expect(read(file, { limit })).rejects.toThrow(ndError("format", /but there are 2.*a limit of 2/));
    }
    expect(await read(file, { limit: 2 })).toMatchObject({ ...TABLE, report: { warnings: [] } });
  }
});

test.each(["", "30000 3\n", "20000 3\n"])("every row of a long table keeps its place under %j", async (header) => {
  const rows = Array.from({ length: 30_000 }, (_, row) => [row, -1 - row, 0.5]);
  expect((await read(header + rows.map((row) => `w${row[0]} ${row.join(" ")}\n`).join(""))).rows).toEqual(rows);
});

test.each(["word 0 1 2", " 0 1 2", "query 0 1 2", "token 1 2 3", "word d0 d1 d2", '"V1" "V2" "V3"', "word x y z"])(
  "the column names %j are skipped, and reported",
  async (names) => {
    expect(await read(`${names}\ncat 0.5 1 2\n"to ""be"" 1.5" 3 4 5`)).toMatchObject({
      keys: ["cat", 'to "be" 1.5'],
      rows: [
        [0.5, 1, 2],
        [3, 4, 5],
      ],
      report: { warnings: [expect.stringMatching(/line 1 is read as the names of the columns/)] },
    });
  },
);

test.each(["", "\n"])("binary keys with spaces in them, and %j after each vector", async (end) => {
  const random = seeded(1);
  const phrases = ["to be", "the cat", "a b", "new york city", "route 66", "très bien", "ab cdefghi"];
  for (const dim of [3, 4, 50]) {
    const keys = Array.from({ length: 3000 }, (_, row) => (row % 3 === 1 ? `${row}${phrases[row % 7]}` : `w${row}`));
    const rows = keys.map(() => Float32Array.from({ length: dim }, () => random() - 0.5));
    const file = bytes(`3000 ${dim}\n`, ...keys.flatMap((key, row) => [Buffer.from(`${key} `), rows[row], end]));
    const found = await read(file);
    expect(found.keys).toEqual(keys);
    expect([found.rows, found.report.spacedKeys]).toEqual([rows.map((row) => [...row]), 1000]);
  }
  expect(await read(binary("3 2\n", end, "cat", "to be", "dog"))).toMatchObject({
    keys: ["cat", "to be", "dog"],
    rows: [...TABLE.rows, TABLE.rows[0]],
  });
});

test("a saved model is named", async () => {
  using model = await train(["a b"], { minCount: 1, dim: 2 });
  await expect(read(model.encode())).rejects.toThrow(ndError("format", /saved model.*loadModel/));
});

test.each(["", "\n"])("binary with %j after each vector", async (end) => {
  const report = { format: "binary", duplicates: 1, rows: 3 };
  expect(await read(binary("3 2\n", end, "a", "b", "a"))).toMatchObject({ ...TABLE, report });
  const awkward = bytes("1 2\na ", "\n \n \n \0\n", end);
  expect((await read(awkward)).rows).toEqual([[awkward.readFloatLE(6), awkward.readFloatLE(10)]]);
});

test("the caller's word on the format is final", async () => {
  expect((await read("1 1\na 1234")).rows).toEqual([[1234]]);
  expect((await read("1 1\na 1234", { format: "binary" })).rows).toEqual([[bytes("1234").readFloatLE()]]);
  await expect(read(binary("1 2\n", "", "a"), { format: "text" })).rejects.toThrow(ndError("format", /text file/));
});

test("limit counts keys, and reads no further than it must", async () => {
  async function* endless() {
    yield bytes("999999999 1\na 1\na 2\nb 3\n");
    for (;;) yield bytes("not a row\n".repeat(9999));
  }
  expect(await read(endless(), { limit: 2 })).toMatchObject({
    keys: ["a", "b"],
    report: { warnings: [expect.stringMatching(/dropped/)] },
  });
  expect(await read(binary("2 2\n", "", "a", "b").subarray(0, -1), { limit: 1 })).toMatchObject({ keys: ["a"] });
  expect(await read(`2 2\n${ROWS}`, { limit: 0 })).toMatchObject({ keys: [], report: { warnings: [] } });
  await expect(read(ROWS, { limit: -1 })).rejects.toThrow(ndError("argument", /limit/));
});

test.each([
  ["2 2\na 1 2\n\nb 3", /text file: at line 4 \(row 2\), expected a key and 2 numbers, but "b" has 1/],
  ["2 2\na 0.1 x.2\nb 0.3 0.4\n", /line 2 .*"x.2" is not a number/],
  ["2 2\na 0,1 0,2\nb 0,3 0,4\n", /"0,1" is not a number/],
  ["a 1 2\nb 0.1 0.2 0.3\n", /line 2.*4 fields, and "b 0.1" is no likely key/],
  ["a 0.5 2\nb 0.5 2 c 0.5 2\n", /line 2.*no likely key/],
  ["2 1\na 1.5 2\nb 3.5 4\n", /every row, expected a key and 1 numbers, but there are more/],
  ["a 0.1 0.2\rb 0.3 0.4\r", /line feed/],
  ["a, 0.1, 0.2\n", /"0.1," is not a number/],
  ["a 0.1 NA 0.2\n", /line 1 .*"NA" is not a number/],
  ["0.5\t0.1\n-0.25\t0.2\n", /bare matrix/],
  ["a,0.1,0.2\n", /word-vector file: at line 1, expected "count dim", or a key and numbers/],
  ["5 100\n", /5 rows that the header announces/],
  ["5 0\na\n", /at least one number/],
  [binary("2 2\n", "\n", "a", "b").subarray(0, -2), /binary file: at byte 14 \(row 2\), expected a key and 8 bytes/],
  [binary("2 1\n", "", "a", "b"), /row 2.*dim may be wrong/],
])("bad file %#", async (file, message) => {
  await expect(read(file)).rejects.toThrow(ndError("format", message));
});

test.each([
  ["", "x"],
  ["a 1\n", "\n"],
  ["1 2\na \0\0\0\0\0\0\0\0", "x"],
])("%j and then %j without end is refused", async (start, filler) => {
  async function* endless() {
    yield bytes(start);
    for (;;) yield Buffer.alloc(1 << 20, filler);
  }
  await expect(read(endless())).rejects.toThrow(ndError("limit", /16 MiB/));
});

test("a dim past the limit is refused", async () => {
  await expect(read("1 99999999999\na 1 2\n")).rejects.toThrow(ndError("limit", /99999999999 numbers/));
  await expect(read(`a${" 1".repeat(8_000_000)}\n`)).rejects.toThrow(ndError("limit", /524288 numbers/));
});

test("gzip and zip", async () => {
  const text = bytes(ROWS);
  for (const file of [
    gzipSync(text),
    zipSync({ "README.md": bytes("hello"), "folder/vectors": text }),
    zipSync({ "syn1.txt": bytes("1 2"), "syn0.txt": text }),
  ]) {
    expect(await read(file)).toMatchObject(TABLE);
  }
  const several = zipSync({ "50d.txt": bytes("z 1"), "100d.txt": text });
  expect(await read(several, { member: "100d.txt" })).toMatchObject(TABLE);
  await expect(read(several)).rejects.toThrow(ndError("argument", /"50d.txt", "100d.txt".*member/));
  await expect(read(several, { member: "x" })).rejects.toThrow(ndError("argument", /no member "x"/));
});

test("DL4J's zip of a stream and a vocabulary", async () => {
  const matrix = nd.scope(() => nd.encode(nd.array(TABLE.rows, { order: "f" }), { format: "nd4j" }));
  const model = (...items) => {
    const VocabList = items.map((item) => ({ VocabItem: JSON.stringify(item) }));
    return zipSync({ "syn0.bin": matrix, "vocabulary.json": bytes(JSON.stringify({ VocabList })) });
  };
  const [a, b] = [
    { word: "a", index: 0 },
    { word: "b", index: 1 },
  ];
  expect(await read(model(b, a))).toMatchObject(TABLE);
  await expect(read(model(a))).rejects.toThrow(ndError("format", /a row for each of the 1 words/));
  await expect(read(model(a, a))).rejects.toThrow(ndError("format", /index 1/));
});

test("a table that is loaded again fits where the last one lay", async () => {
  const keys = [...Array(10_000).keys()];
  const file = nd.scope(() => encodeVectors(WordVectors.from(keys, nd.zeros([keys.length, 250]))));
  useMemoryLimit(16 * 2 ** 20);
  const first = await loadVectors(file);
  using _neighbour = nd.zeros([2 ** 17]);
  first.dispose();
  using second = await loadVectors(file);
  expect(second.size).toBe(keys.length);
});

test.each([true, false])(
  "a table of most of the memory loads among other allocations; header: %s",
  async (hasHeader) => {
    const [count, dim] = [18_350, 256];
    const row = " 1".repeat(dim);
    useMemoryLimit(32 * 2 ** 20);
    const others = [];
    async function* file() {
      if (hasHeader) yield bytes(`${count} ${dim}\n`);
      for (let first = 0; first < count; first += 50) {
        others.push(nd.zeros([384], { dtype: "float32" }));
        yield bytes(Array.from({ length: 50 }, (_, index) => `w${first + index}${row}\n`).join(""));
      }
    }
    using vectors = await loadVectors(file());
    expect(nd.scope(() => nd.sum(vectors.matrix).item())).toBe(count * dim);
    await expect(loadVectors(file())).rejects.toThrow(ndError("out_of_memory", /18350 vectors.*give a limit/));
    for (const other of others) other.dispose();
  },
);
