// Reading CSV, as people and their programs save it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { columnsOf, streamOf } from "./support.js";

const read = async (file, options) => columnsOf(await nd.loadCsv(Buffer.from(file), options));
const repeated = (line, count = 30_000) => `${line}\n`.repeat(count);

const CLEAN = { city: ["Köln", "Oslo, N"], rain: [1234.5, Number.NaN], days: [3, -4] };

test.for([
  ["clean", 'city,rain,days\nKöln,1234.5,3\n"Oslo, N",,-4\n'],
  ["a BOM, CRLF and no last newline", '\ufeffcity,rain,days\r\nKöln,1234.5,3\r\n"Oslo, N",NA,-4'],
  ["carriage returns alone", 'city,rain,days\rKöln,1234.5,3\r"Oslo, N",#N/A,-4\r'],
  ["mixed line ends", 'city,rain,days\r\r\nKöln,1234.5,3\n"Oslo, N",NaN,"-4"\r\n'],
  ["everything quoted", '"city","rain","days"\r\n"Köln","1,234.50","3"\r\n"Oslo, N","","-4"\r\n'],
  ["semicolons and decimal commas", "city;rain;days\nKöln;1.234,5;3\nOslo, N;;\u22124\n"],
  ["semicolons and decimal points", "city;rain;days\nKöln;1234.5;3\nOslo, N;null;-4\n"],
  ["commas and decimal commas", 'city,rain,days\nKöln,"1\u202f234,5",3\n"Oslo, N",,-4\n'],
  ["tabs", "city\train\tdays\nKöln\t1.2345E+03\t+3\nOslo, N\tN/A\t-4\n"],
  ["Excel's hint", "sep=|\ncity|rain|days\nKöln|1234.5|3\nOslo, N||-4\n"],
  ["spaces around names and numbers", 'city, rain , days\nKöln, 1234.5 , 3\n"Oslo, N", , -4\n'],
  ["a space after each comma", 'city, rain, days\nKöln, 1234.5, 3\n"Oslo, N", , -4\n'],
  ["full-width digits and a formula's error", 'city,rain,days\nKöln,１２３４．５,3\n"Oslo, N",#DIV/0!,-4\n'],
  ["empty rows", '\n,,\ncity,rain,days\n\nKöln,1234.5,3\n,,\n \n"Oslo, N",,-4\n,,\n\n'],
  ["a title", 'Rain\ncity,rain,days\nKöln,1234.5,3\n"Oslo, N",,-4\n'],
  ["padded titles", "Rain, by city, 2024;;\nMade:;today;\n;;\ncity;rain;days\nKöln;1234,5;3\nOslo, N;;-4\n"],
  ["comments", '# one, two, three\n# four\ncity,rain,days\nKöln,1234.5,3\n"Oslo, N",,-4\n'],
  ["empty columns beside it", ',city,rain,days,,\n,Köln,1234.5,3,,\n,"Oslo, N",,-4,,\n'],
  ["a delimiter after each row", 'city,rain,days\nKöln,1234.5,3,\n"Oslo, N",,-4,\n'],
])("the same table with %s", async ([, file]) => {
  expect(Object.entries(await read(file))).toEqual(Object.entries(CLEAN));
});

test.for([
  ["no header", "1,2\n3,4\n", { 0: [1, 3], 1: [2, 4] }],
  ["no header, and decimal commas", "1,5;2,5\n3,5;4,5\n", { 0: [1.5, 3.5], 1: [2.5, 4.5] }],
  ["pandas' index and names", ",0,1\n0,5,6\n1,7,8\n", { 0: [0, 1], 0.1: [5, 7], 1: [6, 8] }],
  ["savetxt's header", "# x,y\n1,2\n", { x: [1], y: [2] }],
  ["a name twice", "a,a,a.1\n1,2,3\n", { a: [1], "a.2": [2], "a.1": [3] }],
  ["only a header", "a,b\n", { a: [], b: [] }],
  ["only text", "a,b\nx,NA\n y ,z\n", { a: ["x", " y "], b: ["NA", "z"] }],
  ["one column with decimal commas", "x\n1,5\n2\n", { x: [1.5, 2] }],
  ["one column with a gap, from pandas", 'x\n1\n""\n\n2\n', { x: [1, Number.NaN, 2] }],
  ["lines within a cell", 'a,b\r\n"x\r\ny ""z""",1\r\n', { a: ['x\r\ny "z"'], b: [1] }],
  ["a header longer than the sample", `"${"a\n".repeat(50_000)}z"\n1\n`, { [`${"a\n".repeat(50_000)}z`]: [1] }],
  ["text after a comma and a space", 'n, a\n1, x\n2, "y, z"\n', { n: [1, 2], a: ["x", "y, z"] }],
  ["cells that start as comments do", "#,n\n#fff,1\nred,2\n", { "#": ["#fff", "red"], n: [1, 2] }],
  ["a comment as wide as the table", "# by me, today\na,b\n1,2\n", { a: [1], b: [2] }],
  ["more blank lines than the sample", `${"\n".repeat(100_000)}a,b\n1,2\n`, { a: [1], b: [2] }],
  ["a space after each comma but those before quotes", 'n, a\n1, x\n2,"y, z"\n', { n: [1, 2], a: ["x", "y, z"] }],
  ["a last row that is no sum", "a,b\nx,2\ny,4\nTotal,9\n", { a: ["x", "y", "Total"], b: [2, 4, 9] }],
  ["a spreadsheet's apostrophes", "a,b\n'007,1\n'tis,2\n", { a: ["007", "'tis"], b: [1, 2] }],
  ["ids", "zip,n\n01234,1\n99999,2\n", { zip: ["01234", "99999"], n: [1, 2] }],
  ["what only JavaScript takes for numbers", "a,b,c\n0x10,1_0,0b1\n", { a: ["0x10"], b: ["1_0"], c: ["0b1"] }],
  ["an address", "ip,n\n10.100.200.201,1\n", { ip: ["10.100.200.201"], n: [1] }],
  ["infinities and -0", "a\ninf\n-Infinity\n-0\n.5\n", { a: [Infinity, -Infinity, -0, 0.5] }],
  ["int64", "a\n9007199254740993\n-1\n", { a: [9007199254740993n, -1n] }],
  ["int64 with points", "a\n9007199254740993.0\n9007199254740994.0\n", { a: [9007199254740993n, 9007199254740994n] }],
  ["large whole floats", "a\n9007199254740994.0\n1.0\n", { a: [9007199254740994, 1] }],
  ["uint64", "a\n18446744073709551615\n1\n", { a: [2n ** 64n - 1n, 1n] }],
  [
    "integers that no dtype holds",
    "a,b\n9007199254740993,18446744073709551617\n,1\n",
    { a: ["9007199254740993", ""], b: ["18446744073709551617", "1"] },
  ],
  ["large floats in full", "a\n123456789012345670000\n0.5\n", { a: [1.2345678901234567e20, 0.5] }],
  ["thousands that another cell settles", 'a,b\n"1,234",0.5\n', { a: [1234], b: [0.5] }],
  ["a fraction that another cell settles", "a\tb\n1,234\t0,5\n", { a: [1.234], b: [0.5] }],
])("%s", async ([, file, expected]) => {
  expect(await read(file)).toEqual(expected);
});

test.for([
  ['a,b\nx,"1,234"\n', /"1,234" at line 2.*option decimal/, { decimal: "." }, { a: ["x"], b: [1234] }],
  ["a;b\n\n1;1.234\n", /"1.234" at line 3.*option decimal/, { decimal: "," }, { a: [1], b: [1234] }],
  ["a;b\n1.5;2\n3;4,5\n", /line 2.*line 3.*option decimal/, { decimal: "," }, { a: ["1.5", "3"], b: [2, 4.5] }],
  ["cat,1\ndog,2\n", /line 1.*option header/, { header: false }, { 0: ["cat", "dog"], 1: [1, 2] }],
  ["land,2024\nChad,2\n", /line 1.*option header/, { header: true }, { land: ["Chad"], 2024: [2] }],
  ["0,1\n5,6\n", /line 1.*option header/, { header: true }, { 0: [5], 1: [6] }],
  ["Rain\n1,2,3\n4,5,6\n", /line 1.*option header/, { header: false }, { 0: [1, 4], 1: [2, 5], 2: [3, 6] }],
  ["Rain, daily\n\na,b\n1,2\n", /line 1 or line 3.*option header/, { header: 3 }, { a: [1], b: [2] }],
  ["about 1.5,2.5\n3,4\n", /line 1.*option header/, { header: false }, { 0: ["about 1.5", "3"], 1: [2.5, 4] }],
  ["a,b\n,kg\n1,2\n", /line 2.*option skipAfterHeader/, { skipAfterHeader: 1 }, { a: [1], b: [2] }],
  ["a,b\nx,none\ny,2\n", /line 2.*0 to keep/, { skipAfterHeader: 0 }, { a: ["x", "y"], b: ["none", "2"] }],
  ["Who,What\na,b\n1,2\n", /line 2.*header to 2/, { header: 2 }, { a: [1], b: [2] }],
  ["a,b\n1,2\n3,4.5\n\nTotal,6.5\n\n", /line 5.*option skipFooter/, { skipFooter: 1 }, { a: [1, 3], b: [2, 4.5] }],
  ["a,b\nx,2\ny,4\nsum:,6\n", /line 4.*0 to keep/, { skipFooter: 0 }, { a: ["x", "y", "sum:"], b: [2, 4, 6] }],
  ["a,b\n1,2\n3,4\nSource: me\n", /line 4.*skipFooter/, { skipFooter: 1 }, { a: [1, 3], b: [2, 4] }],
  ["a,b;c\nd,e;f\n", /line 1.*option delimiter/, { delimiter: ";" }, { "a,b": ["d,e"], c: ["f"] }],
  [Buffer.from("a\nb\nK\xf6ln\n", "latin1"), /line 3.*option encoding/, { encoding: "latin1" }, { a: ["b", "Köln"] }],
  [
    Buffer.from("\ufeffa\tb\n1\t2\n", "utf16le"),
    /line 1.*option encoding/,
    { encoding: "utf-16le" },
    { a: [1], b: [2] },
  ],
])("%j is ambiguous until an option settles it", async ([file, message, options, expected]) => {
  await expect(read(file)).rejects.toThrow(ndError("format", message));
  expect(await read(file, options)).toEqual(expected);
});

test.for([
  ["nothing", "\n\n", "format", /is empty/],
  ["a short row", 'a,b\n"x\ny",1\nz\n', "format", /line 4, expected 2 cells, as in line 1, but got 1/],
  ["a long row", "a,b\n1,2\n3,4\n5,6,7\n", "format", /line 4, expected 2 cells/],
  ["a late short row", `a,b\n${repeated('"x\r\ny",1\r')}z`, "format", /line 60002,/],
  ["an open quote", 'a,b\n1,2\n"x,3\n4,5\n', "format", /line 3, a quote opens/],
  ["a stray quote", 'a,b\n1,2\n"x"y",3\n', "format", /line 3, a quoted cell/],
  [
    "an endless row",
    `a,b\n1,2\n"${repeated("x", 2 ** 21 + 2 ** 16)}`,
    "limit",
    /row of over 4194304 characters at line 3/,
  ],
  ["too many columns", "1,".repeat(2 ** 17 + 1), "limit", /over the limit of 131072/],
  ["a spreadsheet", "PK\x03\x04", "unsupported", /save the sheet as CSV/],
  ["a web page", "<!DOCTYPE html>\n<p>a,b", "unsupported", /web page/],
])("%s is refused", async ([, file, code, message]) => {
  await expect(read(file)).rejects.toThrow(ndError(code, message));
});

describe("a column that proves late to be something else", () => {
  const file = Buffer.from(`text;id;mark;same\n${repeated("1.50;1;1.234;é")}x;9007199254740993;0.5;é\n`);
  const path = () => {
    const name = join(temporaryFolder(), "late.csv");
    writeFileSync(name, file);
    return name;
  };
  test.for([
    ["bytes", () => file],
    ["a path", path],
    ["a Blob", () => new Blob([file])],
    ["a Response", () => new Response(file)],
    ["a stream", () => streamOf(file, 1001)],
    ["gzip", () => gzipSync(file)],
  ])("is read again from %s", async ([, source]) => {
    const columns = Object.values(columnsOf(await nd.loadCsv(source())));
    expect(columns.map((cells) => [cells.length, ...new Set(cells)])).toEqual([
      [30_001, "1.50", "x"],
      [30_001, 1n, 9007199254740993n],
      [30_001, 1.234, 0.5],
      [30_001, "é"],
    ]);
  });
});

test("the same rows are left out of a long file in both passes", async () => {
  const file = `a,b\nm,kg\n${repeated("1,2")}x,3\nend\nof it,all\n`;
  const { a, b } = await read(file, { skipAfterHeader: 1, skipFooter: 2 });
  expect([a.length, a[0], a.at(-1), b.length, b[0], b.at(-1)]).toEqual([30_001, "1", "x", 30_001, 2, 3]);
});

test("a column of many pieces keeps every value in its place", async () => {
  const rows = Array.from({ length: 200_000 }, (_, row) => row);
  const file = Buffer.from(`a,b\n${rows.map((row) => `${row},${row}`).join("\n")}`);
  using table = await nd.loadCsv(file, { dtype: { b: "int64" } });
  for (const column of table.values()) expect(column.toTypedArray().join()).toBe(rows.join());
});

test("a decimal of any length is the number that JavaScript makes of it", async () => {
  const decimals = fc.stringMatching(/^-?(0|[1-9]\d{0,14})(\.\d{1,18})?(e-?\d{1,3})?$/);
  // From 2^51 on, these lie exactly between two doubles.
  const ties = fc.integer({ min: 0, max: 1e9 }).map((step) => `${2 ** 51 + step}.${step % 2 ? 25 : 75}`);
  const printed = fc.double({ min: 1e-6, max: 1e6, noNaN: true }).map(String);
  const cells = ["0.5", ...fc.sample(fc.oneof(decimals, ties, printed), 5000)];
  expect(await read(`x\n${cells.join("\n")}`)).toEqual({ x: cells.map(Number) });
  expect(await read(`x;\n${cells.join(";\n").replaceAll(".", ",")};`)).toEqual({ x: cells.map(Number) });
});

test("columns and dtype", async () => {
  const file = Buffer.from("id,n,ok,word\n007,1,True,x\n8,2.0,false,y\n");
  expect(Object.entries(await read(file, { columns: ["word", "n"] }))).toEqual([
    ["n", [1, 2]],
    ["word", ["x", "y"]],
  ]);
  expect(await read(file, { dtype: { id: "int64", n: "string", ok: "bool" } })).toEqual({
    id: [7n, 8n],
    n: ["1", "2.0"],
    ok: [true, false],
    word: ["x", "y"],
  });
  for (const dtype of ["float32", "float16", "uint8"]) {
    using table = await nd.loadCsv(file, { dtype });
    expect([table.numbers("n").dtype, table.numbers("n").toArray(), table.strings("id")]).toEqual([
      dtype,
      [1, 2],
      ["007", "8"],
    ]);
    expect(() => table.numbers("word")).toThrow(ndError("dtype", /holds text/));
    expect(() => table.strings("n")).toThrow(ndError("dtype", /holds numbers/));
    expect(() => table.numbers("m")).toThrow(ndError("argument", /"id", "n"/));
  }
});

test.for(["1.5", "256", "-1", "NA", "x"])(
  "uint8 does not hold %s, and the columns before it are not leaked",
  async (cell) => {
    const loading = read(`a,b\n1,2\n3,${cell}\n`, { dtype: { b: "uint8" } });
    await expect(loading).rejects.toThrow(ndError("format", /at line 3, in the column "b", which uint8 cannot hold/));
  },
);

test.for([
  { columns: "a" },
  { columns: ["z"] },
  { dtype: { z: "int8" } },
  { delimiter: '"' },
  { decimal: ";" },
  { header: 0 },
  { skipFooter: -1 },
  { skipAfterHeader: 1, header: false },
  { encoding: "x" },
  { encoding: ["utf-8"] },
  { sep: "," },
])("the options %j are refused", async (options) => {
  await expect(read("a\n1\n", options)).rejects.toThrow(ndError("argument", /^loadCsv: /));
});

test("an accountant's negatives are numbers in a column that is said to hold numbers", async () => {
  const file = "a,b\n(1.5),(1)\n2-,(2)\n";
  expect(await read(file, { dtype: { a: "float64" } })).toEqual({ a: [-1.5, -2], b: ["(1)", "(2)"] });
});

test("options are read at the call", async () => {
  const options = { columns: ["a"], dtype: { a: "int64" } };
  const loading = read("a,b\n1,2\n", options);
  options.columns[0] = "b";
  options.dtype.a = "string";
  expect(await loading).toEqual({ a: [1n] });
});
