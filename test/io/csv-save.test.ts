// Writing CSV, and reading back what was written.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { columnsOf, make, recipes } from "./support.js";

let path = "";
beforeEach(() => {
  path = join(temporaryFolder(), "table.csv");
});

/** Arrays are disposed as soon as `save` returns, so this also shows that it takes their values at the call. */
async function written(contentsOf) {
  await nd.scope(() => [nd.save(path, contentsOf())])[0];
  return readFileSync(path, "utf8");
}

test("a table", async () => {
  const table = () => ({
    name: ['a "b", c', "007"],
    x: nd.array([0.1, Number.NaN], { dtype: "float32" }),
    y: nd.array([-0, 1e20]),
    id: nd.array([2n ** 60n, -1n]),
    ok: nd.array([true, false]),
  });
  expect(await written(table)).toBe('name,x,y,id,ok\n"a ""b"", c",0.1,-0,1152921504606846976,1\n007,NaN,1e+20,-1,0\n');
});

test("a plain array has no header, and is not taken for one", async () => {
  expect(
    await written(() =>
      nd.array(
        [
          [0, 1],
          [2, 3],
        ],
        { order: "f" },
      ),
    ),
  ).toBe("0.0,1\n2,3\n");
  expect(columnsOf(await nd.loadCsv(path))).toEqual({ 0: [0, 2], 1: [1, 3] });
  expect(await written(() => nd.array([1.5, -Infinity]))).toBe("1.5\n-inf\n");
  expect(await written(() => ["a", "b"])).toBe("arr_0\na\nb\n");
});

test("what a spreadsheet would run stays text", async () => {
  const table = { "=name": ["=1+1", "+49 30", "-x", "@SUM(A1)", "\t=1", " =1", "'=1", "it's"] };
  expect(await written(() => table)).toBe("'=name\n'=1+1\n'+49 30\n'-x\n'@SUM(A1)\n\"'\t=1\"\n' =1\n''=1\nit's\n");
  expect(columnsOf(await nd.loadCsv(path))).toEqual(table);
});

test.for([
  ["totals", () => ({ a: ["x", "y", "Total"], b: nd.array([1, 2, 3]) }), "a,b\nx,1\ny,2\n'Total,3\n"],
  ["units", () => ({ a: ["kg", "", "1", "2"], b: [..."wxyz"] }), "a,b\nkg,w\n,x\n'1,y\n2,z\n"],
])("a row that looks like %s loads back as values", async ([, table, file]) => {
  expect(await written(table)).toBe(file);
  expect(columnsOf(await nd.loadCsv(path)).a).toEqual(nd.scope(() => table().a));
});

const AWKWARD = [
  ..."\"',;|\t\r\n =-#.01aé😀\ufeff",
  "NA",
  "1,5",
  "1.234",
  "007",
  "inf",
  "sep=",
  "Total",
  "<html ",
  "PK\x03\x04",
];
const texts = fc.array(fc.constantFrom(...AWKWARD), { maxLength: 3 }).map((parts) => parts.join(""));
const tables = fc.integer({ min: 1, max: 4 }).chain((rows) => {
  const column = (cells) => fc.array(cells, { minLength: rows, maxLength: rows });
  const numbers = fc.oneof(fc.double(), fc.constantFrom(0, 1, 1.234, Number.NaN));
  const entry = fc.tuple(texts, fc.oneof(column(texts), column(numbers)));
  return fc.uniqueArray(entry, { minLength: 1, maxLength: 3, selector: ([name]) => name });
});

test("any table loads back the same, with no option", async () => {
  const property = fc.asyncProperty(tables, async (entries) => {
    await written(
      () => new Map(entries.map(([name, cells]) => [name, typeof cells[0] === "string" ? cells : nd.array(cells)])),
    );
    using table = await nd.loadCsv(path);
    expect([...table].map(([name, cells]) => [name, Array.isArray(cells) ? cells : cells.toArray()])).toEqual(entries);
  });
  await fc.assert(property, { numRuns: effort(300, 5000) });
});

test("any array of one or two axes loads back the same, given its dtype", async () => {
  const flat = recipes.filter(
    ({ shape, bytes, dtype }) => [1, 2].includes(shape.length) && bytes.length > 0 && !dtype.startsWith("complex"),
  );
  const property = fc.asyncProperty(flat, async (recipe) => {
    using array = make(recipe);
    await nd.save(path, array);
    const expected = nd.scope(() => array.reshape([array.shape[0], -1]).transpose().toArray());
    expect(Object.values(columnsOf(await nd.loadCsv(path, { dtype: array.dtype })))).toEqual(expected);
  });
  await fc.assert(property, { numRuns: effort(100, 2000) });
});

test.for([
  ["unequal columns", () => ({ a: ["x"], b: nd.zeros([2]) }), "shape", /"a" has 1 rows and "b" has 2/],
  ["a matrix as a column", () => ({ a: nd.zeros([2, 2]) }), "shape", /one axis/],
  ["three axes", () => nd.zeros([1, 1, 1]), "shape", /one or two axes/],
  ["no columns", () => ({}), "argument", /at least one column/],
  ["a list of numbers", () => ({ a: [1] }), "argument", /array\(\)/],
  ["a lone surrogate", () => ({ a: ["\ud800"] }), "argument", /item 0/],
  ["too many columns", () => nd.zeros([1, 2 ** 17 + 1]), "limit", /131072/],
  ["too long a row", () => ({ a: ["x".repeat(2 ** 22)] }), "limit", /read back/],
])("%s cannot be saved", async ([, contentsOf, code, message]) => {
  await expect(written(contentsOf)).rejects.toThrow(ndError(code, message));
  expect(existsSync(path)).toBe(false);
});
